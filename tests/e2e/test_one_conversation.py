"""What the user does at the real Claude Code's prompt: branching, rewinding, typing ahead."""

import os

from tests.e2e.app import ENTER, pasted
from tests.e2e.journeys import send_prompt, start_claude
from tests.e2e.test_background import say, turns
from tests.e2e.test_claude import outlast_the_dialogs_guard
from tests.hooks.test_real_claude import codes, tool
from tests.hooks.test_real_context import BASH, bash, write
from tests.turns.project import Project

UP = "\x1b[A"


def test_a_branch_keeps_what_was_read(start, claude):
    replies = [tool("Read", "notes.md"), "Seen.", write("notes.md"), write("1.txt"), "Written."]
    claude.prepare(replies, permission_mode="acceptEdits")
    app = start_claude(start, claude, columns=160)
    say(app, "read it", "Seen.")
    send_prompt(app, "/branch")
    app.wait_for_pane("Branched")
    say(app, "write both", "Written.")
    assert codes(claude) == [None, None, 2]


def test_a_rewind_drops_the_reads_that_it_passes(start, claude, project):
    replies = [tool("Read", "1.txt"), "Seen one.", tool("Read", "notes.md"), "Seen two."]
    replies += [write("notes.md"), write("1.txt"), "Written."]
    claude.prepare(replies, permission_mode="acceptEdits")
    app = start_claude(start, claude, columns=160)
    say(app, "read one", "Seen one.")
    say(app, "read two", "Seen two.")
    send_prompt(app, "/rewind")
    app.wait_for_pane("(current)")
    outlast_the_dialogs_guard()
    app.send(UP)
    app.wait_until(lambda: "❯ (current)" not in app.pane(), "the last prompt to be chosen")
    app.send(ENTER)
    app.wait_for_pane("Restore conversation")
    outlast_the_dialogs_guard()
    app.send(ENTER)
    app.wait_until(lambda: "Restore" not in app.pane() and "Seen two" not in app.pane(), "a rewind")
    say(app, " and write", "Written.")
    assert codes(claude) == [None, 2, None]
    assert (project / "notes.md").read_text() == "first draft\n"


def test_a_message_typed_during_a_turn_joins_it(start, claude, project, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    replies = [
        write("early"),
        bash(f"touch began; sh -c 'read go < {gate}'"),
        write("late"),
        "Both done.",
    ]
    claude.prepare(replies, permission_mode="acceptEdits")
    app = start_claude(start, claude, "--", *BASH, columns=160)
    send_prompt(app, "first task")
    app.wait_until((project / "began").exists, "the command")
    send_prompt(app, "one more thing")
    app.wait_for_pane("queued")
    gate.write_text("go")
    app.wait_for_pane("Both done.")
    app.wait_for_status("Claude: done")
    (turn,) = Project(project).history.turns()
    assert turn.prompts == ("first task", "one more thing")
    assert [file.path for file in turn.files] == ["began", "early", "late"]
    assert b"and: one more thing" in Project(project).turns_command("list").stdout


def test_a_turn_that_starts_with_a_paste_is_titled_by_what_was_typed(start, claude, project):
    claude.prepare(["Explained."])
    app = start_claude(start, claude, columns=160)
    app.send(pasted("a line of a long traceback\n" * 100))
    app.wait_for_pane("Pasted text")
    say(app, "explain this", "Explained.")
    assert "<pasted_content" in claude.turns()[-1]
    assert turns(project) == {"explain this": []}
