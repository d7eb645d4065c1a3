"""What lands, what is refused, and what is left alone."""

import json
import shutil
import signal
import subprocess

import pytest

from cltree.claude.launch import plan_launch
from cltree.conversations.landing.land import Request, land
from cltree.conversations.model import Listed
from cltree.workspace.checkout import Checkout
from tests import hook_events
from tests.conversations.landing.shop import CLTREE, Folder, script
from tests.needs import need_program
from tests.waiting import wait_until

TOKEN = "ghp_" + "a1B2" * 9


def test_the_commit_that_was_checked_lands_and_nothing_is_rewritten_or_pushed(shop, tmp_path):
    shop.git("clone", "-q", "--bare", ".", str(tmp_path / "origin"))
    shop.git("remote", "add", "origin", str(tmp_path / "origin"))
    origin, start = Folder(tmp_path / "origin"), shop.head
    theirs, ours = shop.tax.commit({"tax.py": "1\n"}), shop.commit({"cart.py": "2\n"})

    result = shop.land("--check", f"cat tax.py cart.py && git rev-parse HEAD > {tmp_path}/seen")

    assert (result["status"], result["checked"]) == ("landed", True)
    assert shop.head == result["new_sha"] == (tmp_path / "seen").read_text().strip()
    assert shop.git("log", "-1", "--format=%P %s") == f"{ours} {theirs} Merge branch 'worktree-tax'"
    assert shop.git("status", "-s", "-uno") == ""
    assert (shop.tax.head, origin.head) == (theirs, start)
    assert shop.land()["status"] == "nothing"


def test_a_branch_that_is_ahead_needs_no_merge_and_no_reachable_remote(shop, tmp_path):
    shop.git("remote", "add", "origin", str(tmp_path / "absent"))
    theirs = shop.tax.commit({"tax.py": "1\n"})
    done = shop.run(shop.landing())
    assert (done.returncode, shop.head) == (0, theirs)
    assert "no check was run" in done.stdout


def test_two_that_pass_alone_fail_together_until_one_is_fixed(shop):
    check, other = ("--check", "python3 -B caller.py"), shop.worktree("rate")
    shop.tax.commit({"caller.py": f"import api\nprint('{TOKEN}')\napi.total(1)\n"})
    other.commit({"api.py": "def total(price, rate):\n    return price\n"})
    assert shop.land("--check", "true", name="rate")["checked"]

    result = shop.refuses(*check)
    assert (result["status"], result["checked"], result["check_status"]) == ("failed", False, 1)
    assert "missing 1 required positional argument" in result["output"]
    assert TOKEN not in result["output"]

    shop.tax.commit({"caller.py": "import api\napi.total(1, 2)\n"})
    assert shop.land(*check)["status"] == "landed"


def test_a_conflict_is_named(shop):
    shop.tax.commit({"notes.txt": "theirs\n"})
    shop.commit({"notes.txt": "ours\n"})
    result = shop.refuses("--check", "true")
    assert (result["status"], result["conflicts"]) == ("conflict", ["notes.txt"])
    assert "notes.txt" in shop.run(shop.landing()).stderr


def test_the_saved_check_runs_after_the_setup_with_the_included_files(shop, settings_file):
    shop.commit({".worktreeinclude": ".env\n"})
    shop.write({".env": "KEY=1\n"})
    shop.tax.commit({"tax.py": "1\n"})
    table = f'[projects."{shop.path}"]\nsetup = "touch made"\ncheck = "ls made .env fixed"\n'
    settings_file.write_text(table)
    assert shop.refuses()["status"] == "failed"
    shop.tax.commit({"fixed": ""})
    assert shop.land()["checked"]
    assert not (shop / "made").exists()


def test_an_empty_check_is_no_pass(shop):
    start = shop.head
    shop.tax.commit({"tax.py": "1\n"})
    assert (shop.run(shop.landing("--check", " ")).returncode, shop.head) == (2, start)


def test_what_a_failed_check_left_does_not_help_the_next(shop):
    shop.tax.commit({"tax.py": "1\n"})
    shop.refuses("--check", "touch left; echo 2 > tax.py; false")
    assert shop.refuses("--check", "test -e left || grep 2 tax.py")["status"] == "failed"


def test_the_users_own_hub_is_left_alone(shop):
    synced = json.loads(shop.run([CLTREE, "hub", "sync", "--json"]).stdout)
    hub = Folder(shop / synced["hub_path"])
    hub.commit({"mine.txt": "work\n"})
    before = hub.state(), (hub / "../../result.json").read_bytes()
    shop.tax.commit({"tax.py": "1\n"})
    assert shop.land("--check", "test ! -e mine.txt")["status"] == "landed"
    assert (hub.state(), (hub / "../../result.json").read_bytes()) == before


@pytest.mark.parametrize("name", ["notes.txt", "forgotten.py"])
def test_its_uncommitted_work_is_left_behind_only_knowingly(shop, name):
    theirs = shop.tax.commit({"tax.py": "1\n"})
    shop.tax.write({name: "work\n", ".env": "KEY=1\n"})
    result = shop.refuses()
    assert (result["uncommitted"], result["ignored"]) == ([name], [".env"])

    result = shop.land("--committed-only", "--remove")
    assert (shop.head, result["removed"]) == (theirs, False)
    assert (shop.tax / name).read_text() == "work\n"


@pytest.mark.parametrize(
    ("landing", "mine"),
    [
        ("notes.txt", "notes.txt"),
        ("new.py", "new.py"),
        (".env", ".env"),
        ("build", "build/kept.o"),
        ("docs/new.md", "docs"),
    ],
)
def test_work_in_the_main_checkout_is_never_overwritten_or_stashed(shop, landing, mine):
    shop.git("config", "merge.autoStash", "true")
    shop.tax.commit({landing: "theirs\n"})
    shop.write({mine: "mine\n"})
    assert shop.refuses()["in_the_way"] == [mine]


def test_an_edit_that_git_was_told_to_overlook_survives(shop):
    shop.tax.commit({"notes.txt": "theirs\n"})
    shop.git("update-index", "--assume-unchanged", "notes.txt")
    shop.write({"notes.txt": ""})
    assert "notes.txt" in shop.refuses()["error"]


def test_other_work_in_the_main_checkout_is_named_and_stays(shop):
    shop.git("config", "branch.main.mergeOptions", "--squash --autostash")
    theirs = shop.tax.commit({"tax.py": "1\n"})
    shop.write({"old.txt": "staged\n", "draft.py": "new\n"})
    shop.git("add", "old.txt")
    assert shop.land()["main_uncommitted"] == ["old.txt", "draft.py"]
    assert (shop.head, shop.git("diff", "--cached", "--name-only")) == (theirs, "old.txt")


@pytest.mark.parametrize(
    ("meanwhile", "cause"),
    [
        ("git commit -q --allow-empty -m More", "main has moved"),
        ("git -C .claude/worktrees/tax commit -q --allow-empty -m More", "worktree-tax has moved"),
        ("git switch -qc other", "main has moved"),
        ("echo mine > tax.py", "tax.py"),
    ],
)
def test_what_happens_during_the_check_is_seen(shop, tmp_path, meanwhile, cause):
    shop.tax.commit({"tax.py": "1\n"})
    result = shop.land("--check", str(script(tmp_path / "check", f"cd {shop.path}", meanwhile)))
    assert cause in result["error"]
    assert shop.git("ls-files", "tax.py") == ""


@pytest.mark.parametrize(
    ("side", "command", "cause"),
    [
        ("main", "switch -q --detach", "HEAD is detached"),
        ("main", "merge -q --no-commit worktree-tax", "a merge is under way"),
        ("tax", "rebase -q -x false main", "a rebase is under way"),
    ],
)
def test_unfinished_business_is_refused(shop, side, command, cause):
    shop.tax.commit({"tax.py": "1\n"})
    shop.commit({"cart.py": "2\n"})
    (shop if side == "main" else shop.tax).git(*command.split(), check=False)
    assert cause in shop.refuses()["error"]


def test_another_gits_lock_is_left(shop):
    shop.tax.commit({"tax.py": "1\n"})
    (shop / ".git/index.lock").touch()
    assert "index.lock" in shop.refuses()["error"]
    shop.next_command()
    assert (shop / ".git/index.lock").exists()


def test_a_hook_that_refuses_the_move_has_the_files_put_back(shop):
    shop.tax.commit({"tax.py": "1\n", "old.txt": None, "notes.txt": "theirs\n"})
    script(shop / ".git/hooks/reference-transaction", "! grep -q refs/heads/main")
    assert "hook" in shop.refuses()["error"]


def test_a_hook_may_run_cltree(shop, tmp_path):
    shop.tax.commit({"tax.py": "1\n"})
    script(shop / ".git/hooks/post-merge", f"{CLTREE} ls > {tmp_path}/listed 2>&1")
    assert shop.land()["status"] == "landed"
    assert "tax.py" in (listed := (tmp_path / "listed").read_text())
    assert "interrupted" not in listed


def test_the_branch_of_a_deleted_worktree_lands(shop):
    theirs = shop.tax.commit({"tax.py": "1\n"})
    shutil.rmtree(shop.tax.path)
    assert (shop.land()["status"], shop.head) == ("landed", theirs)


def test_two_at_once_are_checked_one_after_the_other(shop):
    shop.tax.commit({"one": ""})
    shop.worktree("rate").commit({"two": ""})
    commands = (shop.landing("--check", "! ls one two", name=name) for name in ("tax", "rate"))
    running = [subprocess.Popen(command, cwd=shop.path) for command in commands]
    assert sorted(each.wait() for each in running) == [0, 1]
    assert (shop / "one").exists() != (shop / "two").exists()


def test_ctrl_c_during_the_check_changes_nothing(shop, tmp_path):
    shop.tax.commit({"tax.py": "1\n"})
    before, check = shop.state(), f"touch {tmp_path}/started; sleep 600"
    with subprocess.Popen(shop.landing("--check", check), cwd=shop.path) as process:
        wait_until((tmp_path / "started").exists)
        process.send_signal(signal.SIGINT)
    assert (process.returncode, shop.state()) == (130, before)
    assert shop.land("--check", "true")["status"] == "landed"


def test_the_merge_has_the_projects_identity_and_signature(shop, tmp_path, monkeypatch):
    shop.tax.commit({"tax.py": "1\n"})
    shop.commit({"cart.py": "2\n"})
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.delenv(f"GIT_{name}")
    settings = {"user.name": "Shop", "user.email": "shop@cltree.invalid", "gpg.format": "ssh"}
    settings |= {"commit.gpgSign": "true", "user.signingKey": str(tmp_path / "key")}
    for pair in settings.items():
        shop.git("config", *pair)
    assert "commit-tree" in shop.refuses()["error"]  # The key is missing.

    shop.run([need_program("ssh-keygen"), "-qted25519", "-N", "", "-f", tmp_path / "key"])
    assert shop.land()["status"] == "landed"
    commit = shop.git("cat-file", "commit", "HEAD")
    assert "committer Shop <shop@cltree.invalid>" in commit
    assert "BEGIN SSH SIGNATURE" in commit


def test_lfs_files_are_whole_in_the_check_and_afterwards(shop):
    need_program("git-lfs")
    shop.git("lfs", "install", "--local")
    shop.tax.commit({".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "large\n"})
    shop.commit({"cart.py": "2\n"})
    assert shop.land("--check", "grep large a.bin")["status"] == "landed"
    assert (shop / "a.bin").read_text() == "large\n"


def test_a_submodules_commit_that_only_the_worktree_has_is_checked_and_kept(shop, tmp_path):
    shop.git("config", "--global", "protocol.file.allow", "always")
    shop.git("clone", "-q", ".", str(tmp_path / "library"))
    shop.git("submodule", "-q", "add", str(tmp_path / "library"), "library")
    shop.git("commit", "-qm", "Add the library")
    shop.tax.git("merge", "-q", "main")
    shop.tax.git("submodule", "-q", "update", "--init")
    Folder(shop.tax / "library").commit({"inner.py": "1\n"})
    shop.tax.git("commit", "-qam", "Move the library")

    result = shop.land("--check", "test -e library/inner.py", "--remove")
    assert (result["status"], result["removed"]) == ("landed", False)
    assert "git submodule update" in result["warnings"][0]


def test_a_worktree_is_removed_only_when_asked_and_when_nothing_goes_with_it(shop):
    theirs = shop.tax.commit({"tax.py": "1\n"})
    assert not shop.land()["removed"]
    shop.tax.write({".env": "KEY=1\n"})
    assert ".env" in shop.land("--remove")["warnings"][0]
    shop.write({".env": "KEY=1\n"})
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=shop.tax.path):
        assert "in use by cat" in shop.land("--remove")["warnings"][0]
    assert shop.land("--remove")["removed"]
    assert not shop.tax.path.exists()
    assert shop.git("rev-parse", "worktree-tax") == theirs


def test_landed_files_are_gits_in_another_conversations_turn(shop):
    shop.tax.commit({"tax.py": "1\n", "notes.txt": "theirs\n"})
    shop.commit({"cart.py": "2\n"})
    claude = hook_events.Conversation(shop.path, plan_launch(shop.path, "cat", ()).env)
    with claude.turn("Tidy"), claude.bash():
        assert shop.land()["status"] == "landed"
    (turn,) = json.loads(shop.run([CLTREE, "turns", "list", "--json"]).stdout)["turns"]
    authors = {each["path"]: each["author"] for each in turn["files"]}
    assert authors == {"tax.py": "git", "notes.txt": "git"}


def test_a_path_into_the_worktree_leads_to_the_merge(shop, monkeypatch):
    shop.tax.commit({"caller.py": "import api\napi.total(1)\n"})
    shop.commit({"api.py": "def total(price, rate): ...\n"})
    monkeypatch.setenv("PYTHONPATH", str(shop.tax.path))
    assert "missing 1 required" in shop.refuses("--check", "python3 -BPm caller")["output"]


def test_one_hub_serves_whichever_branch_is_checked_out(shop):
    shop.tax.commit({"tax.py": "1\n"})
    shop.commit({"cart.py": "2\n"})
    assert shop.land()["onto"] == "main"
    shop.git("switch", "-qc", "release", "HEAD~2")
    assert shop.land("--check", "test -e tax.py -a ! -e cart.py")["onto"] == "release"
    assert shop.head == shop.tax.head


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_a_clone_without_its_whole_history(shop, tmp_path, option):
    shop.commit({"old.txt": "newer\n"})
    shop.git("config", "uploadpack.allowFilter", "true")
    origin = shop.path.rename(tmp_path / "origin")
    Folder(tmp_path).git("clone", "-q", option, origin.as_uri(), "shop")
    origin.rename(tmp_path / "offline")
    shop.worktree("rate").commit({"tax.py": "1\n"})
    shop.commit({"cart.py": "2\n"})
    assert shop.land("--check", "cat tax.py cart.py old.txt", name="rate")["error"] is None
    assert (shop / "tax.py").exists()


def test_a_conversation_in_the_main_checkout_has_nothing_of_its_own(shop):
    listed = Listed("1", "here", "idle", str(shop.path), "main")
    result = land(Checkout(shop.path), listed, Request("true"), print)
    assert (result.status, result.worktree) == ("refused", None)
    assert "it works in the main checkout" in result.error
