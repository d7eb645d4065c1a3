"""Statuses, the branch, ignored files and narrowed trees, through a real worker."""

import os
import shutil
import time

import pytest

from cltree.workspace.tree.client import IndexClient
from cltree.workspace.tree.model import ROOT, Mark, Status, View
from cltree.workspace.tree.outline import Outline
from tests.workspace.tree.projects import commit, git, write


@pytest.fixture
def start():
    started = []

    def start(root, *folders, **view):
        started.append(IndexClient(root, View(frozenset({ROOT, *folders}), **view)))
        started[-1].start()
        assert started[-1].wait(30, indexed=True)
        return started[-1]

    yield start
    for workspace in started:
        workspace.stop()


def rows(workspace):
    return list(Outline(workspace.listings, workspace.open_folders))


def statuses(workspace):
    return {row.path: row.status for row in rows(workspace) if row.status}


def marks(workspace):
    return {row.path: row.mark for row in rows(workspace)}


def branch(workspace):
    return workspace.branch


def expect(workspace, look, expected):
    deadline = time.monotonic() + 15
    while look(workspace) != expected and time.monotonic() < deadline:
        workspace.receive(0.1)
    assert look(workspace) == expected


def test_statuses_roll_up_and_follow_add_and_commit(repository, start):
    write(repository, "a/changed", "a/same", "b/gone", "b/same")
    write(repository, "old", text="to be renamed")
    commit(repository)
    write(repository, "a/changed", "new/deep/file", text="other text")
    (repository / "b/gone").unlink()
    git(repository, "mv", "old", "renamed")
    workspace = start(repository, "a", "new", "new/deep")
    new = ["new", "new/deep", "new/deep/file"]
    expected = dict.fromkeys(["a", "a/changed"], Status.MODIFIED)
    expected |= {"b": Status.DELETED, "renamed": Status.RENAMED}
    expect(workspace, statuses, expected | dict.fromkeys(new, Status.UNTRACKED))
    git(repository, "add", "new")
    expect(workspace, statuses, expected | dict.fromkeys(new, Status.ADDED))
    commit(repository)
    expect(workspace, statuses, {})
    write(repository, "a/same", text="no longer")
    workspace.show(View(query="a/same"))
    expect(workspace, lambda each: [hit.status for hit in each.hits[:1]], [Status.MODIFIED])


def test_branch_and_conflicts_in_a_subfolder_of_a_linked_worktree(repository, start, home):
    write(repository, "sub/file", "outside")
    commit(repository)
    linked = home / "linked"
    git(repository, "worktree", "add", "-b", "side/one", linked)
    workspace = start(linked / "sub")
    expect(workspace, branch, "side/one")
    write(linked, "sub/file", "outside", text="ours")
    expect(workspace, statuses, {"file": Status.MODIFIED})
    commit(linked)
    expect(workspace, statuses, {})
    git(linked, "checkout", "--detach", "HEAD~")
    expect(workspace, branch, git(linked, "rev-parse", "--short", "HEAD").decode().strip())
    write(linked, "sub/file", text="theirs")
    commit(linked)
    git(linked, "read-tree", "-m", "HEAD~", "HEAD", "side/one")
    expect(workspace, statuses, {"file": Status.CONFLICTED})


def test_submodule_has_its_own_statuses(repository, start, home):
    write(home, "library/file")
    git(home / "library", "init")
    commit(home / "library")
    git(repository, "-c", "protocol.file.allow=always", "submodule", "add", home / "library")
    commit(repository)
    workspace = start(repository, "library")
    write(repository, "library/file", text="other text")
    expect(workspace, statuses, dict.fromkeys(["library", "library/file"], Status.MODIFIED))
    commit(repository / "library")
    expect(workspace, statuses, {"library": Status.MODIFIED})
    commit(repository)
    expect(workspace, statuses, {})


def test_ignored_entries_show_unmarked_and_stay_fresh(tmp_path, start):
    write(tmp_path, "build/deep/old", "kept")
    write(tmp_path, ".gitignore", text="build\n*.log")
    workspace = start(tmp_path, "build", "build/deep", show_ignored=True)
    ignored = ["build", "build/deep", "build/deep/old"]
    expect(workspace, statuses, dict.fromkeys(ignored, Status.IGNORED))
    write(tmp_path, "build/deep/new", "a.log")
    ignored += ["build/deep/new", "a.log"]
    expect(workspace, statuses, dict.fromkeys(ignored, Status.IGNORED))
    assert not any(marks(workspace).values())
    workspace.show(workspace.view._replace(show_ignored=False))
    expect(workspace, marks, {"kept": Mark.NONE})


def test_narrowed_tree_holds_marked_and_named_files(tmp_path, start):
    write(tmp_path, "a/b/same", "a/b/changed", "named/file", "other")
    workspace = start(tmp_path, changed_only=True)
    assert marks(workspace) == {}
    write(tmp_path, "a/b/changed", ".hidden", text="other text")
    outer = {"a": Mark.INSIDE, ".hidden": Mark.CREATED}
    expect(workspace, marks, outer | {"a/b": Mark.INSIDE, "a/b/changed": Mark.MODIFIED})
    only = frozenset({"named/file", "named/gone", "../outside"})
    named = {"named": Mark.NONE, "named/file": Mark.NONE, "named/gone": Mark.DELETED}
    workspace.show(View(changed_only=True, only=only, closed=frozenset({"a"})))
    expect(workspace, marks, outer | named)
    workspace.show(View(only=only))
    expect(workspace, marks, named)
    workspace.show(View())
    expect(workspace, marks, {"a": Mark.INSIDE, "named": Mark.NONE, "other": Mark.NONE})


def test_marks_do_not_wait_for_git_status(repository, start, home, monkeypatch):
    os.mkfifo(home / "gate")
    script = f'case "$*" in *" status "*) read _ < "{home}/gate";; esac\n'
    write(home, "bin/git", text=f'#!/bin/sh\n{script}exec "{shutil.which("git")}" "$@"\n')
    (home / "bin/git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{home}/bin:{os.environ['PATH']}")
    workspace = start(repository)
    with open(home / "gate", "w"):  # Opens once git is waiting, and holds it there.
        write(repository, "new")
        expect(workspace, marks, {"new": Mark.CREATED})
        assert statuses(workspace) == {}


def test_commits_beside_the_tree_never_meet_its_lock(repository, start):
    workspace = start(repository)
    for number in range(200):
        write(repository, "file", text=str(number))
        commit(repository)
        workspace.receive()
    write(repository, "last")
    expect(workspace, statuses, {"last": Status.UNTRACKED})


def test_repository_that_git_refuses_gets_a_notice(repository, start, monkeypatch):
    write(repository, "file")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    workspace = start(repository)
    assert list(marks(workspace)) == ["file"]
    assert ["dubious ownership" in notice for notice in workspace.notices] == [True]


def test_root_that_vanishes_says_so_and_comes_back(tmp_path, start):
    root = tmp_path / "root"
    write(root, "file")
    git(root, "init", "-b", "first")
    workspace = start(root)
    expect(workspace, branch, "first")
    root.rename(tmp_path / "elsewhere")
    expect(workspace, lambda each: each.listings[ROOT].problem, "the folder is gone")
    expect(workspace, branch, "")
    git(tmp_path, "init", "-b", "second", "root")
    expect(workspace, branch, "second")
