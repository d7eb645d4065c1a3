"""State belongs to a project, wherever its folder goes."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cltree.core.state import state_dir
from cltree.turns.prune import prune
from cltree.workspace.checkout import Checkout
from tests.compatibility.surface import cltree, report
from tests.needs import need_program
from tests.turns.project import Project


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path.resolve() / "shop")
    project.write({"a.txt": "old\n"})
    return project


@pytest.fixture
def repository(project):
    project.shell("git init -q; git add .; git commit -qm first")
    return project


def numbers(root):
    return [turn["number"] for turn in report("turns", "list", "-p", root)["turns"]]


def test_state_is_private_and_goes_by_the_real_path(project, tmp_path):
    project.run_turn("true")
    folder = Path(project.checkout.repository.state_folder)
    assert folder.parent.parent == Path(state_dir())
    assert [path.stat().st_mode & 0o777 for path in (folder, *folder.parents[:2])] == [0o700] * 3
    (tmp_path / "link").symlink_to("shop")
    (tmp_path / "other/shop").mkdir(parents=True)
    assert (numbers(tmp_path / "link"), numbers(tmp_path / "other/shop")) == ([1], [])


def test_turns_ledger_and_hubs_follow_a_move(repository, tmp_path, monkeypatch):
    repository.run_turn("echo new > b.txt")
    report("read", repository.root / "a.txt", "-p", repository.root)
    hub = Project(Path(report("hub", "sync", "-p", repository.root)["hub_path"]))
    hub.shell("git commit -q --allow-empty -m 'made in the hub'")
    moved = Project(repository.root.rename(tmp_path.resolve() / "store"))
    monkeypatch.chdir(hub.root)
    repository.root.mkdir()
    repository.shell("git init -q; git commit -q --allow-empty -m unrelated")
    assert "has left" in cltree("hub", "pull").errors

    monkeypatch.chdir(moved.root)
    report("edit", "a.txt", "--old", "old", "--new", "edited")
    report("turns", "restore", "1")
    assert sorted(os.listdir()) == [".git", "a.txt"]
    assert report("hub", "path")["hub_path"] == str(hub.root)
    monkeypatch.chdir(hub.root)
    assert len(report("hub", "pull")["branches"]) == 1
    assert b"made in the hub" in moved.shell("git log --all")
    assert numbers(repository.root) == []
    assert "no hub" in cltree("hub", "path", "-p", repository.root).errors


@pytest.mark.parametrize("set_up", ["", "git init -q; git add .; git commit -qm another"])
def test_an_unrelated_project_at_the_old_path_inherits_nothing(repository, set_up):
    repository.run_turn("echo new > a.txt")
    shutil.rmtree(repository.root)
    repository.write({"a.txt": "new\n"})
    repository.shell(set_up)
    assert "no turn 1" in cltree("turns", "restore", "1", "-p", repository.root).errors
    assert Project(repository.root).run_turn("true") == 1


def test_a_copy_starts_empty_and_a_fresh_clone_in_place_does_not(repository, tmp_path):
    repository.run_turn("echo new > a.txt")
    copy = shutil.copytree(repository.root, tmp_path / "copy")
    assert numbers(copy) == []
    Project(copy).shell("rm -rf ../shop; git clone -q . ../shop")
    assert (numbers(copy), numbers(repository.root)) == ([], [1])


def test_projects_that_swap_names_keep_their_own(project, tmp_path):
    other = Project(tmp_path.resolve() / "other")
    other.write({"b.txt": ""})
    for each in (project, other, other):
        each.run_turn("true")
    project.shell("cd ..; mv shop x; mv other shop; mv x other")
    assert (numbers(project.root), numbers(other.root)) == ([1, 2], [1])


def test_worktrees_share_a_store_and_keep_their_own_turns(repository, tmp_path):
    repository.shell("git worktree add -q ../fix")
    worktree = Project(tmp_path.resolve() / "fix")
    worktree.run_turn("echo in the worktree > a.txt")
    for turn in range(12):
        repository.run_turn(f"echo {turn} > a.txt")
    assert worktree.checkout.repository.name == Checkout(repository.root).repository.name
    prune(repository.checkout, largest=1)
    assert (numbers(worktree.root), numbers(repository.root)) == ([1], list(range(3, 13)))
    worktree.run_turn("rm a.txt")
    worktree.restore(2)
    worktree.restore(1)
    assert (worktree.root / "a.txt").read_text() == "old\n"


def test_a_damaged_registry_finds_the_state_again(project):
    project.run_turn("true")
    Path(state_dir(), "registry.sqlite").write_bytes(b"rubbish" * 1000)
    assert Project(project.root).run_turn("true") == 2


def test_a_renamed_subfolder_keeps_its_turns_from_its_successor(repository):
    repository.shell("mkdir app; echo old > app/b.txt; git add .; git commit -qm app")
    Project(repository.root / "app").run_turn("echo new > b.txt")
    repository.shell("mv app legacy; mkdir app; echo new > app/b.txt")
    assert (numbers(repository.root / "app"), numbers(repository.root / "legacy")) == ([], [1])


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [("true", "mkdir app; echo new > app/b.txt", []), ("git add app", "git checkout app", [1])],
)
def test_a_subfolder_made_again_is_the_same_only_with_its_tracked_files(
    repository, before, after, expected
):
    repository.shell(f"mkdir app; echo old > app/b.txt; {before}")
    Project(repository.root / "app").run_turn("echo new > b.txt")
    repository.shell(f"rm -r app; {after}")
    assert numbers(repository.root / "app") == expected


def test_a_moved_project_lists_its_turns_from_read_only_state(project, tmp_path):
    project.run_turn("true")
    moved = project.root.rename(tmp_path.resolve() / "store")
    mounting = 'mount --bind -o ro "$0" "$0" && exec "$@"'
    sandbox = [need_program("unshare"), "-rm", "sh", "-c", mounting, state_dir()]
    if subprocess.run([*sandbox, "true"], capture_output=True).returncode:
        pytest.skip("a read-only mount needs Linux's user namespaces")
    command = [sys.executable, "-m", "cltree", "turns", "list", "--json", "-p", moved]
    assert len(json.loads(subprocess.check_output([*sandbox, *command]))["turns"]) == 1
