"""Restores, and the command line."""

import json
import os
import shutil
import signal
import subprocess
import sys
from random import Random

import pytest

from cltree.core.errors import CltreeError
from tests.turns.project import contents

NAMES = ["a", "a/b", "a/b/c", "d/e", "d/-f g", "new\nline", "é*", ":(top)x", 'q"\\', "a.txt"]
KILLED_RESTORE = """
import os, signal, sys
from cltree.turns.history import Checkout, History

history, left = History(Checkout(".")), int(sys.argv[1])
plan = history.plan_restore(1, force=True)

def die_at_a_write(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die_at_a_write)
history.restore(plan)
"""


def change_at_random(root, random):
    for name in random.sample(NAMES, random.randint(1, 4)):
        path, action = root / name, random.choice(["write", "write", "remove", "link", "chmod"])
        for parent in reversed(path.relative_to(root).parents):
            if (root / parent).is_symlink() or (root / parent).is_file():
                (root / parent).unlink()
            (root / parent).mkdir(exist_ok=True)
        is_file = path.is_file() and not path.is_symlink()
        if action == "chmod":
            if is_file:
                path.chmod(random.choice([0o600, 0o644, 0o755, 0o640, 0o700]))
            continue
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif not (is_file and action == "write"):
            path.unlink(missing_ok=True)
        if action == "write":
            path.write_bytes(random.choice([b"", b"x\r\n", random.randbytes(4)]))
        elif action == "link":
            path.symlink_to(random.choice(["../nowhere", "d", "b.txt"]))


@pytest.mark.parametrize("seed", range(3))
def test_random_changes_and_restores_lose_nothing(anywhere, seed):
    random, root, earlier = Random(seed), anywhere.root, {}
    for _ in range(6):
        change_at_random(root, random)  # The user's.
        before = contents(root)
        with anywhere.turn() as number:
            change_at_random(root, random)
        after = contents(root)
        changed = {path for path in {*before, *after} if before.get(path) != after.get(path)}
        assert anywhere.files().keys() == changed
        earlier[number] = before
        for chosen in (number, random.choice(list(earlier))):
            plan = anywhere.history.plan_restore(chosen, force=random.random() < 0.5)
            if chosen == number:
                assert {path for path, _ in plan.changes if path[-1] != "/"} == changed
            if plan.changes:
                undo = anywhere.history.restore(plan)
                wanted = after | {path: earlier[chosen].get(path) for path, _ in plan.changes}
                assert contents(root) == {path: file for path, file in wanted.items() if file}
                anywhere.restore(undo)
                assert contents(root) == after


def test_a_kill_at_any_write_of_a_restore_loses_nothing(project):
    before = contents(project.root)
    project.run_turn("echo new > a.txt; rm b.txt; mkdir b.txt; echo in > b.txt/inner")
    kills_after_a_change = 0
    for writes in range(100):
        project.write({"a.txt": f"the user's own, which no snapshot has: {writes}"})
        mine = contents(project.root)
        command = [sys.executable, "-c", KILLED_RESTORE, str(writes)]
        if (status := subprocess.run(command, cwd=project.root).returncode) == 0:
            break
        assert status == -signal.SIGKILL
        for copy in project.root.glob(".cltree-*.new"):
            copy.unlink()
        if contents(project.root) != mine:
            kills_after_a_change += 1
            assert not project.history.turns()[-1].is_complete
            project.restore(project.history.turns()[-1].number)
        assert contents(project.root) == mine
    assert kills_after_a_change >= 3
    assert contents(project.root) == before


def test_a_link_is_never_followed_and_a_folder_never_replaced(project, tmp_path):
    project.write({"d/changed": "old", "../out/changed": "theirs", "../out/made": "made\n"})
    outside = contents(tmp_path / "out")
    project.run_turn("echo new > d/changed; echo made > d/made; rm a.txt; echo new > b.txt")
    project.shell("rm -r d; ln -s ../out d; mkdir a.txt; touch a.txt/x; ln -sf ../out/made b.txt")
    plan = project.history.plan_restore(1, force=True)
    assert dict(plan.refusals) == {
        "a.txt": "it is now a folder with other files in it",
        "d/changed": "d is no longer a folder",
    }
    project.history.restore(plan)
    assert (project.root / "b.txt").read_text() == "old b.txt\n"
    assert contents(tmp_path / "out") == outside


def test_a_plan_is_checked_again(project):
    plan = project.history.plan_restore(project.run_turn("echo new | tee a.txt b.txt"))
    project.write({"b.txt": "mine"})
    before = contents(project.root)
    with pytest.raises(CltreeError, match=r"b\.txt changed after"):
        project.history.restore(plan)
    assert (contents(project.root), len(project.history.turns())) == (before, 1)


def test_a_file_that_changed_since_needs_force(project):
    project.run_turn("echo new | tee a.txt b.txt")
    project.write({"b.txt": "mine"})
    result = project.turns_command("restore", "1")
    assert result.returncode == 1
    assert result.stdout == b"restored a.txt\nTo undo this: cltree turns restore 2\n"
    assert b"refused b.txt: it has changed since turn 1; see --merge" in result.stderr
    report = json.loads(project.turns_command("restore", "1", "--force", "b.txt", "--json").stdout)
    assert (report["changes"], report["undo"]) == ([{"path": "b.txt", "action": "restore"}], 3)
    assert project.turns_command("restore", "3").returncode == 0
    assert (project.root / "b.txt").read_text() == "mine"


def test_git_applies_the_patch(project, tmp_path):
    copy = shutil.copytree(project.root, tmp_path / "copy")
    with project.turn():
        project.write({"a.txt": "no end\r", "bin": b"\0\xff", "é \x1b[2J": "x\n", "empty": ""})
        project.shell("rm b.txt; chmod +x c.txt; ln -s a.txt link")
    subprocess.run(["git", "apply"], input=project.turns_command("diff").stdout, cwd=copy)
    assert contents(copy) == contents(project.root)
    listed = project.turns_command("list").stdout.decode()
    assert "  a prompt\n    modified a.txt\n    deleted  b.txt\n" in listed
    assert "created  é \\x1b[2J\n" in listed


def test_git_applies_odd_names_and_changes_of_kind_both_ways(project, tmp_path):
    names = ["two words", 'q"\\', "tab\tnew\nline", "-dash", "end ", os.fsdecode(b"\xff")]
    project.write({"bin": b"\0" + os.urandom(500), "empty": "", **dict.fromkeys(names, "1\n2")})
    project.shell("ln -s a.txt link; mkdir folder; echo in > folder/file")
    copy = shutil.copytree(project.root, tmp_path / "copy", symlinks=True)
    before = contents(copy)
    with project.turn():
        project.write({"bin": os.urandom(700) + b"\0", **dict.fromkeys(names, b"1\n\xe9\r\n")})
        project.shell("rm -r link a.txt b.txt empty folder; echo x > link; ln -s c.txt a.txt")
        project.shell("mkdir b.txt; echo y > b.txt/in; echo z > folder; chmod +x bin")
    patch = project.turns_command("diff").stdout
    subprocess.run(["git", "apply"], input=patch, cwd=copy, check=True)
    assert contents(copy) == contents(project.root)
    subprocess.run(["git", "apply", "-R", "--include=bin"], input=patch, cwd=copy, check=True)
    assert contents(copy)["bin"] == before["bin"]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "required"),
        (["restore", "one"], 2, "invalid int"),
        (["diff", "9" * 30], 1, "no turn 999"),
        (["restore", "1", "a.txt", "c.txt"], 1, "turn 1 did not change c.txt"),
        (["restore", "1", "../x"], 1, "outside the project"),
        (["restore", "1", ""], 1, "empty path"),
    ],
)
def test_bad_input_changes_nothing(project, arguments, status, cause):
    project.run_turn("rm a.txt")
    result = project.turns_command(*arguments)
    assert (result.returncode, cause in result.stderr.decode()) == (status, True)
    assert not os.path.exists(project.root / "a.txt")
