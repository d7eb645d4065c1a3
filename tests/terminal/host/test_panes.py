"""Two real children under one host terminal, which is a PTY read by a second emulator."""

import gc
import os
import subprocess
import sys

import pytest

from cltree.terminal.emulator import modes
from cltree.terminal.pane.child import Size
from cltree.terminal.pane.pane import ChildEnded
from tests.terminal.host.window import Window


@pytest.fixture
def window(tmp_path):
    window = Window(tmp_path)
    yield window
    window.close()


def test_pane_out_of_view_runs_and_is_answered_in_order(window):
    second = window.open("second\x1b[?u\x1b[6n")
    window.wait(lambda: window.text(second) == "second^[[?0u^[[1;7R")
    assert (window.text(), window.text(window.first)) == ("first", "first")


def test_keys_and_focus_follow_the_pane_on_show_and_a_paste_goes_to_its_own(window):
    second = window.open("second\x1b[?1004h\x1b[?2004h!")
    window.wait(lambda: window.text(second) == "second!")
    window.host.show(second)
    window.wait(lambda: window.text() == "second!^[[I")
    os.write(window.master, b"x")
    window.first.paste("y")
    window.wait(lambda: window.text() == "second!^[[Ix")
    window.wait(lambda: window.text(window.first) == "first^[[Oy")


def test_modes_title_and_status_belong_to_the_pane_on_show(window):
    def on_host():
        screen = window.outer.screen
        has_mode = modes.APPLICATION_CURSOR in screen.mode
        return has_mode, screen.page.keyboard_flags[-1], window.outer.reports.program_state

    second = window.open("\x1b[?1h\x1b[>5u\x1b]2;two\a\x1b]7501;state=working\a\x1b]9;hi\asecond")
    window.wait(lambda: b"\x1b]9;hi\a" in window.raw)
    assert on_host() == (False, 0, "")
    assert b"two" not in window.raw
    window.host.show(second)
    window.wait(lambda: window.text() == "second")
    assert (on_host(), window.outer.screen.title) == ((True, 5, "working"), "two")
    window.host.show(window.first)
    window.wait(lambda: window.text() == "first^[[O^[[I")
    assert on_host() == (False, 0, "")
    assert b"\x1b[23;0t" in window.raw.partition(b"two")[2]  # The title from before cltree.


def test_pane_takes_the_current_size_when_shown(window):
    second = window.open("", "read line; stty size; read line")
    window.host.arrange(Size(40, 6), visible_columns=40, has_keyboard=True)
    window.host.show(second)
    window.wait(lambda: window.text() == "")
    os.write(window.master, b"\r")
    window.wait(lambda: window.text(second) == "6 40")


@pytest.mark.parametrize(("state", "scrolls"), [(2, True), (0, False), (4, False)])
def test_host_scrolls_the_pane_only_if_it_reports_side_margins(window, state, scrolls):
    lines = "".join(f"\r\n{letter * 50}" for letter in "abcdefgh")
    second = window.open(lines, 'stty raw -echo; printf %s "$0"; head -c1 >/dev/null; echo; cat')
    window.host.show(second)
    window.wait(lambda: "hhh" in window.text())
    assert b"?69" not in window.raw
    window.outer.reports._mode_state = lambda *_: state
    os.write(window.master, b"\x1bP>|host 1\x1b\\")
    window.wait(lambda: b"\x1b[?69$p\x1b[c" in window.raw)
    os.write(window.master, b"x")
    window.wait(lambda: window.text() == "".join(letter * 50 for letter in "bcdefgh"))
    assert (b"\x1b[?69h" in window.raw) == scrolls


def test_end_of_a_child_names_its_pane_and_spares_the_other(window):
    second = window.open("", "echo bye; exit 3")
    window.wait(lambda: ChildEnded(second, 3) in window.events)
    assert second.transcript() == b"bye\n"
    os.write(window.master, b"x")
    window.wait(lambda: window.text() == "firstx")


@pytest.mark.parametrize("is_on_show", [False, True])
def test_ended_pane_gives_up_its_scrollback_and_pty_once_out_of_view(window, is_on_show):
    def lines_kept():
        return second.view(lambda view: (view.scroll(-100), view.lines_above_bottom)[1])

    gc.collect()  # Or files that earlier tests dropped would close in the middle of this one.
    open_files = len(os.listdir("/dev/fd"))
    second = window.open("", "seq 50; read line")
    window.wait(lambda: lines_kept() > 40)
    window.host.show(second if is_on_show else window.first)
    second.paste("\r")
    window.wait(lambda: ChildEnded(second, 0) in window.events)
    assert (lines_kept() > 40) == is_on_show
    window.host.show(window.first)
    assert lines_kept() == 0
    assert len(os.listdir("/dev/fd")) <= open_files
    assert b"50" in second.transcript()


def test_first_child_need_not_wait_for_the_emulator_to_load():
    code = "import sys, cltree.terminal.host.terminal; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "cltree.terminal.pane.child" in loaded
    assert not {"cltree.terminal.emulator", "pyte", "asyncio"} & set(loaded)
