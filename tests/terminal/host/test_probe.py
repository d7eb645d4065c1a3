import os

import pytest

from cltree.terminal.host.keys import Key
from tests.terminal.host.window import Window
from tests.terminal.outputs import KITTY, XTERM

TEXT = "⚠\ufe0fWarning किताब\x1b[20G|"


@pytest.fixture
def open_window(tmp_path):
    windows = []
    yield lambda **options: windows.append(Window(tmp_path, **options)) or windows[-1]
    for window in windows:
        window.close()


@pytest.mark.parametrize(("widths", "first", "blanks"), [(KITTY, 2, 6), (XTERM, 1, 5)])
def test_the_very_first_output_is_as_in_the_bare_terminal(open_window, widths, first, blanks):
    shown = f"⚠\ufe0fWarning किताब{' ' * blanks}|"
    window = open_window(widths=widths, output=TEXT, shown=shown)
    assert window.outer.screen.rows[0].cells[first] == "W"
    later = window.open(TEXT)
    window.wait(lambda: window.text(later) == shown)


def test_the_answers_are_not_keys_but_shift_f3_is(open_window):
    window = open_window()
    os.write(window.master, b"\x1b[1;2R")
    window.wait(lambda: window.text() == "first^[[1;2R")
    assert not [event for event in window.events if isinstance(event, Key)]


def test_a_host_that_never_answers_gets_unicodes_widths(open_window):
    window = open_window(is_mute=True, output=TEXT, shown="⚠\ufe0fWarning किताब    |")
    assert window.first.frame().rows[0].cells[:3] == ["⚠\ufe0f", "", "W"]
