"""Runs one command, and ends all that it started once it exits or the lifeline closes.

It is a process of its own, so that this also holds when cltree is killed. It imports nothing of
cltree's. Arguments: the lifeline, the pipe for a failure to start, the log's limit, the command.
With a limit above 0, standard output is the log.
"""

import os
import select
import signal
import sys
import time
from contextlib import suppress

_GRACE_SECONDS = 2
_CHUNK_BYTES = 1 << 16
_PR_SET_CHILD_SUBREAPER = 36


def main(lifeline: int, failure: int, limit: int, command: list[str]) -> int:
    if sys.platform == "linux":  # Orphans, even daemons, become children of this process.
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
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
        _end_all(is_leader=bool(limit))
    while select.select([output], [], [], 0)[0]:
        _keep(os.read(output, _CHUNK_BYTES), limit)
    return status if status >= 0 else 128 - status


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


def _end_all(*, is_leader: bool) -> None:
    asked: set[int] = set()
    deadline = time.monotonic() + _GRACE_SECONDS
    if is_leader:  # Where orphans cannot be adopted, this reaches most of them.
        os.killpg(0, signal.SIGTERM)
    while _reap()[1] and time.monotonic() < deadline + _GRACE_SECONDS:
        is_late = time.monotonic() > deadline
        for process in _descendants() - (set() if is_late else asked):
            asked.add(process)
            with suppress(OSError):
                os.kill(process, signal.SIGKILL if is_late else signal.SIGTERM)
        time.sleep(0.02)


def _descendants() -> set[int]:
    parents = {}
    if sys.platform == "linux":
        for name in filter(str.isdecimal, os.listdir("/proc")):
            with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as file:
                parents[int(name)] = int(file.read().rpartition(b")")[2].split()[1])
    else:
        with os.popen("/bin/ps -A -o pid= -o ppid=") as listing:
            parents = {int(line.split()[0]): int(line.split()[1]) for line in listing}
    found = {os.getpid()}
    while more := {child for child, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {os.getpid()}


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:]))
