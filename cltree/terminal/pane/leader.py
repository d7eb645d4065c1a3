"""A small process that leads the child's session, as a shell would.

The kernel ignores Ctrl+Z for a session's leader, so the child cannot be that. The leader also
outlives cltree, however it ends, to restore the terminal and hang up on the child's job. As in a
bare terminal, whatever left that job or ignores SIGHUP lives on.

It is a fresh interpreter, as a fork of the app would keep a copy of the app's memory.
"""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import time
from collections.abc import Callable, Collection

STOPPED = b"s"
GRACE_SECONDS = 3
_LEFTOVER_GRACE_SECONDS = 0.5
_RELAYED = (signal.SIGCONT, signal.SIGTSTP)
_AWAITED = {signal.SIGCHLD, signal.SIGHUP, signal.SIGTERM, signal.SIGALRM, *_RELAYED}


def fork_under_leader(channel: int, kept_fds: Collection[int], rescue: Callable[[], None]) -> None:
    """Returns only in the process that is to become the child."""
    import pickle

    signal.pthread_sigmask(signal.SIG_BLOCK, {*_AWAITED, signal.SIGTTOU})
    if child := os.fork():
        try:
            _close_all_but({0, channel, *kept_fds})
            os.chdir("/")
            for fd in (0, channel, *kept_fds):
                os.set_inheritable(fd, True)
            arguments = str(child), str(channel), pickle.dumps(rescue).hex()
            with contextlib.suppress(OSError):  # An upgrade may have removed the interpreter.
                os.execv(sys.executable, [sys.executable, "-P", "-m", __name__, *arguments])
            _lead(child, channel, rescue)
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


def _lead(child: int, channel: int, rescue: Callable[[], None]) -> None:
    for awaited in _AWAITED:  # macOS drops a blocked signal that has no handler.
        signal.signal(awaited, lambda *_: None)
    os.kill(os.getpid(), signal.SIGCHLD)  # So the child's may have been dropped by now.
    terminal = os.fstat(0)
    is_rescued = is_hung_up = False
    while True:
        number = signal.sigwait(_AWAITED)
        if number == signal.SIGCHLD:
            pid, status = os.waitpid(child, os.WNOHANG | os.WUNTRACED)
            if pid and not os.WIFSTOPPED(status):
                break
            if pid:
                with contextlib.suppress(OSError):
                    os.write(channel, STOPPED)
        elif number in _RELAYED:
            _signal_job(child, number)
        elif number == signal.SIGALRM:
            _kill_program(child, terminal)
        else:
            if number == signal.SIGHUP and not is_rescued:  # The PTY closed: cltree is gone.
                is_rescued = True
                rescue()
            if not is_hung_up:
                is_hung_up = True
                _signal_job(child, signal.SIGHUP, signal.SIGCONT)
                signal.alarm(GRACE_SECONDS)
    if not is_hung_up:
        _signal_job(child, signal.SIGHUP, signal.SIGCONT)
    _wait_for_job(child)
    os._exit(shell_status(status))


def _signal_job(job: int, *numbers: int) -> None:
    with contextlib.suppress(OSError):
        for number in numbers:
            os.killpg(job, number)


def _wait_for_job(job: int) -> None:
    """Under a wrapper script, the program's last words come after the child's end."""
    deadline = time.monotonic() + _LEFTOVER_GRACE_SECONDS
    with contextlib.suppress(OSError):
        while time.monotonic() < deadline:
            os.killpg(job, 0)
            time.sleep(0.01)


def _kill_program(child: int, terminal: os.stat_result) -> None:
    """The child, and the rest of its job that is still on the terminal, which ``nohup`` is not."""
    import psutil

    for pid in psutil.pids():
        with contextlib.suppress(OSError):
            if pid == child or (os.getpgid(pid) == child and _is_on(terminal, pid)):
                os.kill(pid, signal.SIGKILL)


def _is_on(terminal: os.stat_result, pid: int) -> bool:
    """Only Linux can tell. Elsewhere the process gets the benefit of the doubt."""
    for stream in range(3):
        with contextlib.suppress(OSError):
            if os.path.samestat(os.stat(f"/proc/{pid}/fd/{stream}"), terminal):
                return True
    return False


def _rescue_as_told() -> None:
    import pickle

    pickle.loads(bytes.fromhex(sys.argv[3]))()


if __name__ == "__main__":
    _lead(int(sys.argv[1]), int(sys.argv[2]), _rescue_as_told)
