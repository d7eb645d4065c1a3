"""The alarm for the user's lost work, in the app."""

import os
import random

from tests.e2e.app import CTRL_Q, F2
from tests.e2e.journeys import send_prompt, start_claude
from tests.e2e.test_background import say
from tests.e2e.test_changes import bash
from tests.hook_events import Conversation
from tests.sentences import sentence


def test_claude_discards_an_edit_and_a_key_brings_it_back(start, claude, project):
    (project / "notes.md").write_text("first draft\nmy own line\n")
    claude.prepare(
        [{"tools": [{"name": "Bash", "input": {"command": "ls && git checkout -- ."}}]}, "Ok."]
    )
    app = start_claude(start, claude, "--", "--allowedTools", "Bash", columns=80, rows=24)
    say(app, "start afresh", "Ok.")
    for text in ("Needs you", "Your 1 line lost", "notes.md", "by git checkout -- .", "F2, A"):
        app.wait_for_panel(text)
    assert (project / "notes.md").read_text() == "first draft\n"
    app.send(F2 + "A")
    app.wait_for("+ my own line")
    assert "y restore · n later · Tab dismiss" in app.text()
    app.agree("Bring back your work in 1 file?")
    app.wait_until(lambda: "Needs you" not in app.text(), "the alarm's end")
    assert (project / "notes.md").read_text() == "first draft\nmy own line\n"
    app.send("t")
    app.wait_for("Claude: Ok.")


def test_a_command_is_not_blamed_for_what_the_user_may_have_done(start, claude, project):
    (project / "notes.md").write_text("first draft\nmy own line\n")
    (project / "check.sh").write_text(
        "sleep 2.2; touch began; until test -e go; do sleep 0.1; done"
    )
    claude.prepare([{"tools": [{"name": "Bash", "input": {"command": "sh check.sh"}}]}, "Ok."])
    app = start_claude(start, claude, "--", "--allowedTools", "Bash")
    send_prompt(app, "check it")
    app.wait_until((project / "began").exists, "the command to have run long")
    (project / "notes.md").write_text("first draft\n")
    (project / "go").touch()
    app.wait_for_panel("during sh check.sh")


def test_an_alarm_from_before_the_start_outlasts_sentences_until_dismissed(
    start_recording, project
):
    (project / "notes.md").write_text("my own line\n")
    conversation = Conversation(project, os.environ)
    with conversation.turn("tidy up"), conversation.bash():
        (project / "notes.md").unlink()
    app, chance = start_recording("--hooks"), random.Random(3)
    app.wait_for_panel("Needs you")
    app.focus_tree()
    app.send("A")
    app.wait_for_status("Bring back")
    app.send("yes " + " ".join(sentence(chance) for _ in range(20)))
    app.wait_for_status("does not have the keyboard")
    app.send(CTRL_Q)
    app.wait_for_exit()
    app = start_recording("--hooks")
    app.wait_for_status("work lost")
    app.send(F2 + "A")
    app.wait_for_status("Bring back")
    app.send("\t")
    app.agree("Dismiss the alarm?")
    app.wait_until(lambda: "Needs you" not in app.text(), "the alarm's end")
    assert not (project / "notes.md").exists()


def test_at_80_columns_the_keys_come_before_what_the_panel_says_too(start, claude, project):
    (project / "notes.md").write_text("my own line\n")
    commands = "git checkout -- .", "echo > made", "make test"
    claude.prepare([*map(bash, commands), "Ok."])
    app = start_claude(start, claude, "--", "--allowedTools", "Bash", columns=80, rows=24)
    say(app, "start afresh", "Ok.")
    for text in ("work lost", "make test failed", "Claude: done"):
        app.wait_for_status(text)
    app.send(F2 + "s")
    app.wait_for_status("created")
    app.send("!")
    app.wait_for_status("Enter insert")
    app.send("qA")
    app.wait_for_status("y restore · n later · Tab dismiss")
