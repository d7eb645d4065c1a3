"""The viewer in the installed command."""

import re

import pytest

from tests.e2e.app import ENTER, F2, IN_PANE, pasted
from tests.e2e.journeys import send_prompt, start_claude

NUMBERED = "".join(f"entry-{number:02}-text\n" for number in range(1, 61))


def test_a_range_reaches_the_model_as_just_those_lines(start, claude, project):
    (project / "my file.txt").write_text(NUMBERED)
    claude.prepare(["Seen."])
    app = start_claude(start, claude)
    app.move_to("my file.txt")
    app.send("p" + "j" * 9 + "vjj" + ENTER)
    app.wait_for_pane('@"my file.txt#L10-12"')
    send_prompt(app, "explain")
    app.wait_for_pane("Seen.")
    assert re.findall(r"entry-(\d+)-text", claude.turns()[-1]) == ["10", "11", "12"]


def test_the_wheel_scrolls_and_a_drag_selects(start_recording, recorder, project):
    (project / "notes.md").write_text(NUMBERED)
    app = start_recording()
    app.move_to("notes.md")
    app.send("p")
    app.wait_for("entry-01")
    app.wheel(20, 5, up=False, times=5)
    app.wait_until(lambda: "entry-16" in app.lines()[1], "line 16 at the top")
    app.drag(app.find("entry-24"), app.find("entry-20"))
    app.wait_for("5 lines selected")
    app.send(ENTER)
    recorder.expect(app, pasted(" @notes.md#L20-24 "))
    app.wait_for_status(IN_PANE)


def test_keys_reach_the_child_straight_after_opening_100_mb(start_recording, recorder, project):
    (project / "notes.md").write_bytes((b"x" * 99 + b"\n") * 1_000_000)
    app = start_recording()
    app.move_to("notes.md")
    app.send("p" + F2 + "typed")
    recorder.expect(app, b"typed")
    app.send(F2 + "pGvk" + ENTER)
    recorder.expect(app, b"typed" + pasted(" @notes.md#L999999-1000000 "))
    (project / "notes.md").unlink()


def test_no_color_keeps_the_signs_and_the_changed_words(start_recording, project):
    (project / "notes.md").write_text("first version\n")
    app = start_recording(env={"NO_COLOR": "1"})
    app.move_to("notes.md")
    app.send("d")
    app.wait_for("− first draft")
    app.wait_for("+ first version")
    output = app.output()
    assert re.search(rb"\x1b\[7mversion", output)
    assert not re.search(rb"\x1b\[([0-9]+;)*3[1-6][;m]", output)


@pytest.mark.parametrize(
    ("background", "line", "word"),
    [("0000/0000/0000", "0;28;0", "0;72;0"), ("ff/ff/ff", "227;255;227", "183;255;183")],
)
def test_changed_lines_are_tinted_with_the_hosts_colours(
    start_recording, project, background, line, word
):
    colours = {"11": background, "4;1": "ff/00/00", "4;2": "00/ff/00"}
    answers = {
        f"\x1b]{name};?\x1b\\": f"\x1b]{name};rgb:{rgb}\x1b\\" for name, rgb in colours.items()
    }
    (project / "notes.md").write_text("first version\n")
    app = start_recording(env={"COLORTERM": "truecolor"}, answers=answers)
    app.move_to("notes.md")
    assert b"\x1b]11;?" not in app.output()
    app.send("d")
    app.wait_until(lambda: f"4;48;2;{word}mversion".encode() in app.output(), "a tinted word")
    assert f"48;2;{line}mfirst".encode() in app.output()


@pytest.fixture
def app(start_recording):
    return start_recording("--hooks")


def test_a_mode_that_a_turn_changed_shows(app, conversation, project):
    (project / "notes.md").chmod(0o644)
    with conversation.turn("make it run"), conversation.bash():
        (project / "notes.md").chmod(0o755)
    app.move_to("notes.md")
    app.send("d")
    app.wait_for("against the ")
    app.wait_for("Mode 100644 → 100755")
