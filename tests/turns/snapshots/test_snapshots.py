"""What a snapshot holds, and what it leaves alone."""

import os
import sqlite3
import time
from pathlib import Path
from random import Random

import pytest

from cltree.core.errors import CltreeError
from cltree.core.state import state_dir
from cltree.turns.model import LARGEST_FILE
from cltree.turns.prune import ALWAYS_KEPT, prune
from cltree.turns.records import open_records
from cltree.turns.snapshots import scan
from cltree.turns.snapshots.index import index_of
from cltree.turns.snapshots.listing import without_shared_stretches
from cltree.workspace.checkout import Checkout
from tests.turns.project import Project, contents


def test_bytes_are_exact_whatever_the_users_filters(repository, home):
    (home / ".gitconfig").write_text('[core]\nautocrlf=true\n[filter "x"]\nclean=touch ran\n')
    rules = "* text eol=lf ident filter=x\n*.u working-tree-encoding=UTF-16\n"
    repository.write(
        {".gitattributes": rules, "a.txt": "$Id: 1 $\r\n", "w.u": "é".encode("utf-16")}
    )
    before = contents(repository.root)
    repository.restore(repository.run_turn("echo new > a.txt; rm w.u"))
    assert contents(repository.root) == before


def test_the_users_repository_is_neither_written_nor_needed(repository):
    before, own = contents(repository.root), contents(repository.root / ".git")
    number = repository.run_turn("echo new > a.txt; rm b.txt")
    repository.restore(repository.restore(number))
    assert contents(repository.root / ".git") == own
    repository.shell("git commit -qa --amend -m x; git reflog expire --expire=now --all")
    repository.shell("git gc -q --prune=now")
    repository.restore(number)
    assert contents(repository.root) == before


def test_submodules_and_inner_repositories_follow_their_own_rules(repository):
    repository.shell(
        "git clone -q . ../source; git -c protocol.file.allow=always submodule -q add ../source sub"
        "; git clone -q ../source sub/inner; echo '*.log' > sub/inner/.git/info/exclude"
    )
    repository.run_turn("echo new > sub/a.txt; rm sub/inner/b.txt; touch sub/inner/x.log sub/x.log")
    assert repository.files() == {
        "sub/a.txt": "modified",
        "sub/inner/b.txt": "deleted",
        "sub/x.log": "created",
    }
    repository.restore(1)
    assert (repository.root / "sub/inner/b.txt").read_text() == "old b.txt\n"


@pytest.mark.parametrize(("rule", "seen"), [("*.log", {"x"}), ("part/", {"x", "x.log"})])
def test_a_root_inside_a_repository(repository, rule, seen):
    repository.write({".gitignore": rule, "part/kept": ""})
    part = Project(repository.root / "part")
    part.run_turn("touch x x.log ../beside")
    assert part.files().keys() == seen


def test_a_tracked_file_is_saved_though_a_pattern_matches(repository):
    repository.write({".gitignore": "*.txt\n"})
    repository.run_turn("echo new > a.txt; touch d.txt")
    assert repository.files() == {"a.txt": "modified", "d.txt": "created unsaved"}


def test_files_that_a_turn_stops_ignoring_were_not_created(anywhere):
    hidden = [".env", "notes", "edited", "build/out", "fresh/deep/x.log", "logs/a.log"]
    anywhere.write(dict.fromkeys(hidden, "mine"))
    anywhere.write({".gitignore": ".env\nnotes\nedited\nbuild/\n*.log\n", "fresh/seen": ""})
    anywhere.run_turn(": > .gitignore; echo more >> edited; touch logs/new")
    files = anywhere.files()
    assert [path for path in files if files[path].startswith("created")] == ["logs/new"]
    assert files["edited"] == "modified unsaved"
    anywhere.restore(1, force=True)
    assert all((anywhere.root / name).read_text().startswith("mine") for name in hidden)
    with pytest.raises(CltreeError, match="notes was not saved: it was ignored"):
        anywhere.history.before_turn(1, "notes")


def test_a_file_that_a_turn_starts_ignoring_was_not_deleted(project):
    project.run_turn("echo a.txt > .gitignore")
    assert not project.files().get("a.txt", "").startswith("deleted")


def test_secrets_and_large_files_are_listed_and_left(project):
    project.write({".env": "TOKEN=hush", "quiet.pem": "hush", "big": bytes(LARGEST_FILE + 1)})
    project.run_turn("echo more >> .env; cp big a.txt; rm big")
    assert project.files() == {
        ".env": "modified unsaved",
        "a.txt": "modified unsaved",
        "big": "deleted unsaved",
    }
    plan = project.history.plan_restore(1, force=True)
    assert (plan.changes, len(plan.refusals)) == ((), 3)
    store = project.checkout.repository.store.folder
    assert b"hush" not in project.shell(f"git -C {store} cat-file --batch-all-objects --batch")


def test_a_change_that_keeps_size_and_time_is_seen(project):
    os.utime(project.root / "a.txt", (1, 1))
    with project.turn():
        project.write({"a.txt": "new a.txt\n"})
        os.utime(project.root / "a.txt", (1, 1))
    assert project.history.before_turn(1, "a.txt") == b"old a.txt\n"
    assert project.history.before_turn(1, "never") is None
    assert project.files() == {"a.txt": "modified"}


def test_a_state_folder_in_the_project_is_not_saved(project, monkeypatch):
    monkeypatch.setenv("CLTREE_STATE_DIR", str(project.root / "state"))
    project.run_turn("rm a.txt")
    assert project.files() == {"a.txt": "deleted"}


def test_a_first_snapshot_in_batches_keeps_modes_and_leaves_secrets(project, monkeypatch):
    monkeypatch.setattr(scan, "_BATCH", 2)
    project.write({f"d/{name}": name for name in ("1", "2", "3.pem", "4", "5")})
    project.shell("chmod 600 a.txt d/5")
    before = contents(project.root)
    number = project.run_turn("rm *.txt d/?; echo more >> d/3.pem")
    assert project.files()["d/3.pem"] == "modified unsaved"
    project.write({"d/3.pem": "3.pem"})
    project.restore(number)
    assert contents(project.root) == before


def test_many_files_are_packed_and_a_damaged_index_is_rebuilt(project):
    project.write({f"many/{number}": f"file {number}" for number in range(300)})
    project.run_turn("true")
    store = Path(project.checkout.state_folder)
    assert len(list(Path(project.checkout.repository.store.folder).glob("objects/??/*"))) < 10
    (store / "index").write_bytes(b"rubbish" * 20)
    (store / "index.lock").touch()
    project.run_turn("rm many/7")
    assert project.history.before_turn(2, "many/7") == b"file 7"


@pytest.mark.parametrize("damage", [None, b"", b"rubbish" * 20])
def test_a_lost_or_damaged_shared_index_is_rebuilt(project, damage):
    project.run_turn("echo one > a.txt")
    shared = list(Path(project.checkout.state_folder).glob("sharedindex.*"))
    assert shared
    for path in shared:
        path.unlink() if damage is None else path.write_bytes(damage)
    assert b"+one" in project.turns_command("diff").stdout
    project.run_turn("rm a.txt")
    assert project.history.before_turn(2, "a.txt") == b"one\n"


def test_an_index_that_crashes_git_is_rebuilt(project):
    project.write({f"a_rather_long_file_name_{number}": "one" for number in range(3000)})
    project.run_turn("true")
    for path in Path(project.checkout.state_folder).glob("sharedindex.*"):
        os.truncate(path, path.stat().st_size // 2)
    project.run_turn("rm a_rather_long_file_name_7")
    assert project.files() == {"a_rather_long_file_name_7": "deleted"}


def test_pruning_leaves_only_the_shared_index_in_use(project):
    for turn in range(3):
        project.run_turn(f"for n in $(seq 150); do echo {turn} > $n; done")
    store = index_of(project.checkout)
    shared = list(Path(store.folder).glob("sharedindex.*"))
    assert len(shared) > 2
    for path in shared:
        os.utime(path, (0, 0))
    store.git("ls-files")
    prune(project.checkout)
    assert sum(path.exists() for path in shared) == 1
    assert b"150" in store.git("ls-files")


def test_dropping_shared_stretches_keeps_every_difference():
    everything = [b"a/folder/with/a/long/name/file %d" % number for number in range(20_000)]
    for seed in range(20):
        random = Random(seed)
        first, second = everything.copy(), everything.copy()
        for paths in random.choices([first, second], k=seed):
            start = random.randrange(len(paths))
            del paths[start : start + random.choice([1, 1, 900])]
        first.insert(0, first.pop(random.randrange(len(first))))  # Git lists new files first.
        listings = [b"".join(path + b"\0" for path in paths) for paths in (first, second)]
        first_rest, second_rest = without_shared_stretches(*listings)
        assert first_rest - second_rest == set(first) - set(second)
        assert second_rest - first_rest == set(second) - set(first)
        assert len(first_rest) < len(first) * 0.7


def test_pruning_by_age_and_size_keeps_the_rest_whole(project):
    versions = [os.urandom(50_000) for _ in range(ALWAYS_KEPT + 3)]
    for data in versions:
        with project.turn():
            project.write({"a.txt": data})
    with open_records(project.checkout, writes=True) as records:
        records.update(1, started=1)
    prune(project.checkout)
    assert project.history.turns()[0].number == 2
    prune(project.checkout, largest=1)
    assert [turn.number for turn in project.history.turns()] == list(range(4, 14))
    objects = Path(project.checkout.repository.store.folder, "objects").glob("*/*")
    assert sum(path.stat().st_size for path in objects) < 12 * 50_000
    assert project.restore(4, force=True) == 14
    assert (project.root / "a.txt").read_bytes() == versions[2]
    with pytest.raises(CltreeError, match="turn 3 was pruned"):
        project.restore(3)


def test_a_newer_format_is_refused_unchanged(project):
    project.run_turn("rm a.txt")
    folder = Path(state_dir())
    database = sqlite3.connect(project.checkout.database().path)
    database.execute("PRAGMA user_version = 999")
    database.close()
    before = contents(folder)
    result = project.turns_command("restore", "1")
    assert (result.returncode, b"needs a newer cltree" in result.stderr) == (1, True)
    assert contents(folder) == before


def test_reading_creates_nothing_and_some_folders_have_no_turns(project, home):
    assert (project.history.turns(), project.checkout.why_turns_are_off) == ([], "")
    assert not os.path.exists(state_dir())
    assert Checkout(home).why_turns_are_off == "turns are off in a home folder"
    assert Checkout(Path("/")).why_turns_are_off == "turns are off in /"


def test_the_latest_turns_outlast_a_clock_that_jumps_ahead(project, monkeypatch):
    for turn in range(ALWAYS_KEPT + 1):
        number = project.run_turn(f"echo {turn} > a.txt")
    project.restore(project.restore(number))
    now = time.time_ns()
    monkeypatch.setattr(time, "time_ns", lambda: now + 32 * 86_400 * 10**9)
    prune(project.checkout)
    assert project.history.numbers() == list(range(13, 1, -1))
    project.restore(2, force=True)
    assert (project.root / "a.txt").read_text() == "0\n"


@pytest.mark.parametrize(
    "name", ["id_rsa_work", ".env-prod", "service-account.json", ".kube/config", ".vault-token"]
)
def test_the_secrets_that_developers_keep_are_never_stored(project, name):
    project.write({name: "hush"})
    project.run_turn(f"echo hush >> {name}")
    assert project.files() == {name: "modified unsaved"}
    store = project.checkout.repository.store.folder
    assert b"hush" not in project.shell(f"git -C {store} cat-file --batch-all-objects --batch")


@pytest.mark.parametrize("padding", [0, 180])
def test_a_token_in_a_prompt_is_not_stored(project, padding):
    with open_records(project.checkout, writes=True) as records:
        records.add("x" * padding + " use ghp_" + "Q7w" * 12, "run", "talk", os.getpid())
    assert b" use ***" in project.turns_command("list").stdout
    assert b"Q7w" not in Path(project.checkout.database().path).read_bytes()
