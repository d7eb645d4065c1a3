"""The window's size, and how the pane and the tree share it."""

import pytest

from tests.e2e.app import F2
from tests.e2e.recorder import READY


@pytest.mark.parametrize(("percent", "pane_columns"), [("10", 180), ("30", 140), ("50", 100)])
def test_the_child_starts_at_the_panes_size(start_recording, recorder, percent, pane_columns):
    app = start_recording("--tree-width", percent, columns=200, rows=30)
    app.wait_for_row("1.txt")
    assert app.find(READY) == (0, 0)
    assert app.tree_column() == pane_columns
    assert recorder.sizes() == [(pane_columns, 29)]


def test_a_resize_reaches_the_child(start_recording, recorder):
    app = start_recording(columns=120, rows=30)
    app.resize(100, 20)
    app.wait_until(lambda: recorder.sizes()[-1] == (70, 19), recorder.sizes)
    app.wait_until(lambda: app.tree_column() == 70, "the tree to move")


def test_a_narrow_window_shows_the_focused_side(start, recorder):
    app = start("--command", recorder.command, columns=50, rows=12)
    app.wait_for(READY)
    app.wait_for_status("F2 tree")
    assert not app.find("1.txt")
    app.send(F2)
    app.wait_for("1.txt")
    assert not app.find(READY)
    app.send(F2)
    app.wait_for(READY)
    assert recorder.sizes() == [(50, 11)]


def test_a_tiny_window_is_survived(start_recording, recorder):
    app = start_recording()
    first_size = recorder.sizes()[0]
    app.resize(2, 1)
    app.wait_until(lambda: recorder.sizes()[-1] != first_size, recorder.sizes)
    app.resize(120, 30)
    app.wait_until(lambda: recorder.sizes()[-1] == first_size, recorder.sizes)
    recorder.print("\r\nstill here")
    app.wait_for_pane("still here")
    app.wait_for_row("1.txt")


def test_the_hosts_cursor_sits_on_the_childs(start_recording, recorder):
    app = start_recording()
    recorder.print("> 한글")
    app.wait_until(lambda: app.cursor() == (6, 1), lambda: f"the cursor, now at {app.cursor()}")
