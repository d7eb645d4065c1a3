"""The window's size, and how the pane and the tree share it."""

import re
import shlex
import sys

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


BUSY_PROGRAM = """
import os, signal, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGWINCH])
drawn = looks = 0
while True:
    if drawn != (columns := os.get_terminal_size().columns):
        print("\\x1b[?1049h\\x1b[2J\\x1b[H" + "=" * (drawn := columns))
    print("\\x1b[5H" + "looked" * bool(looks), flush=True)
    signal.sigwait([signal.SIGWINCH])
    looks += 1
    time.sleep(0.1)
"""


def test_a_width_lasts_until_a_busy_child_has_seen_it(start, tmp_path):
    """Like Claude Code, this one redraws only for a size that is not the one that it drew."""
    (program := tmp_path / "busy.py").write_text(BUSY_PROGRAM)
    app = start("--command", shlex.join([sys.executable, str(program)]), columns=200)
    app.wait_for("=" * 140)
    app.focus_tree()
    app.send(">\x1b[B<")
    app.wait_until(lambda: re.search("={140}.*looked", app.pane(), re.S), "the whole width")
