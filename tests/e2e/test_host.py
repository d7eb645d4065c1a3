"""The harness notices what the other tests rely on it to notice."""

import sys

import pytest


def test_a_terminal_left_in_disorder_is_noticed(start):
    script = r"stty -echo; printf '\033[?1000;2004h\033[?2004l\033[?25l\033[>1u\033[>4;2m'; exit 4"
    app = start("-c", script, program="sh")
    assert app.wait_for_exit() == 4
    faults = ["mode 25", "mode 1000", "kitty keyboard flags", "modifyOtherKeys", "termios"]
    assert app.unrestored() == faults


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
def test_an_orphan_is_noticed(start):
    app = start("-c", "sleep 600 &", program="sh")
    assert app.wait_for_exit() == 0
    assert len(app.processes()) == 1
