"""Keeping, rejecting, commenting and committing in the app."""

import subprocess

import pytest

from tests.e2e.app import CTRL_Q, ENTER, F2, pasted
from tests.e2e.journeys import start_claude
from tests.e2e.test_background import say

NAMES = [f"{letter}.py" for letter in "abcde"]
BREAK = "\x1b\r"


def bash(command):
    return {"tools": [{"name": "Bash", "input": {"command": command}}]}


def git(project, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=project, text=True)


def end_the_word(app):
    """A letter that came at once would make a word of the last, so this is no letter."""
    app.send("\x1b[D")


@pytest.fixture
def app(start_recording):
    return start_recording("--hooks")


@pytest.fixture
def reviewing(app, conversation, project):
    (project / "notes.md").write_text("".join(f"line {n}\n" for n in range(40)))
    git(project, "commit", "-qam", "Lines")
    conversation.read("notes.md")
    with conversation.turn("tidy up"), conversation.bash():
        subprocess.run(["sed", "-i", "s/line [13]0/new/", project / "notes.md"], check=True)
        (project / "new.txt").write_text("brand new\n")
    app.wait_for_status("2 unreviewed")
    app.focus_tree()
    app.send("R")
    app.wait_for("brand new")
    return app


def test_accepting_goes_on_and_can_be_taken_back(reviewing):
    reviewing.send("a")
    reviewing.wait_for("hunk 1 of 2")
    reviewing.wait_for("1 of 2 reviewed")
    reviewing.send("aa")
    reviewing.wait_for_status("All is reviewed")
    reviewing.send("z")
    reviewing.wait_for_status("1 unreviewed")
    reviewing.wait_for("line 30")


def test_a_word_that_begins_with_a_accepts_nothing(reviewing):
    reviewing.send("add a test")
    reviewing.wait_for_status("Claude does not have the keyboard")
    reviewing.send("\x1b[B")
    reviewing.wait_for("0 of 2 reviewed")
    reviewing.wait_for("brand new")


def test_a_rejection_asks_and_so_does_taking_it_back(reviewing, project):
    reviewing.send("u")
    reviewing.agree("Delete new.txt?")
    reviewing.wait_for("hunk 1 of 2")
    assert not (project / "new.txt").exists()
    reviewing.send("z")
    reviewing.agree("Put the rejected change back?")
    reviewing.wait_for_status("The rejection is taken back")
    assert (project / "new.txt").read_text() == "brand new\n"


def test_a_file_that_changes_under_the_question_is_not_rejected(reviewing, project):
    reviewing.send("u")
    reviewing.wait_for_status("Delete new.txt?")
    (project / "new.txt").write_text("mine\n")
    reviewing.agree("Delete new.txt?")
    reviewing.wait_for_status("has changed since it was shown")
    assert (project / "new.txt").read_text() == "mine\n"


def test_comments_go_in_as_one_paste_with_no_enter(reviewing, recorder):
    reviewing.send(
        f"cwhy{BREAK}".encode() + pasted("日本語\x03\rtoo") + b"\x1b[D!" + ENTER.encode()
    )
    reviewing.wait_for("to!o")
    reviewing.send("@")
    recorder.expect(reviewing, pasted(" My review comments:\n\n@new.txt#L1 why\n日本語\nto!o "))


def test_the_base_can_be_a_ref_and_a_hunk_staged(reviewing, project):
    reviewing.send("BHEAD~1" + ENTER)
    reviewing.wait_for("Review · HEAD~1")
    reviewing.send("s")
    reviewing.wait_for("✓ staged")
    assert git(project, "diff", "--cached", "--name-only") == "new.txt\n"
    end_the_word(reviewing)
    reviewing.send("b")
    reviewing.wait_for("Review · pending")


def test_a_review_over_two_turns_and_a_restart(start, claude, project):
    for name in NAMES:
        (project / name).write_text(f"def {name[0]}():\n    return 'old {name}'\n")
    git(project, "add", ".")
    git(project, "commit", "-qm", "Five")
    edits = [bash(f"sed -i s/old/new/ {' '.join(names)}") for names in (NAMES[:3], NAMES[3:])]
    claude.prepare([bash("cat ?.py"), edits[0], "First.", edits[1], "Second."])
    arguments, claude.env["GIT_EDITOR"] = ("--", "--allowedTools", "Bash"), "echo Kept >"
    app = start_claude(start, claude, *arguments)
    say(app, "one", "First.")
    say(app, "two", "Second.")
    app.wait_for_status("5 unreviewed")
    app.focus_tree()
    app.send("R")
    app.wait_for("new a.py")
    app.send("aa")
    app.wait_for("new c.py")
    end_the_word(app)
    app.send("u")
    app.wait_for_status("Reject this hunk?")
    app.send("\tcallers expect old" + ENTER)
    for name in NAMES[3:]:
        app.wait_for(f"new {name}")
        app.send(f"jcrethink {name[0]}{ENTER}")
        app.wait_until(
            lambda name=name: f"rethink {name[0]}" in app.pane() and "Review" in app.status()
        )
        app.send("n")
    app.send(CTRL_Q)
    app.wait_for_exit()
    assert "2 files to review" in app.text()

    claude.prepare([bash("sed -i s/old/new/ c.py"), "Again."])
    app = start_claude(start, claude, *arguments)
    app.wait_for_status("2 unreviewed")
    app.focus_tree()
    app.send("R")
    app.wait_for("rethink d")
    app.send("@")
    app.wait_for_pane("Pasted text")
    say(app, "see to these", "Again.")
    told = claude.turns()[-1]
    assert all(
        text in told for text in ("callers expect old", "rethink e", "'new d.py'", "'new e.py'")
    )
    app.wait_for_status("3 unreviewed")
    app.send(F2 + "R")
    app.wait_for(" rejected ")
    assert "rethink" not in app.pane()
    app.send("C")
    app.agree("Commit 2 files?")
    app.wait_for_status("Committed")
    assert git(project, "show", "--name-only", "--format=%s").split() == ["Kept", "a.py", "b.py"]


def test_the_reason_for_a_rejection_that_failed_is_offered_again(reviewing, project):
    def ask():
        reviewing.send("u")
        reviewing.wait_for_status("Delete new.txt?")
        reviewing.send("\t")
        reviewing.wait_for("Why do you reject it?")

    ask()
    (project / "new.txt").write_text("mine\n")
    reviewing.send("my long reason" + ENTER)
    reviewing.wait_for_status("has changed since it was shown")
    reviewing.send("R")
    reviewing.wait_for_status("Tree")
    reviewing.send("R")
    reviewing.wait_for("+ mine")
    ask()
    reviewing.wait_for("my long reason")
