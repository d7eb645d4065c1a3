"""Looking at a repository runs no program that its own config names."""

import os
import shutil
import subprocess

import pytest

from cltree.context.uncommitted import uncommitted
from cltree.core.errors import CltreeError
from cltree.core.git import run_git
from cltree.turns.snapshots.index import index_of
from cltree.turns.snapshots.listing import list_folder
from cltree.workspace.checkout import Checkout
from cltree.workspace.committed import committed_content
from cltree.workspace.tree.file_list import list_files
from cltree.workspace.tree.git_status import examine
from tests.workspace.tree.projects import commit, git, write


@pytest.fixture
def ran(home):
    return home / "ran"


@pytest.fixture
def program(home, ran):
    write(home, "program", text=f"#!/bin/sh\ntouch '{ran}'\n")
    (home / "program").chmod(0o755)
    return home / "program"


def make(root, driver="x"):
    """A repository that git must read again, as after a copy."""
    write(root, "a.txt")
    write(root, ".gitattributes", text=f"*.txt filter={driver} diff={driver}\n")
    git(root, "init")
    commit(root)
    os.utime(root / "a.txt", (1, 1))
    return root


def look(root):
    list_files(root, show_hidden=True, depth=None)
    list_folder(index_of(Checkout(root)))
    committed_content(root, "a.txt")
    run_git(root, "diff", "HEAD")
    run_git(root, "log", "-p")
    return examine(str(root), None).statuses, uncommitted(root)


@pytest.mark.parametrize("place", ["config", "include", "includeIf", "worktree"])
@pytest.mark.parametrize("driver", ["x", "A=b.c", ""])
def test_programs_do_not_run_wherever_they_are_set(tmp_path, program, ran, place, driver):
    make(tmp_path, driver)
    file = {"config": "config", "worktree": "config.worktree"}.get(place, "more")
    git(tmp_path, "config", "extensions.worktreeConfig", "true")
    if file == "more":
        section = "include" if place == "include" else "includeIf.gitdir:/"
        git(tmp_path, "config", f"{section}.path", file)
    settings = [f"filter.{driver}.{name}" for name in ("clean", "smudge", "process")]
    settings += [f"diff.{driver}.textconv", f"diff.{driver}.command", "core.fsmonitor"]
    for name in settings:
        git(tmp_path, "config", "-f", f".git/{file}", name, program)
    git(tmp_path, "config", "-f", f".git/{file}", f"filter.{driver}.required", "true")
    assert look(tmp_path) == ({}, set())
    assert not ran.exists()


def test_hooks_do_not_run(tmp_path, program, ran):
    make(tmp_path)
    (tmp_path / ".git/hooks").mkdir(exist_ok=True)
    shutil.copy(program, tmp_path / ".git/hooks/post-index-change")
    git(tmp_path, "config", "hook.mine.command", program)
    git(tmp_path, "config", "hook.mine.event", "post-index-change")
    run_git(tmp_path, "update-index", "--refresh")
    assert not ran.exists()
    run_git(tmp_path, "update-index", "--force-write-index", trusted=True)
    assert ran.exists()


def test_signatures_are_not_checked(tmp_path, program, ran):
    make(tmp_path)
    head, _, message = git(tmp_path, "cat-file", "commit", "HEAD").partition(b"\n\n")
    signed = head + b"\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n\n" + message
    name = run_git(tmp_path, "hash-object", "-wt", "commit", "--stdin", stdin=signed)
    git(tmp_path, "update-ref", "HEAD", name.strip())
    git(tmp_path, "config", "gpg.program", program)
    git(tmp_path, "config", "log.showSignature", "true")
    git(tmp_path, "config", "format.pretty", "%G? %s")
    assert b"Test" in run_git(tmp_path, "log")
    assert not ran.exists()


def test_submodules_programs_do_not_run(tmp_path, program, ran):
    make(tmp_path / "inner")
    make(tmp_path)
    git(tmp_path / "inner", "config", "filter.x.clean", program)
    git(tmp_path, "config", "diff.submodule", "diff")
    os.utime(tmp_path / "inner/a.txt", (2, 2))
    look(tmp_path)
    run_git(tmp_path, "status")
    look(tmp_path / "inner")
    assert not ran.exists()


def test_partial_clone_fetches_nothing(tmp_path, home, program, ran):
    make(tmp_path)
    blob = git(tmp_path, "rev-parse", "HEAD:a.txt").decode().strip()
    (tmp_path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    for name, value in {"url": home, "promisor": "true", "uploadpack": program}.items():
        git(tmp_path, "config", f"remote.origin.{name}", value)
    git(tmp_path, "config", "protocol.file.allow", "always")
    with pytest.raises(CltreeError, match=r"fetch|promisor"):
        committed_content(tmp_path, "a.txt")
    assert not ran.exists()


def test_users_filter_runs_in_place_of_the_repositorys(tmp_path, home, program, ran):
    git(home, "config", "--global", "filter.x.clean", "tr a-z A-Z")
    make(tmp_path)
    git(tmp_path, "config", "filter.x.clean", program)
    assert git(tmp_path, "cat-file", "blob", "HEAD:a.txt") == b"TEXT"
    assert examine(str(tmp_path), None).statuses == {}
    assert not ran.exists()


def test_staging_uses_the_repositorys_filter(tmp_path):
    make(tmp_path)
    git(tmp_path, "config", "filter.x.clean", "tr a-z A-Z")
    run_git(tmp_path, "add", "a.txt", trusted=True)
    assert git(tmp_path, "cat-file", "blob", ":a.txt") == b"TEXT"


def test_listing_costs_no_look_at_the_config(tmp_path, monkeypatch):
    make(tmp_path)
    started, start = [], subprocess.Popen.__init__

    def record(self, arguments, **options):
        started.append(arguments)
        start(self, arguments, **options)

    Checkout(tmp_path).register()
    monkeypatch.setattr(subprocess.Popen, "__init__", record)
    list_files(tmp_path, show_hidden=True, depth=None)
    list_folder(index_of(Checkout(tmp_path)))
    assert started and not any("config" in arguments for arguments in started)
