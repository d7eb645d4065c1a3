"""Ways in which a hub can destroy work. Every run also checks that the user's side is untouched."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.hub.team import CLTREE, Clone, contents, git, hub_of, untouched

TOKEN = "tok3n-for-the-tests"


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_a_post_commit_hook_in_a_linked_worktree(user, teammate, tmp_path):
    linked = Clone(tmp_path / "linked")
    user.git("worktree", "add", "-q", "--track", "-b", "feat", linked.root, "origin/main")
    theirs = teammate.push({"b.txt": "theirs\n"})
    before, after, report = (tmp_path / name for name in ("before", "after", "report.json"))

    def copy_to(folder):
        folder.mkdir()
        return shlex.join(map(str, ["cp", "-Rp", user.root, linked.root, folder]))

    sync = f"{shlex.quote(CLTREE)} hub sync --json > {shlex.quote(str(report))}"
    script = ["#!/bin/sh", 'test -n "$GIT_DIR" || exit', copy_to(before), sync, copy_to(after)]
    user.write({".git/hooks/post-commit": "\n".join(script)})
    (user.root / ".git/hooks/post-commit").chmod(0o755)

    mine = linked.commit({"a.txt": "mine\n"}, "Mine")

    assert linked.git("log", "-1", "--format=%s") == "Mine"
    assert contents(after) == contents(before) != {}
    assert hub_of(json.loads(report.read_text())).has(mine, theirs)


def test_a_hub_that_lost_its_git_folder_is_moved_aside(user, home):
    dotfiles = Clone(home)  # The state folder is inside it.
    dotfiles.git("init", "-q")
    dotfiles.commit({"notes.txt": "committed\n"})
    dotfiles.write({"notes.txt": "not committed\n"})
    hub = user.synced()
    hub.write({"precious.txt": "made in the hub\n"})
    lost = hub.root / ".git"
    shutil.rmtree(lost) if lost.is_dir() else lost.unlink()
    mine = user.commit({"a.txt": "mine\n"})

    with untouched(home / ".git"):
        result = user.sync()

    assert hub_of(result).head() == mine
    assert dotfiles.read("notes.txt") == "not committed\n"
    [kept] = home.rglob("precious.txt")
    assert any(str(kept.parent) in warning for warning in result["warnings"])


def test_a_branch_that_is_behind_gets_the_teammates_work(user, teammate):
    theirs = teammate.push({"b.txt": "theirs\n"})
    result = user.sync()
    assert hub_of(result).head() == result["remote_head_sha"] == theirs
    assert result["applied_commits"] == []


def test_a_branch_that_has_diverged_gets_both_sides(user, teammate):
    theirs = teammate.push({"b.txt": "theirs\n"})
    mine = [user.commit({"a.txt": f"{word}\n"}, word) for word in ("One", "Two")]
    user.write({"c.txt": "staged\n"})
    user.git("add", "c.txt")
    user.write({"a.txt": "unstaged\n", "new.txt": "untracked\n"})

    result = user.sync()

    hub = hub_of(result)
    assert hub.has(theirs, *mine)
    assert [hub.read(f"{name}.txt") for name in "abc"] == ["Two\n", "theirs\n", "c\n"]
    assert not (hub.root / "new.txt").exists()
    assert any("uncommitted" in warning.lower() for warning in result["warnings"])
    commits = result["applied_commits"]
    assert [(c["sha"], c["message"]) for c in commits] == [(mine[0], "One"), (mine[1], "Two")]
    assert all("cltree tests" in commit["author"] and commit["timestamp"] for commit in commits)
    assert "a.txt" in result["changed_files"]
    assert result["started_at"] <= result["ended_at"]


def test_a_conflict_is_reported_and_leaves_the_hub_as_it_was(user, teammate):
    hub = user.synced()
    before = hub.head()
    teammate.push({"a.txt": "theirs\n", "b.txt": "theirs\n"})
    user.commit({"a.txt": "mine\n"})

    assert user.sync(status="conflict")["conflicts"] == ["a.txt"]

    assert (hub.head(), hub.read("b.txt"), hub.is_clean()) == (before, "b\n", True)
    assert user.hub("run", "--", "touch", "ran").returncode != 0
    assert not (hub.root / "ran").exists()


@pytest.mark.parametrize("remote_moved", [False, True])
def test_awkward_commits_give_the_exact_tree(user, teammate, home, remote_moved):
    user.git("config", "--global", "diff.noprefix", "true")
    user.synced()
    user.git("checkout", "-qb", "side")
    user.commit({"picture.bin": bytes(range(256)), "a/b/deep.txt": "deep\n"})
    user.git("checkout", "-q", "main")
    user.git("mv", "--", "a.txt", "-renamed [é]\n.txt")
    (user.root / "link").symlink_to("b.txt")
    (user.root / "b.txt").chmod(0o755)
    user.commit({})
    empty = user.commit({}, "Empty")
    user.git("merge", "-q", "--no-commit", "side")
    merge = user.commit({"only-in-the-merge.txt": "merge\n"}, "Merge")
    if remote_moved:
        teammate.push({"c.txt": "theirs\n"})

    hub = user.synced()

    if remote_moved:
        user.git("pull", "-q", "--no-rebase", "--no-edit")
    assert hub.tree() == user.tree()
    assert hub.has(empty, merge)
    assert (hub.root / "picture.bin").read_bytes() == bytes(range(256))


def test_a_shallow_workspace(remote, teammate, tmp_path):
    teammate.push({"c.txt": "second\n"})
    user = Clone.of(remote.as_uri(), tmp_path / "shallow", "--depth=1")
    theirs = teammate.push({"b.txt": "theirs\n"})
    mine = user.commit({"a.txt": "mine\n"})
    hub = user.synced()
    assert hub.has(mine, theirs)
    assert [hub.read(f"{name}.txt") for name in "abc"] == ["mine\n", "theirs\n", "second\n"]


def test_a_shallow_workspace_whose_merge_base_is_cut_off(remote, teammate, tmp_path):
    teammate.git("checkout", "-qb", "feat")
    for number in range(3):
        teammate.push({"a.txt": f"feat {number}\n"})
    teammate.git("checkout", "-q", "main")
    theirs = teammate.push({"b.txt": "theirs\n"})
    options = ("--depth=1", "--no-single-branch", "--branch=feat")
    user = Clone.of(remote.as_uri(), tmp_path / "shallow", *options)
    user.git("branch", "-q", "--set-upstream-to=origin/main")
    mine = user.commit({"c.txt": "mine\n"})
    hub = user.synced()
    assert hub.has(mine, theirs)
    assert [hub.read(f"{name}.txt") for name in "abc"] == ["feat 2\n", "theirs\n", "mine\n"]


def test_a_workspace_that_turns_shallow_beyond_the_hubs_history(user, teammate):
    user.synced()
    for number in range(3):
        teammate.push({"b.txt": f"theirs {number}\n"})
    user.git("fetch", "-q", "--depth=1")
    user.git("reset", "-q", "--hard", "origin/main")
    mine = user.commit({"a.txt": "mine\n"})
    assert user.synced().head() == mine


def test_a_shallow_hub(user, teammate, remote):
    user.commit({"a.txt": "one\n"})
    teammate.push({"b.txt": "one\n"})
    hub = user.synced()
    hub.git("fetch", "-q", "--depth=1", remote.as_uri(), "main")
    assert hub.git("rev-parse", "--is-shallow-repository") == "true"
    mine, theirs = user.commit({"a.txt": "two\n"}), teammate.push({"b.txt": "two\n"})
    hub = user.synced()
    assert hub.has(mine, theirs)
    assert hub.read("a.txt") == hub.read("b.txt") == "two\n"


def test_branches_with_like_names_have_separate_hubs(user):
    hubs = {}
    for name in ("feat", "feat/x", "feat_x", "Feat"):
        user.git("checkout", "-qb", name, "main")
        user.commit({"a.txt": name})
        hubs[name] = user.synced()
        user.git("checkout", "-q", "main")
        user.git("branch", "-qD", name)
    assert all(hub.read("a.txt") == name and hub.is_clean() for name, hub in hubs.items())
    assert len({str(hub.root).lower() for hub in hubs.values()}) == len(hubs)


def test_projects_with_one_name_have_separate_hubs(user, remote, tmp_path):
    namesake = Clone.of(remote, tmp_path / "elsewhere" / user.root.name)
    commits = [user.commit({"a.txt": "first\n"}), namesake.commit({"a.txt": "second\n"})]
    with untouched(namesake.root):
        hubs = [user.synced(), user.synced("-p", namesake.root)]
    assert [hub.head() for hub in hubs] == commits


def test_no_remote(user):
    user.git("remote", "remove", "origin")
    mine = user.commit({"a.txt": "mine\n"})
    result = user.sync()
    assert hub_of(result).head() == mine
    assert result["remote_head_sha"] is None
    assert any("remote" in warning for warning in result["warnings"])


def test_an_unpushed_branch(user):
    user.git("checkout", "-qb", "unpushed")
    mine = user.commit({"a.txt": "mine\n"})
    result = user.sync()
    assert hub_of(result).head() == mine
    assert any("unpushed" in warning for warning in result["warnings"])


def test_a_detached_head(user):
    user.git("checkout", "-q", "--detach")
    mine = user.commit({"a.txt": "mine\n"})
    assert user.synced().head() == mine


def test_a_relative_remote_url(user, teammate):
    user.git("remote", "set-url", "origin", "../remote.git")
    mine, theirs = user.commit({"src/a.txt": "mine\n"}), teammate.push({"b.txt": "theirs\n"})
    assert Clone(user.root / "src", user.root).synced().has(mine, theirs)


def test_a_remote_that_wants_a_password_fails_without_asking(user, server, tmp_path):
    server.credentials = f"me:{TOKEN}"
    user.git("remote", "set-url", "origin", server.url())
    asker = tmp_path / "ask"
    asker.write_text('#!/bin/sh\ntouch "$0.ran"\n')
    asker.chmod(0o755)
    said = user.sync(status="failed", env=os.environ | {"SSH_ASKPASS": str(asker)})["said"]
    assert any(word in said.lower() for word in ("username", "password", "credential"))
    assert not asker.with_suffix(".ran").exists()


def test_the_repositorys_own_credential_helper_is_used(user, teammate, server):
    server.credentials = f"me:{TOKEN}"
    user.git("remote", "set-url", "origin", server.url())
    user.git("config", "credential.helper", f"!echo username=me; echo password={TOKEN}; :")
    theirs = teammate.push({"b.txt": "theirs\n"})
    assert user.synced().head() == theirs
    assert files_holding(TOKEN) == []


@pytest.mark.parametrize("status", ["ok", "failed"])
def test_a_token_in_the_url_appears_nowhere(user, teammate, server, status):
    server.credentials = f"me:{TOKEN}" if status == "ok" else "me:another"
    user.git("remote", "set-url", "origin", server.url(f"me:{TOKEN}"))
    user.commit({"a.txt": "mine\n"})
    theirs = teammate.push({"b.txt": "theirs\n"})
    result = user.sync(status=status)
    assert TOKEN not in result["said"] + user.hub("status").said
    assert files_holding(TOKEN) == []
    if status == "ok":
        assert hub_of(result).has(theirs)
        assert TOKEN not in hub_of(result).git("log")


def files_holding(text):
    files = contents(Path.home())
    assert any("cltree" in name for name in files)
    return [name for name, content in files.items() if text in repr(content)]


def test_a_network_failure_is_tried_again(user, teammate, server):
    user.git("remote", "set-url", "origin", server.url())
    theirs = teammate.push({"b.txt": "theirs\n"})
    server.outages = 2
    assert user.synced().head() == theirs
    assert server.refused == 2
    assert files_holding("error: 503")  # The audit log.


def test_a_third_failure_is_reported_and_offline_goes_on(user, teammate, server):
    theirs = teammate.push({"b.txt": "theirs\n"})
    hub = user.synced()
    user.git("remote", "set-url", "origin", server.url())
    mine = user.commit({"a.txt": "mine\n"})
    server.outages = 100

    assert "503" in user.sync(status="failed")["said"]

    assert server.refused == 3
    assert (hub.head(), hub.is_clean()) == (theirs, True)
    assert user.synced("--offline").has(mine, theirs)


WORK = {
    "an edit": "echo work > b.txt",
    "a new file": "echo work > new.txt",
    "a staged file": "echo work > new.txt; git add new.txt",
    "a commit": "echo work > b.txt; git commit -qam Work",
}


@pytest.mark.parametrize("work", WORK)
def test_work_in_the_hub_is_discarded_only_with_force(user, work):
    hub = user.synced()
    subprocess.run(["sh", "-c", WORK[work]], cwd=hub.root, check=True)
    name = "new.txt" if "file" in work else "b.txt"
    before = hub.head()
    mine = user.commit({"a.txt": "mine\n"})

    assert "--force" in user.sync(status="failed")["said"]
    refusal = user.hub("remove")

    assert refusal.returncode == 1 and "--force" in refusal.said
    assert (hub.head(), hub.read(name)) == (before, "work\n")
    assert user.synced("--force").head() == mine


def test_a_hub_cannot_push(user, remote):
    user.commit({"a.txt": "mine\n"})
    hub = user.synced()
    with untouched(remote):
        for name in {"origin", *git(hub.root, "remote").split()}:
            pushed = user.hub("run", "--", "git", "push", name, "HEAD:refs/heads/pushed")
            assert pushed.returncode != 0
