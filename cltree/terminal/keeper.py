"""A small process that leads the child's session, as a shell would.

The kernel ignores Ctrl+Z for a session's leader, so the child cannot be that. The keeper also
outlives cltree, however it ends, to restore the terminal and end what the child started.
"""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from psutil import Process

STOPPED = b"s"
GRACE_SECONDS = 3
_LEFTOVER_GRACE_SECONDS = 0.5
_RELAYED = (signal.SIGCONT, signal.SIGTSTP)
_AWAITED = {signal.SIGCHLD, signal.SIGHUP, signal.SIGTERM, signal.SIGALRM, *_RELAYED}


def fork_under_keeper(channel: int, kept_fds: Collection[int], rescue: Callable[[], None]) -> None:
    """Returns only in the process that is to become the child."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {*_AWAITED, signal.SIGTTOU})
    if child := os.fork():
        try:
            _close_all_but({0, channel, *kept_fds})
            _keep(child, channel, rescue)
        finally:
            os._exit(1)
    os.setpgid(0, 0)
    os.tcsetpgrp(0, os.getpid())
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec keeps that.
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def shell_status(wait_status: int) -> int:
    code = os.waitstatus_to_exitcode(wait_status)
    return code if code >= 0 else 128 - code


def _close_all_but(kept: set[int]) -> None:
    for name in os.listdir("/dev/fd"):
        if int(name) not in kept:
            with contextlib.suppress(OSError):
                os.close(int(name))


def _keep(child: int, channel: int, rescue: Callable[[], None]) -> NoReturn:
    for awaited in _AWAITED:  # macOS drops a blocked signal that has no handler.
        signal.signal(awaited, lambda *_: None)
    os.chdir("/")
    doomed: set[Process] = set()
    is_rescued = False
    while True:
        number = signal.sigwait(_AWAITED)
        if number == signal.SIGCHLD:
            pid, status = os.waitpid(child, os.WNOHANG | os.WUNTRACED)
            if pid and not os.WIFSTOPPED(status):
                break
            if pid:
                with contextlib.suppress(OSError):
                    os.write(channel, STOPPED)
        elif number in _RELAYED or number == signal.SIGALRM:
            with contextlib.suppress(OSError):
                os.killpg(child, number if number in _RELAYED else signal.SIGKILL)
        else:
            if number == signal.SIGHUP and not is_rescued:  # The PTY closed: cltree is gone.
                is_rescued = True
                rescue()
            if not doomed:
                doomed = _family()
                _send(doomed, signal.SIGHUP, signal.SIGCONT)
                signal.alarm(GRACE_SECONDS)
    _end(doomed | _family())
    os._exit(shell_status(status))


def _family() -> set[Process]:
    """Every descendant, and every orphan that has the keeper's session id."""
    import psutil

    keeper = psutil.Process()
    family = set(keeper.children(recursive=True))
    for pid in psutil.pids():
        with contextlib.suppress(OSError, psutil.Error):
            if pid != keeper.pid and os.getsid(pid) == keeper.pid:
                family.add(psutil.Process(pid))
    return family


def _send(processes: Collection[Process], *numbers: int) -> None:
    import psutil

    for process in processes:
        with contextlib.suppress(psutil.Error):
            for number in numbers:
                process.send_signal(number)


def _is_alive(process: Process) -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _end(processes: Collection[Process]) -> None:
    for number in (signal.SIGHUP, signal.SIGKILL):
        _send(processes, number, signal.SIGCONT)
        deadline = time.monotonic() + _LEFTOVER_GRACE_SECONDS
        while (processes := [*filter(_is_alive, processes)]) and time.monotonic() < deadline:
            time.sleep(0.01)
