"""The search of names and the search of contents, in the installed command."""

import re

import pytest

from tests.e2e.app import ENTER, IN_PANE, pasted
from tests.e2e.journeys import send_prompt, start_claude

TAB, PICK, REGEX, GLOB = "\t", "\x14", "\x12", "\x07"
CTRL = 16
NUMBERED = "".join(f"entry-{number:03}-text\n" for number in range(1, 401))


@pytest.fixture
def app(start_recording, project):
    (project / "src/app.py").write_text(NUMBERED)
    app = start_recording()
    app.focus_tree()
    return app


def test_picked_hits_go_in_one_paste_even_when_typed_ahead(app, recorder):
    app.send(f"F{GLOB}*.py{GLOB}{REGEX}y-(007|338)")
    app.wait_for("2 hits")
    app.wait_for("entry-008-text")
    app.send(PICK + PICK + ENTER)
    recorder.expect(app, pasted(" @src/app.py#L7 @src/app.py#L338 "))
    app.wait_for_status(IN_PANE)


def test_tab_opens_a_hit_and_inserts_nothing(app, recorder):
    app.send("Fentry-338")
    app.wait_for("1 hit")
    app.send(TAB)
    app.wait_for_status("Preview")
    app.send("v" + ENTER)
    recorder.expect(app, pasted(" @src/app.py#L338 "))


def test_escape_codes_in_a_hit_stay_text_and_a_bad_pattern_gets_a_message(app, project):
    (project / "notes.md").write_text("odd\x1b]0;title\a\n")
    app.send("Fodd")
    app.wait_for_row(r"odd\x1b]0;")
    assert b"\x1b]0;title" not in app.output()
    app.send(REGEX + "(")
    app.wait_for_status("Bad pattern")


@pytest.mark.parametrize(
    "query",
    [
        "src/app.py:338",
        "app.py:338:7",
        "src/app.py#L338",
        '  File "{}/src/app.py", line 338, in main',
    ],
)
def test_a_place_opens_at_its_line(app, recorder, project, query):
    app.send("/" + query.format(project) + ENTER + "v" + ENTER)
    recorder.expect(app, pasted(" @src/app.py#L338 "))


def test_tab_goes_to_a_new_file_in_a_dot_folder(app, recorder, project):
    (project / ".github").mkdir()
    (project / ".github/new.yaml").touch()
    app.send("/new.yaml")
    app.wait_for("1 found")
    app.send(TAB)
    app.wait_for_row("notes.md")
    app.send(ENTER)
    recorder.expect(app, pasted(" @.github/new.yaml "))


def test_from_a_path_in_claudes_reply_to_two_hits_that_the_model_gets(start, claude, project):
    (project / "src/app.py").write_text(NUMBERED.replace("338-text", "338-text settle_up()"))
    (project / "src/a.py").write_text(NUMBERED.replace("012-text", "012-text def settle_up():"))
    claude.prepare(["It fails at src/app.py:338, I think.", "Seen."])
    app = start_claude(start, claude)
    send_prompt(app, "where")
    app.wait_for_pane("I think.")
    app.click(*app.find("src/app.py:338"), button=CTRL)
    app.wait_for("line 338 of 400")
    app.send("q")
    app.focus_tree()
    app.send("o")
    app.wait_for_pane("1src/app.py")
    app.send("1")
    app.wait_for("line 338 of 400")
    app.wait_for("settle_up()")

    app.send("qFsettle_up" + PICK + PICK + ENTER)
    app.wait_for_pane("@src/a.py#L12 @src/app.py#L338")
    send_prompt(app, "compare")
    app.wait_for_pane("Seen.")
    assert sorted(re.findall(r"entry-(\d+)-text", claude.turns()[-1])) == ["012", "338"]
