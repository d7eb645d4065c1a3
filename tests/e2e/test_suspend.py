import os
import signal

import pytest

from tests.e2e.app import IN_PANE


@pytest.fixture
def stopped(start):
    app = start("--command", "sh -c 'echo ready; exec cat'")
    app.wait_for_pane("ready")
    app.wait_for_status(IN_PANE)
    app.send("\x1a")
    app.wait_for_stop()
    return app


def test_ctrl_z_stops_both_and_fg_brings_both_back(stopped):
    assert stopped.unrestored() == []
    stopped.foreground()
    stopped.wait_for_status(IN_PANE)
    stopped.wait_for_row("notes.md")
    stopped.send("awake\r")
    stopped.wait_until(lambda: stopped.pane().count("awake") == 2, "cat's copy")


def test_a_stopped_job_can_be_killed(stopped):
    for number in (signal.SIGTERM, signal.SIGCONT):
        os.killpg(stopped.pid(), number)
    assert stopped.wait_for_exit() == 128 + signal.SIGTERM
    stopped.wait_until(lambda: not stopped.processes(), "every process to end")
    assert stopped.unrestored() == []


def test_a_terminal_that_was_given_back_is_not_restored_again(stopped):
    os.kill(stopped.pid(), signal.SIGKILL)
    stopped.wait_until(lambda: not stopped.processes(), "every process to end")
    assert stopped.output().count(b"\x1b[?1049l") == 1
