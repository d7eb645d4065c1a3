"""The real Claude Code in the pane, with a scripted model."""

import subprocess
import time

import pytest

from cltree.turns.history import History
from cltree.turns.records import open_records
from cltree.workspace.checkout import Checkout
from tests.e2e.app import CLTREE, CTRL_Q, ENTER, ESCAPE, IN_PANE, IN_TREE
from tests.e2e.journeys import attach_a_file_and_see_an_edit, send_prompt, start_claude
from tests.waiting import wait_until

RENDERERS = pytest.mark.parametrize("renderer", ["fullscreen", "classic"])
WRITE = {"name": "Write", "input": {"file_path": "{cwd}/new.txt", "content": "approved\n"}}
SLOW_REPLY = {"text": "Still thinking it over.\n", "repeat": 2000, "delay": 0.1}


def outlast_the_dialogs_guard():
    """Claude Code ignores answers in a dialog's first quarter second, and shows no sign of it."""
    time.sleep(0.6)


@RENDERERS
def test_a_chosen_file_reaches_the_model_and_its_edit_is_marked(start, claude, project, renderer):
    attach_a_file_and_see_an_edit(start, claude, project, renderer=renderer)


@RENDERERS
def test_enter_twice_during_a_permission_dialog_approves_nothing(start, claude, project, renderer):
    claude.prepare([{"tools": [WRITE]}, "Written.", "Seen."], renderer=renderer)
    app = start_claude(start, claude)
    send_prompt(app, "write it")
    app.wait_for_pane("Do you want to create")
    app.wait_for_status("Claude: blocked")

    app.move_to("1.txt")
    outlast_the_dialogs_guard()
    app.send(ENTER)
    app.wait_for_status("waits")
    app.send(ENTER)
    assert IN_PANE not in app.status()

    # The dialog answers an arrow sent after both Enters, so it has outlived them.
    app.send("\t")
    app.wait_for_status("F2 tree")
    app.send("\x1b[B")
    app.wait_for_pane("❯ 2.")
    assert not (project / "new.txt").exists()
    assert "@1.txt" not in app.pane()

    app.send("1")
    app.wait_for_pane("Written.")
    app.wait_for_pane("@1.txt")
    assert (project / "new.txt").read_text() == "approved\n"
    send_prompt(app, "and this")
    app.wait_for_pane("Seen.")
    assert claude.turns()[-1].count("@1.txt") == 1
    assert "text of the numbered file" in claude.turns()[-1]


def test_after_claude_moves_a_mention_still_attaches_the_roots_file(start, claude, project):
    claude.prepare(["Seen."])
    app = start_claude(start, claude, columns=200)
    app.move_to("sub dir")
    app.send("c")
    app.wait_for_pane(f"/cd {project}/sub dir")
    app.wait_for_status(IN_PANE)
    app.send(ENTER)
    app.wait_for_pane("Moved to")

    app.click_row("src")
    app.click_row("a.py")
    app.wait_for_pane("src/a.py")
    assert f"@{project}/src/a.py" in app.pane().replace('"', "")
    send_prompt(app, "explain")
    app.wait_for_pane("Seen.")
    assert "text of the root's module" in claude.turns()[-1]
    assert "text of the namesake" not in claude.turns()[-1]


def test_claude_moves_to_a_folder_with_shell_syntax_in_its_name(start, claude, project):
    (project / "R&D; notes").mkdir()
    claude.prepare(["Seen."])
    app = start_claude(start, claude, columns=240)
    app.move_to("R&D; notes")
    app.send("c")
    app.wait_for_pane("/cd / #/..")
    app.wait_for_status(IN_PANE)
    app.send(ENTER)
    app.wait_for_pane("Moved to")
    assert "R&D; notes" in app.pane().partition("Moved to")[2]
    assert "#" not in app.pane().partition("Moved to")[2]


def test_a_name_is_not_run_in_shell_mode_and_a_dollar_still_attaches(start, claude, project):
    for name in ("a$(touch RAN).txt", "b;touch RAN;.txt", "$id.tsx"):
        (project / name).write_text("text of the route\n")
    claude.prepare(["Seen."] * 3)
    app = start_claude(start, claude, columns=160)
    app.send("!")
    app.wait_for_pane("shell mode")
    app.send("wc -l")
    app.wait_for_pane("wc -l")
    app.click_row("a$(touch")
    app.wait_for_status("a shell could run $(, so not inserted")
    app.click_row("b;touch")
    app.wait_for_pane('@"b;touch RAN;.txt"')
    app.send(ENTER)
    app.wait_for_pane("No such file")
    assert not list(project.glob("RAN*"))

    app.click_row("$id.tsx")
    app.wait_for_pane('@"$id.tsx"')
    send_prompt(app, "explain")
    app.wait_until(lambda: any("text of the route" in turn for turn in claude.turns()), "the file")


def test_quitting_asks_first_while_claude_works(start, claude):
    claude.prepare([SLOW_REPLY])
    app = start_claude(start, claude)
    send_prompt(app, "think")
    app.wait_for_status("Claude: working")
    app.send(CTRL_Q)
    app.wait_for("Quit?")
    app.send("n")
    app.wait_until(lambda: not app.find("Quit?"), "the question to go")
    app.focus_tree()
    assert IN_TREE in app.status()
    assert "Claude: working" in app.status()

    app.send(CTRL_Q)
    app.agree("Quit?")
    app.wait_for_exit()
    app.wait_until(lambda: not app.processes(), app.processes)
    assert app.unrestored() == []


@RENDERERS
def test_escape_interrupts_and_exit_leaves_the_resume_line(start, claude, renderer):
    claude.prepare([SLOW_REPLY], renderer=renderer)
    app = start_claude(start, claude)
    send_prompt(app, "think")
    app.wait_for_pane("Still thinking")
    app.send(ESCAPE)
    app.wait_for_status("Claude: idle")
    send_prompt(app, "/exit")
    assert app.wait_for_exit() == 0
    assert "Resume this session with:\nclaude " in app.text()
    assert app.unrestored() == []


@pytest.mark.parametrize("way", ["app", "no app", "subagent"])
def test_a_save_during_a_dialog_outlasts_a_restore(start, claude, project, way):
    command = "sed -i s/draft/text/ notes.md; sleep 1; touch half; sleep 1; rm half"
    replies = [{"tools": [{"name": "Bash", "input": {"command": command}}]}, "Changed."]
    task = {"description": "edit", "prompt": "edit", "run_in_background": False}
    agent = {"tools": [{"name": "Agent", "input": task}]}
    claude.prepare([agent, *replies, "Changed."] if way == "subagent" else replies)
    plugin = subprocess.check_output([CLTREE, "plugin"], text=True).strip()
    if way == "app":
        screen = start_claude(start, claude)
    else:
        screen = start("--plugin-dir", plugin, program=claude.program)
    screen.wait_for("❯")
    screen.send("reword it")
    screen.wait_for("reword it")
    screen.send(ENTER)
    screen.wait_for("Do you want to proceed")
    (project / "notes.md").write_text("first draft\nmy line\n")
    history = History(Checkout(project))
    wait_until(lambda: history.turn(1).files)
    time.sleep(1)  # The user reads the dialog.
    screen.send("1")
    wait_until(lambda: not history.turn(1).is_open)

    assert (project / "notes.md").read_text() == "first text\nmy line\n"
    with open_records(Checkout(project)) as records:
        assert {change.path for change in records.changes(1)} == {"notes.md"}
    history.restore(history.plan_restore(1))
    assert (project / "notes.md").read_text() == "first draft\nmy line\n"
