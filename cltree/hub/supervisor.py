"""Runs one command, and ends all that it started once it exits or the lifeline closes.

It is a process of its own, so that this also holds when cltree is killed. It imports nothing of
cltree's. Arguments: the folder that holds psutil, the lifeline, the pipe for a failure to start,
the log's limit, the command. With a limit above 0, standard output is the log.
"""

import os
import select
import signal
import sys
import time
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from psutil import Process

_GRACE_SECONDS = 2
_CHUNK_BYTES = 1 << 16
_PR_SET_CHILD_SUBREAPER = 36


def main(lifeline: int, failure: int, limit: int, command: list[str]) -> int:
    adopts = _adopt_orphans()
    (woken, waking), (output, writing) = os.pipe(), os.pipe()
    os.set_blocking(waking, False)
    signal.set_wakeup_fd(waking)
    for number in (signal.SIGCHLD, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    actions = [(os.POSIX_SPAWN_DUP2, writing, stream) for stream in (1, 2) if limit]
    for descriptor in (lifeline, failure):
        os.set_inheritable(descriptor, False)
    try:
        restored = (signal.SIGPIPE, signal.SIGXFSZ)
        child = os.posix_spawnp(
            command[0], command, os.environ, file_actions=actions, setsigdef=restored
        )
    except (OSError, ValueError) as error:
        os.write(failure, str(getattr(error, "strerror", error)).encode())
        return 127
    status = None
    try:
        while status is None:
            ready = select.select([lifeline, woken, output], [], [])[0]
            if lifeline in ready:
                return 128 + signal.SIGTERM
            if output in ready:
                _keep(os.read(output, _CHUNK_BYTES), limit)
            if woken in ready:
                os.read(woken, _CHUNK_BYTES)
                status = _reap()[0].get(child)
    finally:
        _end_all(adopts=adopts)
    while select.select([output], [], [], 0)[0]:
        _keep(os.read(output, _CHUNK_BYTES), limit)
    return status if status >= 0 else 128 - status


def _adopt_orphans() -> bool:
    """Whether orphans, even daemons, become children of this process from now on."""
    import ctypes

    prctl = getattr(ctypes.CDLL(None), "prctl", None)
    return prctl is not None and prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0


def _keep(chunk: bytes, limit: int) -> None:
    """A full log loses its older half: the end of the output says why a command failed."""
    with suppress(OSError):  # A full disk must not change the command's result.
        if (size := os.lseek(1, 0, os.SEEK_END)) + len(chunk) > limit:
            end = os.pwrite(1, b"[earlier output was dropped]\n", 0)
            for start in range(size // 2, size, _CHUNK_BYTES):
                end += os.pwrite(1, os.pread(1, _CHUNK_BYTES, start), end)
            os.ftruncate(1, end)
            os.lseek(1, end, os.SEEK_SET)
        os.write(1, chunk)


def _reap() -> tuple[dict[int, int], bool]:
    """The statuses of the children that have ended, and whether any is left."""
    ended: dict[int, int] = {}
    with suppress(ChildProcessError):
        while (found := os.waitpid(-1, os.WNOHANG))[0]:
            ended[found[0]] = os.waitstatus_to_exitcode(found[1])
        return ended, True
    return ended, False


def _end_all(*, adopts: bool) -> None:
    if adopts and not _reap()[1]:
        return  # Nothing is left, and psutil is slow to import.
    import psutil

    asked: set[psutil.Process] = set()
    deadline = time.monotonic() + _GRACE_SECONDS
    while time.monotonic() < deadline + _GRACE_SECONDS:
        has_children = _reap()[1]
        left = _still_running(asked, adopts=adopts)
        if not (left or has_children):
            return
        is_late = time.monotonic() > deadline
        for process in left if is_late else left - asked:
            with suppress(psutil.Error):
                process.send_signal(signal.SIGKILL if is_late else signal.SIGTERM)
        asked |= left
        time.sleep(0.02)


def _still_running(known: "set[Process]", *, adopts: bool) -> "set[Process]":
    """Where orphans cannot be adopted, they are known from before or by their session."""
    import psutil

    me = psutil.Process()
    found = {*known, *me.children(recursive=True)}
    for pid in () if adopts else psutil.pids():
        with suppress(OSError, psutil.Error):
            if pid != me.pid and os.getsid(pid) == me.pid:
                orphan = psutil.Process(pid)
                found |= {orphan, *orphan.children(recursive=True)}
    running = set()
    for process in found:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                running.add(process)
    return running


if __name__ == "__main__":
    sys.path.append(sys.argv[1])
    os._exit(main(int(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]), sys.argv[5:]))
