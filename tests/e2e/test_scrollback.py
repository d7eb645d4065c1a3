"""Selecting, copying, reading and searching what the child printed."""

import pytest

from tests.e2e.app import ENTER, ESCAPE, IN_PANE
from tests.e2e.recorder import MOUSE, READY


def numbered(first, end):
    return "".join(f"line {number:03}\r\n" for number in range(first, end))


def expect_copy(app, text):
    app.wait_until(lambda: app.copied()[-1:] == [text], lambda: f"{text!r} in {app.copied()}")


def open_scrollback(app):
    app.focus_tree()
    app.send("[")
    app.wait_for_status("Scrollback")


def print_unseen(app, recorder, text):
    """Returns once the text has been read, as the reply to a query behind it shows."""
    expected = recorder.received() + b"\x1b[0n"
    recorder.print(f"{text}\x1b[5n")
    recorder.expect(app, expected)


@pytest.fixture
def app(start_recording, recorder):
    app = start_recording()
    recorder.print(numbered(0, 100))
    app.wait_for_pane("line 099")
    return app


def test_drags_and_clicks_copy_with_wrapped_lines_joined(start_recording, recorder):
    app = start_recording()
    word = "src/" + "한글" * 30 + ".py"
    recorder.print(f"see ({word}) now\r\nnext line")
    _, last = app.wait_for("next line")
    app.drag((4, 1), (3, last))
    expect_copy(app, f"({word}) now\nnext")
    app.click(2, 2, times=2)
    expect_copy(app, word)
    app.click(1, 1, times=3)
    expect_copy(app, f"see ({word}) now")
    app.drag((5, last), (app.columns - 3, last))
    expect_copy(app, "line")
    assert recorder.received() == b""


def test_shift_selects_in_a_child_that_has_the_mouse(start_recording, recorder):
    app = start_recording()
    print_unseen(app, recorder, MOUSE)
    app.drag((0, 0), (20, 0), button=4)
    expect_copy(app, READY)
    assert recorder.received() == b"\x1b[0n"


def test_search_goes_through_the_matches(app):
    open_scrollback(app)
    app.send(f"/LINE 0{ESCAPE}/5{ENTER}" + "n" * 15)
    app.wait_for_pane("line 045")
    app.send(f"/line 00{ENTER}")
    app.wait_for_pane("line 009")
    app.send("n" * 10)
    app.wait_for_status("No more matches")
    app.send("q")
    app.wait_for_pane("line 099")
    app.wait_for_status(IN_PANE)


def test_a_cancelled_search_goes_back(app):
    open_scrollback(app)
    app.send("/line 003")
    app.wait_for_pane("line 003")
    app.send(ESCAPE)
    app.wait_for_pane("line 099")


def test_a_match_can_be_selected(app):
    open_scrollback(app)
    app.send("g")
    app.wait_for_pane(READY)
    app.drag((0, 1), (7, 2))
    expect_copy(app, "line 000\nline 001")


def test_output_does_not_move_a_reader(app, recorder):
    app.wheel(5, 5, up=True, times=2)
    app.wait_for_status("↑ 6 lines")
    before = app.pane()
    recorder.print(numbered(100, 900))
    app.wait_for_status("↑ 806 lines")
    assert app.pane() == before
    app.send("a")
    app.wait_for_pane("line 899")


def test_a_modifier_or_a_release_does_not_move_a_reader(app, recorder):
    app.wheel(5, 5, up=True)
    keys = "\x1b[57441;2u\x1b[97;1:3u"
    app.send(keys)
    recorder.expect(app, keys.encode())
    app.wheel(5, 5, up=True)
    app.wait_for_status("↑ 6 lines")


def test_scrollback_still_holds_the_view_after_a_resize(app, recorder):
    open_scrollback(app)
    app.resize(110, 30)
    app.wait_until(lambda: len(recorder.sizes()) > 1, "the resize")
    recorder.print(numbered(100, 150))
    app.wait_for_status("↑ 50 lines")
    app.wait_for_pane("line 099")


def test_clearing_scrollback_brings_a_reader_back(app, recorder):
    app.wheel(5, 5, up=True)
    app.wait_for_status("↑ 3 lines")
    recorder.print("\x1b[3J")
    app.wait_until(lambda: "↑" not in app.status(), "the count to go")
    recorder.print(numbered(100, 150))
    app.wait_for_pane("line 149")


def test_a_narrow_window_shows_the_scrollback(app):
    app.resize(50, 30)
    app.send("\x1bOQ[g")
    app.wait_for(READY)
