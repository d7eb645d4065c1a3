"""Collisions in the panel, the tree and the status line."""

import shutil

import psutil

from tests.conversations.checkouts import git
from tests.hook_events import Conversation


def surveyors(recorder):
    app = next(each for each in psutil.Process(recorder.pid()).parents() if each.children()[1:])
    return [each for each in app.children() if "collisions" in each.cmdline()]


def test_a_change_by_hand_in_a_new_worktree_is_marked_until_that_goes(
    start_recording, project, recorder
):
    (project / "notes.md").write_text("mine\n")
    app = start_recording(columns=140)
    app.wait_for_panel("notes.md")
    git(project, "worktree", "add", other := project.parent / "other")
    (other / "notes.md").write_text("theirs\n")
    app.wait_for_panel("conflicts with other")
    app.wait_for_status("‼ 1 collision")
    app.wait_until(lambda: app.above_tree().count("‼") == 2, "a mark in the list of changes")
    assert "‼" in app.tree_row("notes.md")
    app.move_to("notes.md")
    app.wait_for_status("conflicts with other")
    (worker,) = surveyors(recorder)
    shutil.rmtree(other)
    app.wait_until(lambda: "‼" not in app.text(), "the collision's end")
    app.wait_until(lambda: not worker.is_running(), "the worker's end")


def test_a_change_to_what_claude_read_is_shown(start_recording, project, recorder):
    git(project, "worktree", "add", other := project.parent / "other")
    app = start_recording("--hooks")
    conversation = Conversation(project, psutil.Process(recorder.pid()).environ())
    with conversation.turn("write a caller"):
        conversation.read("src/a.py")
        with conversation.bash():
            (project / "caller.py").write_text("import a\n")
    (other / "src/a.py").write_text("changed\n")
    app.wait_for_panel("read here, changed by other")
    app.wait_until(lambda: "‼" in app.tree_row("src"), "a mark on the folder")
