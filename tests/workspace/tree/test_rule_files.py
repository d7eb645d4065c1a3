"""Ignore and attribute files that git would hang on, or fill the memory with."""

import os
import random
import subprocess
import sys

import pytest

from cltree.core.errors import CltreeError
from cltree.turns.snapshots import listing
from cltree.turns.snapshots.index import locked
from cltree.turns.snapshots.listing import list_folder, names
from cltree.turns.snapshots.scan import take_snapshot
from cltree.workspace.checkout import Checkout
from cltree.workspace.tree.file_list import list_files
from tests.workspace.tree.projects import commit, expect, files, files_by_git, git, write

SLOW = "*a" * 14 + "*b"
LONG = "a" * 100
LIST_FOR_A_SNAPSHOT = """
import os
from cltree.turns.snapshots.index import Checkout, locked
from cltree.turns.snapshots.listing import list_folder
with locked(Checkout(".")) as index:
    list_folder(index)
"""


def make_huge(path):
    with open(path, "wb") as file:
        file.truncate(3 * 10**9)


def spoil(root, name, make):
    (root / name).parent.mkdir(exist_ok=True)
    (root / name).unlink(missing_ok=True)
    make(root / name)


def limited(root, *arguments):
    command = ["sh", "-c", 'ulimit -v 1500000; exec "$@"', "sh", sys.executable, *arguments]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=30)


def snapshot_listing(root):
    with locked(Checkout(root)) as index:
        listed, ignored = list_folder(index)
    return names(listed), ignored


def assert_refused(root, name):
    done = limited(root, "-m", "cltree", "ls")
    assert (done.returncode, done.stdout) == (1, "")
    assert [f"{root / name} is " in line for line in done.stderr.splitlines()] == [True]
    done = limited(root, "-c", LIST_FOR_A_SNAPSHOT)
    assert f"RuleFileError: {root / name} is " in done.stderr


@pytest.mark.parametrize("make", [os.mkfifo, make_huge])
@pytest.mark.parametrize("name", [".gitignore", "sub/.gitignore"])
def test_bad_ignore_file_is_named(project, watch, name, make):
    write(project, "a", "sub/b")
    spoil(project, name, make)
    assert_refused(project, name)
    live = watch(project)
    assert files(live) - {name} == {"a", "sub/b"}
    assert [name in notice for notice in live.index.ignores.notices] == [True]


@pytest.mark.parametrize("make", [os.mkfifo, make_huge])
@pytest.mark.parametrize("name", [".git/info/exclude", ".gitignore"])
def test_bad_file_above_the_root_is_named(repository, name, make):
    write(repository, "sub/a")
    spoil(repository, name, make)
    done = limited(repository, "-m", "cltree", "ls", "-p", "sub")
    assert done.returncode == 1
    assert [f"{repository / name} is " in line for line in done.stderr.splitlines()] == [True]


@pytest.mark.parametrize("name", [".gitattributes", "sub/.gitattributes", ".git/info/attributes"])
def test_attributes_that_are_a_pipe_are_named(repository, watch, name):
    write(repository, "sub/a")
    commit(repository)
    os.utime(repository / "sub/a", (1, 1))
    spoil(repository, name, os.mkfifo)
    expect(
        watch(repository),
        lambda live: live.index.ignores.notices,
        [f"{repository / name} is a named pipe, not a file"],
    )


def test_mended_file_applies_at_once(project, watch):
    write(project, "a", "b")
    os.mkfifo(project / ".gitignore")
    live = watch(project)
    spoil(project, ".gitignore", lambda path: path.write_text("a"))
    expect(live, files, {".gitignore", "b"})


def test_bad_file_in_an_ignored_folder_does_no_harm(project):
    write(project, ".gitignore", text="sub")
    spoil(project, "sub/.gitignore", os.mkfifo)
    assert list_files(project, show_hidden=True, depth=None) == [".gitignore"]
    assert snapshot_listing(project) == ({b".gitignore"}, {b"sub/"})


def test_pattern_that_backtracks_gives_the_right_list(project, watch):
    write(project, LONG, f"{LONG}b", "x.log")
    write(project, ".gitignore", text=f"{SLOW}\n{'[' * 100_000}\n*.log")
    shown = [".gitignore", LONG]
    assert list_files(project, show_hidden=True, depth=None) == shown
    assert files(watch(project)) == set(shown)
    assert snapshot_listing(project) == (
        set(map(str.encode, shown)),
        {b"x.log", f"{LONG}b".encode()},
    )


NAMES = ["a", "b", "ab", "é", "a ", "a\\", "x.log"]
PARTS = [*NAMES, "*", "**", "***", "?", "??", "a*", "[!a]*", "[é]?", "a\\ ", "a\\\\ ", "*.log"]


@pytest.mark.parametrize("seed", range(12))
def test_matcher_agrees_with_git(tmp_path, seed):
    chance = random.Random(seed)
    for _ in range(40):
        path = "/".join(chance.choices(NAMES, k=chance.randint(1, 4)))
        try:
            write(tmp_path, path)
        except OSError:
            continue
        lines = [
            chance.choice(["", "", "!", "/"])
            + "/".join(chance.choices(PARTS, k=chance.randint(1, 3)))
            + chance.choice(["", "", "/"])
            for _ in range(3)
        ]
        if chance.random() < 0.3:
            write((tmp_path / path).parent, ".gitignore", text="\n".join(lines))
    ours = set(list_files(tmp_path, show_hidden=True, depth=None))
    git(tmp_path, "init")
    assert ours == files_by_git(tmp_path)
    present = sorted(path for path in tmp_path.glob("[!.]*/*") if path.is_file())
    git(tmp_path, "--literal-pathspecs", "add", "-f", "--", *present[::3])
    write(tmp_path, "inner/a")
    git(tmp_path / "inner", "init")
    listed, ignored = listing._list_by_patterns(str(tmp_path), lambda *ask: git(tmp_path, *ask))
    by_git, ignored_by_git = snapshot_listing(tmp_path)
    assert names(listed) == by_git
    for path in tmp_path.rglob("*"):
        name = os.fsencode(path.relative_to(tmp_path))
        if path.is_file() and b".git/" not in name:
            assert covers(ignored, name) == covers(ignored_by_git, name), name


def covers(ignored, path):
    return path in ignored or any(each[-1:] == b"/" and path.startswith(each) for each in ignored)


@pytest.mark.parametrize("name", ["sub/.gitignore", "sub/.gitattributes"])
def test_snapshot_stops_at_a_pipe_and_works_once_it_is_gone(project, name):
    write(project, "sub/a")
    os.mkfifo(project / name)
    checkout = Checkout(project)
    with pytest.raises(CltreeError, match=f"{name} is a named pipe"), locked(checkout) as index:
        take_snapshot(checkout, index)
    (project / name).unlink()
    with locked(checkout) as index:
        assert (
            index.git("ls-tree", "-r", "--name-only", take_snapshot(checkout, index).tree)
            == b"sub/a\n"
        )
