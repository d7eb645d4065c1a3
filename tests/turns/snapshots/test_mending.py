"""Damage to the store's own files, and what a kill leaves in it."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from cltree.core.state import state_dir
from cltree.workspace import object_files
from cltree.workspace.object_store import blob_name
from tests.hook_events import Conversation
from tests.turns.project import Project, contents
from tests.waiting import wait_until

DAMAGE = {
    "missing": lambda data: None,
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "garbage": lambda data: b"rubbish\n" * 20,
    "flipped": lambda data: data[: (at := len(data) // 2)] + bytes([data[at] ^ 1]) + data[at + 1 :],
}
CLAUDE = """
import os, sys
from tests.hook_events import Conversation

Conversation(sys.argv[1], os.environ).send("SessionStart", source="startup")
sys.stdin.read()
"""


def damage(paths, kind):
    paths = list(paths)
    assert paths
    for path in paths:
        data = DAMAGE[kind](path.read_bytes())
        path.chmod(0o600)
        path.unlink() if data is None else path.write_bytes(data)


def state(project):
    return Path(project.checkout.repository.state_folder)


def loose(project, data):
    name = blob_name(data)
    return state(project) / "objects.git/objects" / name[:2] / name[2:]


def completeness(project):
    return [turn.is_complete for turn in project.history.turns()]


def assert_two_more_turns_are_whole(project):
    before = contents(project.root)
    first = project.run_turn("echo again > a.txt; rm -r many")
    assert len(project.files()) == 151
    second = project.run_turn("echo new > b.txt; rm crlf")
    assert project.files() == {"b.txt": "modified", "crlf": "deleted"}
    assert completeness(project)[-2:] == [True, True]
    project.restore(second)
    project.restore(first)
    assert contents(project.root) == before


@pytest.fixture
def used(project):
    """It has a pack, loose objects and a split index."""
    project.write({f"many/{number}": f"file {number}" for number in range(150)})
    project.run_turn("printf 'a\\r\\n' > crlf; echo '* text' > .gitattributes; echo one > a.txt")
    return project


@pytest.mark.parametrize("kind", DAMAGE)
@pytest.mark.parametrize(
    "pattern",
    [
        "checkouts/*/index",
        "checkouts/*/sharedindex.*",
        "checkouts/*/scan.json",
        "**/HEAD",
        "**/config",
        "**/info/attributes",
        "objects.git/checked.json",
    ],
)
def test_damage_beside_the_objects_loses_nothing(used, pattern, kind):
    damage(state(used).glob(pattern), kind)
    used.shell("touch crlf")
    assert b"+one" in used.turns_command("diff").stdout
    assert_two_more_turns_are_whole(used)
    assert completeness(used)[0]


def test_an_index_cut_at_any_point_in_a_turn(project):
    index = Path(project.checkout.state_folder, "index")
    for cut in range(1, 330, 13):
        with project.turn():
            project.write({"a.txt": str(cut)})
            os.truncate(index, max(index.stat().st_size - cut, 0))
        assert project.files() == {"a.txt": "modified"}
    assert all(completeness(project))


@pytest.mark.parametrize("kind", DAMAGE)
@pytest.mark.parametrize("pattern", ["??/*", "pack/*.pack", "pack/*.idx"])
def test_turns_after_damage_to_objects_are_whole(used, pattern, kind):
    damage(state(used).glob(f"objects.git/objects/{pattern}"), kind)
    assert_two_more_turns_are_whole(used)
    diff = used.turns_command("diff", "1")
    assert not completeness(used)[0] or b"-old a.txt" in diff.stdout
    assert completeness(used)[0] or pattern != "pack/*.idx"


@pytest.mark.parametrize("folder", ["objects.git/objects", "objects.git", "checkouts"])
def test_a_folder_that_is_removed(used, folder):
    shutil.rmtree(state(used) / folder)
    assert_two_more_turns_are_whole(used)
    assert completeness(used)[0] == (folder == "checkouts")


@pytest.mark.parametrize("kind", ["missing", "flipped"])
def test_only_the_turn_that_lost_an_object_is_listed_as_incomplete(project, kind):
    project.run_turn("echo new > a.txt")
    project.run_turn("echo new > b.txt")
    damage([loose(project, b"old a.txt\n"), loose(project, b"new\n")], kind)
    assert project.turns_command("list").stdout.count(b"(incomplete)") == 1
    assert completeness(project) == [False, True]


@pytest.mark.parametrize("is_all", [False, True])
def test_a_turn_that_loses_objects_while_it_runs_is_incomplete(project, is_all):
    number = project.open_turn()
    for text in ("one", "two"):
        with project.step():
            project.write({"a.txt": text})
    loose(project, b"one").unlink()
    if is_all:
        shutil.rmtree(state(project) / "objects.git/objects")
        project.write({"b.txt": "two"})
    project.close_turn(number)
    project.restore(project.run_turn("rm c.txt"))
    assert completeness(project) == [False, True, True]


def test_another_worktree_saves_its_files_again(repository):
    repository.shell("git worktree add -q ../other; echo own > ../other/a.txt")
    other = Project(repository.root.with_name("other"))
    other.run_turn("true")
    damage([loose(other, b"own\n")], "empty")
    repository.run_turn("true")
    other.restore(other.run_turn("rm a.txt"))
    assert (other.root / "a.txt").read_text() == "own\n"


def test_saving_replaces_a_damaged_copy(project):
    store = project.checkout.repository.store
    name = store.save(b"text")
    damage([loose(project, b"text")], "empty")
    assert list(store.read([store.save(b"text")])) == [b"text"] and name == blob_name(b"text")


@pytest.mark.parametrize("name", ["state.sqlite", "registry.sqlite"])
def test_each_damaged_database_is_kept(used, name):
    (path,) = Path(state_dir()).rglob(name)
    kept = set()
    for kind in ("cut", "garbage"):
        damage([path], kind)
        kept.add(path.read_bytes())
        assert_two_more_turns_are_whole(Project(used.root))
    assert {each.read_bytes() for each in path.parent.glob(f"{name}.damaged*")} == kept


def test_the_prompt_that_finds_the_database_damaged_keeps_its_turn(used):
    with open(path := state(used) / "state.sqlite", "r+b") as file:
        with contextlib.closing(sqlite3.connect(path)) as database:
            query = "SELECT rootpage FROM sqlite_master WHERE name = 'turns'"
            file.seek((database.execute(query).fetchone()[0] - 1) * 4096)
        file.write(b"x" * 4096)
    talk = Conversation(used.root, os.environ)
    with talk.turn("go on"), talk.bash():
        used.shell("rm a.txt")
    assert (used.files(), completeness(used)) == ({"a.txt": "deleted"}, [True])


def test_a_pack_that_git_only_touches_is_not_read_again(used, monkeypatch):
    (pack,), read = state(used).glob("objects.git/objects/pack/*.pack"), []
    before = pack.stat().st_ctime_ns
    monkeypatch.setattr(object_files, "has_right_checksum", lambda path: not read.append(path))
    used.run_turn("cp many/7 copy")
    assert (pack.stat().st_ctime_ns > before, read) == (True, [])


def test_three_exits_during_the_first_snapshot_leave_nothing(project):
    project.write({f"{number}.png": os.urandom(1_000_000) for number in range(110)})
    project.checkout.register()
    seen = set()

    def litter():
        return {*state(project).glob("objects.git/objects/*/tmp_*")}

    def hooks():
        found = psutil.process_iter(["environ"])
        return [each for each in found if (each.info["environ"] or {}).get("CLTREE_RUN") == run]

    for run in (f"{project.root}{number}" for number in range(3)):
        command, env = [sys.executable, "-c", CLAUDE, project.root], {"CLTREE_RUN": run}
        with subprocess.Popen(command, stdin=subprocess.PIPE, env=os.environ | env):
            wait_until(lambda: litter() - seen)
        wait_until(lambda: not hooks())
        assert len(litter()) <= 1
        seen.update(litter())
    left = [Path(project.checkout.state_folder, name) for name in ("index.lock", "sharedindex_x")]
    left.append(state(project) / "objects.git/objects/pack/tmp_idx_x")
    for path in left:
        path.touch()
    for path in project.root.glob("*.png"):
        path.unlink()
    with Conversation(project.root, os.environ).turn("go on"):
        pass
    assert not litter() and not any(path.exists() for path in left)
    assert completeness(project) == [True]
