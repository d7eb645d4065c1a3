"""State that the last release itself writes here, opened by this one."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from cltree.core.errors import CltreeError
from cltree.core.state import state_dir
from tests.compatibility.surface import cltree, report
from tests.hook_events import wait_for_the_file_clock
from tests.needs import CHECKOUT
from tests.turns.project import Project, contents

RELEASE = "f2e3b29"
TOKEN = "ghp_" + "Q7w" * 12
KILLED_AT_A_WRITE = """
import os, signal, sys
from cltree.cli import main

left = int(sys.argv[1])

def die(event, arguments):
    global left
    if event in ("os.remove", "os.link", "sqlite3.connect", "os.rmdir") and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die)
sys.exit(main(["turns", "list"]))
"""


class Release:
    def __init__(self, source):
        self._source = source

    def run(self, root, *arguments, stdin=""):
        env = os.environ | {"PYTHONPATH": str(self._source), "CLAUDE_PROJECT_DIR": str(root)}
        command = [sys.executable, "-P", "-m", "cltree", *arguments]
        return subprocess.check_output(command, cwd=root, env=env, input=stdin, text=True)

    def turn(self, root, prompt, script):
        def send(event, **fields):
            common = {"hook_event_name": event, "session_id": root.name, "cwd": str(root)}
            self.run(root, "hook", stdin=json.dumps(common | fields))

        call = {"tool_name": "Bash", "tool_use_id": os.urandom(4).hex()}
        send("UserPromptSubmit", prompt=prompt)
        send("PreToolUse", **call)
        Project(root).shell(script)
        send("PostToolUse", **call)
        wait_for_the_file_clock()
        send("Stop")
        psutil.wait_procs([p for p in psutil.process_iter(["cwd"]) if is_pruning(p, root)])


def is_pruning(process, root):
    return process.info["cwd"] == str(root) and process.pid != os.getpid()


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    source = tmp_path_factory.mktemp("release")
    archive = subprocess.run(
        ["git", "archive", RELEASE, "cltree"], cwd=CHECKOUT, capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"this clone's history lacks the release {RELEASE}")
    subprocess.run(["tar", "x"], cwd=source, input=archive.stdout, check=True)
    return Release(source)


def summary(listing):
    keys = ("path", "kind", "is_outside", "is_saved")
    return [
        (turn["number"], turn["started"], [[file[key] for key in keys] for file in turn["files"]])
        for turn in listing["turns"]
    ]


def test_two_worktrees_keep_their_turns_ledgers_and_hubs(release, user, monkeypatch):
    Project(user.root).shell("git worktree add -q ../fix")
    roots, listed, before = (user.root, user.root.with_name("fix")), [], []
    for root in roots:
        before.append(contents(root))
        release.turn(root, f"use {TOKEN}", f"mkdir d; echo {root.name} > d/c.txt; rm b.txt")
        release.turn(root, "second", "echo more >> a.txt; chmod 600 d/c.txt")
        release.run(root, "turns", "restore", "2")
        release.run(root, "read", "a.txt")
        listed.append(summary(json.loads(release.run(root, "turns", "list", "--json"))))
    hub = json.loads(release.run(user.root, "hub", "sync", "--json"))["hub_path"]

    assert report("hub", "path")["hub_path"] == hub
    assert not os.listdir(Path(state_dir(), "projects"))
    assert len(os.listdir(Path(state_dir(), "repositories"))) == 1
    assert not any(b"Q7w" in path.read_bytes() for path in Path(state_dir()).rglob("*.sqlite"))
    for root, turns, files in zip(roots, listed, before, strict=True):
        monkeypatch.chdir(root := root.rename(f"{root}-moved"))
        assert summary(report("turns", "list")) == turns
        assert "+more" in report("turns", "diff", "2")["patch"]
        assert report("turns", "restore", "1")["undo"] == 4
        assert (contents(root), (root / "d").exists()) == (files, False)
        report("edit", "a.txt", "--old", "a", "--new", "read before")
        assert Project(root).run_turn("rm a.txt") == 5
        report("turns", "restore", "5")


def test_a_kill_at_any_point_loses_nothing(release, user, tmp_path):
    release.turn(user.root, "first", "echo new > a.txt")
    saved = shutil.copytree(state_dir(), tmp_path / "saved")
    for point in range(0, 200, 2):
        shutil.rmtree(state_dir())
        shutil.copytree(saved, state_dir())
        status = subprocess.run([sys.executable, "-c", KILLED_AT_A_WRITE, str(point)]).returncode
        assert "-a\n+new\n" in report("turns", "diff")["patch"]
        assert len(report("turns", "list")["turns"]) == 1
        if status != -signal.SIGKILL:
            break
    assert status == 0 and point > 10


def test_an_old_turn_leaves_storage_and_only_copies(release, user):
    user.write({".gitignore": "data/\n", "data/only.csv": "only\n"})
    Project(user.root).shell("git clone -q --bare . kept")
    commit = "git commit -q --allow-empty -m second; git push -q kept HEAD"
    release.turn(user.root, "first", f"{commit}; mv data/only.csv .; echo new >> only.csv")
    assert "kept/objects" in release.run(user.root, "turns", "list")
    assert "kept" not in cltree("turns", "list").output
    result = report("turns", "restore", "1", status=1)
    assert (result["changes"], [each["path"] for each in result["refusals"]]) == ([], ["only.csv"])


def test_a_secrets_file_that_was_saved_is_never_shown(release, user):
    name = "wp-config.php"
    user.write({name: "old-secret\n"})
    release.turn(user.root, "first", f"echo new-secret > {name}; echo new > a.txt")
    assert "+new-secret" in release.run(user.root, "turns", "diff")
    result = report("turns", "diff")
    assert result["not_saved"] == [name]
    assert "+new\n" in result["patch"] and "secret" not in result["patch"]
    found = cltree("turns", "bisect", "--", "grep", "-qx", "a", "a.txt").output
    assert "+new\n" in found and "-secret" not in found
    with pytest.raises(CltreeError, match="secrets file"):
        Project(user.root).history.before_turn(1, name)
    assert [each["path"] for each in report("turns", "restore", "1", status=1)["refusals"]] == [
        name
    ]


def test_a_younger_and_unrelated_folder_does_not_take_old_state(release, user):
    release.turn(user.root, "first", "echo new > a.txt")
    release.run(user.root, "hub", "sync")
    os.chdir(user.root.parent)
    shutil.rmtree(user.root)
    wait_for_the_file_clock()
    user.write({"a.txt": "another project\n"})
    assert report("turns", "list", "-p", user.root)["turns"] == []


@pytest.mark.parametrize(("names", "count"), [("LICENSE other.py", 0), ("LICENSE a.txt", 1)])
def test_one_file_in_common_does_not_make_a_younger_folder_the_same(release, user, names, count):
    user.write({"LICENSE": "MIT\n"})
    release.turn(user.root, "first", "echo new > a.txt")
    os.chdir(user.root.parent)
    shutil.rmtree(user.root)
    wait_for_the_file_clock()
    user.write(dict.fromkeys(names.split(), "MIT\n"))
    assert len(report("turns", "list", "-p", user.root)["turns"]) == count
