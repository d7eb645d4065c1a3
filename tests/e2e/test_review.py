"""Reviewing and restoring turns in the app."""

import random

import psutil
import pytest

from tests.e2e.app import CTRL_Q, ENTER, ESCAPE, F2, IN_PANE, pasted
from tests.e2e.journeys import start_claude
from tests.e2e.test_background import say
from tests.hook_events import Conversation
from tests.sentences import sentence


@pytest.fixture
def app(start_recording):
    return start_recording("--hooks")


@pytest.fixture
def changed(app, conversation, project):
    with conversation.turn("tidy up\nand more"), conversation.bash():
        (project / "notes.md").write_text("second draft\n")
        (project / "src/a.py").unlink()
        (project / "new.txt").write_text("brand new\n")
    app.wait_for_status("3 unreviewed")
    app.focus_tree()
    return app


def test_n_opens_the_review_and_the_rest_is_on_the_receipt(changed):
    changed.send("n")
    changed.wait_for("root's module")
    changed.send("a")
    changed.wait_for_status("2 unreviewed")
    changed.send(CTRL_Q)
    changed.wait_for_exit()
    assert "2 files to review; see cltree review list\n  notes.md\n  new.txt\n" in changed.text()


def test_a_turn_narrows_the_tree(changed):
    changed.send("t")
    changed.wait_for("tidy up")
    assert "and more" not in changed.text()
    changed.send(ENTER)
    changed.wait_for_row("turn 1")
    changed.wait_for_row("a.py")
    assert not changed.tree_row("1.txt")
    changed.send("tk" + ENTER)
    changed.wait_for_row("1.txt")


def test_help_in_the_turns_names_only_what_its_keys_do_there(changed):
    changed.send("t")
    changed.wait_for("tidy up")
    changed.send("?")
    changed.wait_for("its steps; a step's diff")
    assert "back out" not in changed.text()


def test_a_turn_is_restored_after_a_question_and_that_is_undone(changed, project):
    changed.send("tu")
    changed.wait_for_status("Change 3 files?")
    assert "remove  new.txt" in changed.text() and "restore src/a.py" in changed.text()
    changed.send("n")
    changed.wait_for_status("Turns")
    assert (project / "new.txt").exists()
    changed.send("u")
    changed.agree("Change 3 files?")
    changed.wait_for_status("restore turn 2")
    assert (project / "notes.md").read_text() == "first draft\n"
    assert (project / "src/a.py").exists() and not (project / "new.txt").exists()
    changed.send("u")
    changed.agree("Change 3 files?")
    changed.wait_for_status("restore turn 3")
    assert (project / "new.txt").read_text() == "brand new\n"


def test_one_file_is_restored_unless_it_has_changed_since(changed, project):
    (project / "new.txt").write_text("mine\n")
    changed.send("Gku")
    changed.wait_for("refused new.txt")
    changed.send("nju")
    changed.agree("Change 1 file?")
    changed.wait_for_status("Restored")
    assert (project / "notes.md").read_text() == "first draft\n"
    assert (project / "new.txt").read_text() == "mine\n"


def test_a_prompt_typed_after_closing_a_diff_restores_nothing(changed, project):
    changed.send("n")
    changed.wait_for("root's module")
    changed.send(ESCAPE)
    changed.wait_for_status(" Tree ")
    changed.send("update your")
    changed.wait_for_status("Claude does not have the keyboard")
    assert " Tree " in changed.status()
    changed.send(F2)
    changed.wait_for_status(IN_PANE)
    assert not (project / "src/a.py").exists()


def test_sentences_typed_into_every_view_change_nothing(start_recording, recorder, project, home):
    def files():
        paths = (path for path in project.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in paths if ".git" not in path.parts}

    app = start_recording("--hooks", env={"VISUAL": f"touch {project}/EDITED"})
    conversation = Conversation(project, psutil.Process(recorder.pid()).environ())
    with conversation.turn("tidy up"), conversation.bash():
        (project / "notes.md").write_text("second draft\n")
    app.wait_for_status("1 unreviewed")
    before, chance = files(), random.Random(14)
    for view in ("", "p", "d", "t", "?", "[", "u", "R", "tl"):
        for _ in range(12):
            text = sentence(chance)
            typed = chance.choice([text, text + ENTER, pasted(text).decode()])
            app.send(f"{F2}G{view}{typed}{F2}")
    app.send("the end")
    recorder.expect(app, b"the end")
    assert (files(), app.copied()) == (before, [])
    assert "~" in app.tree_row("notes.md")
    app.wait_for_status("1 unreviewed")
    assert not list(home.rglob("result.json"))  # Of a hub's sync.


def test_an_interrupted_turn_is_closed_when_claude_goes_idle(app, conversation, recorder, project):
    conversation.send("UserPromptSubmit", prompt="stopped early")
    recorder.print("\x1b]7501;state=working\a")
    app.wait_for_status("working")
    with conversation.bash():
        (project / "new.txt").touch()
    app.focus_tree()
    app.send("t")
    app.wait_for("running")
    recorder.print("\x1b]7501;state=idle\a")
    app.wait_for("+ new.txt")


def test_without_turns_a_diff_is_against_head_and_a_right_click_previews(start_recording, project):
    (project / "notes.md").write_text("second draft\n")
    app = start_recording()
    app.wait_for_panel("notes.md")  # The list of changes pushes the tree down.
    app.click(*app.wait_for_row("notes.md"), button=2)
    app.wait_for("second draft")
    app.send("d")
    app.wait_for("first draft")
    app.wait_for("HEAD")


def test_the_third_of_five_steps_is_undone_and_claude_is_told(start, claude, project):
    (project / "list.txt").write_text("".join(f"{word}\n\n" for word in "abcde"))
    commands = [f"sed -i s/{word}/{word.upper()}/ list.txt" for word in "abcde"]
    calls = [{"tools": [{"name": "Bash", "input": {"command": each}}]} for each in commands]
    claude.prepare([*calls, "All five.", "Noted."], permission_mode="acceptEdits")
    app = start_claude(start, claude, "--", "--allowedTools", "Bash")
    say(app, "shout", "All five.")
    app.focus_tree()
    app.send("t")
    app.wait_for("1 file · 5 steps")
    app.send("ljjd")
    app.wait_for("step 3 of turn 1")
    app.send("q")
    app.wait_for_status(" Steps ")
    app.send("u")
    app.agree("Change 1 file?")
    app.wait_for_status("Restored")
    assert (project / "list.txt").read_text().split() == list("ABcDE")
    app.send(F2)
    say(app, "go on", "Noted.")
    assert 'undid your work on \\"shout\\", step 3: sed -i s/c/C/' in claude.turns()[-1]


def test_the_question_offers_the_merge_and_the_unsure_files(app, conversation, project):
    project.joinpath("notes.md").write_text("one\n\ntwo\n")
    call = {"tool_name": "Bash", "tool_input": {"command": "sed -i 1d notes.md; make"}}
    with conversation.turn("tidy up"):
        conversation.send("PreToolUse", **call)
        project.joinpath("notes.md").write_text("\ntwo\n")
        project.joinpath("made").touch()
        conversation.send("PostToolUse", **call, duration_ms=6000)
    project.joinpath("notes.md").write_text("\nmine\n")
    app.wait_until(lambda: "¿" in app.tree_row("made"), "the mark of an unsure change")
    app.focus_tree()
    app.send("tu")
    app.wait_for("merge   notes.md")
    app.wait_for("left    made: it may be someone else's")
    app.send("\t")
    app.agree("Change 2 files?")
    app.wait_for_status("Restored")
    assert (project / "notes.md").read_text() == "one\n\nmine\n"
    assert not (project / "made").exists()


def test_the_viewer_shows_which_step_wrote_a_line(changed):
    changed.send("GpB")
    changed.wait_for("turn 1.1  1")
    changed.wait_for("turn 1.1: tidy up")


def test_the_pane_works_while_a_large_restore_shows_its_progress(
    app, conversation, recorder, project
):
    with conversation.turn("generate"), conversation.bash("touch made"):
        (project / "made").mkdir()
        for number in range(3000):
            (project / f"made/{number}").write_text(str(number))
    app.focus_tree()
    app.send("tu")
    app.agree("Change 3,000 files?")
    app.wait_for_status("%")
    app.send(F2 + "typed meanwhile")
    recorder.expect(app, b"typed meanwhile")
    assert "Restored" not in app.status()
    app.wait_for_status("Restored")
    assert not (project / "made").exists()


def test_idle_turns_fold_and_a_divider_marks_a_new_conversation(changed, recorder, project):
    other = Conversation(project, psutil.Process(recorder.pid()).environ(), "two")
    for prompt in ("a question", "another question"):
        with other.turn(prompt):
            pass
    changed.send("t")
    changed.wait_for("2 turns with no command")
    text = changed.text()
    assert text.index("2 turns with") < text.index("new conversation") < text.index("tidy up")
    assert "a question" not in text
    changed.send(ENTER)
    changed.wait_for("a question")
