"""The hub, from the app."""

import os
import subprocess
from pathlib import Path

import psutil

from cltree.settings.file import settings_path
from tests.e2e.app import CLTREE, CTRL_Q


def git(folder, *arguments):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def commit(folder, text):
    (folder / "notes.md").write_text(text)
    git(folder, "commit", "-am", text)


def test_the_status_line_says_where_the_hub_stands(start_recording, project, tmp_path):
    git(tmp_path, "clone", "project", "team")
    git(project, "remote", "add", "origin", tmp_path / "team")
    app = start_recording()
    app.focus_tree()
    app.send("S")
    app.agree("Sync the hub?")
    app.wait_for_status("hub: in step")
    commit(project, "mine")
    app.wait_for_status("hub: behind")
    commit(tmp_path / "team", "theirs")
    app.send("S")
    app.agree("Sync the hub?")
    app.wait_for_status("hub: conflict: notes.md")


def test_a_key_runs_the_saved_check(start_recording, project, tmp_path):
    app = start_recording()
    Path(settings_path()).parent.mkdir(parents=True, exist_ok=True)
    Path(settings_path()).write_text(f'[projects."{project}"]\ncheck = "sh notes.md"\n')
    app.focus_tree()

    def check(script):
        commit(project, script)
        app.send("C")
        app.agree("Check in the hub?")

    check("exit 3")
    app.wait_for_panel("✗ hub check failed")
    check("true")
    app.wait_for_panel("✓ hub check passed")
    commit(project, "later")
    app.wait_for_panel("out of date")

    os.mkfifo(tmp_path / "id")
    check(f"echo $$ > {tmp_path}/id; exec sleep 600")
    running = psutil.Process(int((tmp_path / "id").read_text()))
    app.send(CTRL_Q)
    assert app.wait_for_exit() == 0
    running.wait(30)


def test_the_app_opens_in_the_hub_and_holds_it(start, project):
    (project / "uncommitted.txt").touch()
    app = start("--hub", "--command", "sh -c 'touch made.txt; echo ready; cat'")
    app.wait_for_row("made.txt")
    assert not app.tree_row("uncommitted.txt") and not (project / "made.txt").exists()
    sync = [CLTREE, "hub", "sync", "--force"]
    assert subprocess.run(sync, cwd=project, capture_output=True).returncode == 1
    app.send(CTRL_Q)
    assert app.wait_for_exit() == 0
    assert subprocess.run(sync, cwd=project, capture_output=True).returncode == 0
