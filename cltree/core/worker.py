"""The one way to work in another process.

    status = await run_in_worker(function, root)  # Cancelling ends it.

    worker = Worker("viewer")
    frame = worker.call(function, path)  # After a crash, the next call restarts the process.
    worker.stop()

A function is one at module level, or its "module:name", which spares the caller its imports.
Arguments and results are pickled. Any failure arrives as a CltreeError. A worker imports none of
the project's modules, cannot reach the terminal, ends with its parent and takes its git with it.

Hooks import this for ``run_detached``, so the slow imports are in the functions.
"""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from cltree.core.errors import CltreeError
from cltree.core.git import end_running_git
from cltree.core.state import log

if TYPE_CHECKING:
    from concurrent.futures import Future
    from multiprocessing.connection import Connection

Function = Callable[..., Any] | str
_WATCH_SECONDS = 0.5
_ENDING_SECONDS = 0.5
_STALL_SECONDS = 5


class WorkerEndedError(CltreeError):
    """The process crashed, was stopped or could not start."""


class Worker:
    """Its process starts with the first call. Calls come from one thread, ``stop`` from any."""

    def __init__(self, name: str, *, niceness: int = 0) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._name, self._niceness = name, niceness
        self._jobs = ThreadPoolExecutor(1, name)
        self._lock = threading.Lock()
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._is_stopped = False

    @property
    def pid(self) -> int | None:
        return self._running[0].pid if self._running else None

    def submit(self, job: Callable[..., Any], *arguments: object) -> Future[Any]:
        """Run jobs in order on a thread of this process, where they can wait for ``call``."""
        return self._jobs.submit(job, *arguments)

    def call(self, function: Function, *arguments: object) -> Any:
        try:
            connection = self._send(function, arguments, is_connected=False)
            connection.poll(None)
            answer = connection.recv()
        except (OSError, EOFError):
            self._end_process()
            raise WorkerEndedError(f"the {self._name}'s process has ended") from None
        if isinstance(answer, CltreeError):
            raise answer
        return answer

    def connect(self, function: Function, *arguments: object) -> Connection:
        """Run ``function(connection, *arguments)``, and return the other end. Raises OSError."""
        return self._send(function, arguments, is_connected=True)

    def stop(self) -> None:
        """For good: the call under way fails, and so does any later one."""
        self._is_stopped = True
        self._end_process()

    def _send(self, function: Function, arguments: object, *, is_connected: bool) -> Connection:
        with self._lock:
            if self._is_stopped:
                raise ConnectionAbortedError
            _, connection = self._running = self._running or self._start()
        connection.send((function, arguments, is_connected))
        return connection

    def _start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        import socket
        import struct
        from multiprocessing.connection import Connection

        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
            for timeout in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):  # In the middle of a message.
                ours.setsockopt(socket.SOL_SOCKET, timeout, struct.pack("ll", _STALL_SECONDS, 0))
            numbers = map(str, (theirs.fileno(), os.getpid(), self._niceness))
            # -P and the neutral folder keep the project's own modules from being imported.
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, self._name, *numbers],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                cwd="/",
                start_new_session=True,
            )
            return process, Connection(ours.detach())

    def _end_process(self) -> None:
        """The connection closes with its last reference, as another thread may be reading it."""
        with self._lock:
            running, self._running = self._running, None
        if running:
            process = running[0]
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_ENDING_SECONDS)
            process.kill()
            process.wait()


async def run_in_worker(function: Function, *arguments: object) -> Any:
    """One call, in a process of its own."""
    import asyncio

    worker = Worker("worker")
    try:
        return await asyncio.wrap_future(worker.submit(worker.call, function, *arguments))
    finally:
        worker.stop()


def run_detached(
    urgent: Callable[[], None],
    later: Callable[[], None],
    *,
    find_owner: Callable[[], int],
    wait_until: float,
    timeout: float,
    is_brief: bool = False,
) -> None:
    """Run both in a fork, which needs no start-up and outlives this process, but not its owner.

    The owner is looked up while the fork works; for a brief job, only if that lasts. Returns when
    the first function is done or the monotonic time has come, and raises CltreeError if it has
    failed by then.
    """
    (waiting, done), (asking, telling) = os.pipe(), os.pipe()
    if os.fork():
        os.close(done)
        with open(waiting, "rb", 0) as pipe, open(asking, "rb"), open(telling, "wb", 0) as fork:
            if not (is_brief and select.select([pipe], [], [], _WATCH_SECONDS)[0]):
                fork.write(b"%d" % find_owner())
            is_over = select.select([pipe], [], [], max(0, wait_until - time.monotonic()))[0]
            if is_over and (failure := pipe.read(select.PIPE_BUF)):
                raise CltreeError(os.fsdecode(failure))
        return
    try:
        os.close(waiting)
        os.close(telling)
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):  # Claude waits until a hook's output is closed.
            os.dup2(nowhere, stream)
        deadline = time.monotonic() + timeout
        owner = cache(lambda: int(os.read(asking, 32) or os.getpid()))  # Or the asker was killed.
        _live_while(lambda: time.monotonic() < deadline and is_alive(owner()))
        try:
            urgent()
        except Exception as error:
            with suppress(OSError):
                os.write(done, os.fsencode(str(error))[: select.PIPE_BUF])
            raise
        os.close(done)
        later()
    except Exception as error:
        log(f"turns: {_logged_cause(error)}")
    finally:
        os._exit(0)


def is_alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _logged_cause(error: Exception) -> str:
    """What the user can be told. A fault in cltree also leaves its traceback in the log."""
    if isinstance(error, CltreeError | OSError):
        return str(error)
    import traceback

    log(traceback.format_exc())
    return f"{type(error).__name__}: {error}"


def _end(*_: object) -> None:
    end_running_git()
    os._exit(1)  # Freeing a million entries one by one would only keep the user waiting.


def _live_while(is_wanted: Callable[[], bool]) -> None:
    """All that a worker writes must be safe to leave at any point."""

    def check(*_: object) -> None:
        if not is_wanted():
            _end()
        signal.setitimer(signal.ITIMER_REAL, _WATCH_SECONDS)

    signal.signal(signal.SIGTERM, _end)
    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, _WATCH_SECONDS)


def _serve(descriptor: int, parent: int, niceness: int) -> None:
    from multiprocessing.connection import Connection
    from pkgutil import resolve_name

    _live_while(lambda: os.getppid() == parent)
    with suppress(OSError):
        os.nice(niceness)
    connection = Connection(descriptor)
    while True:
        function, arguments, is_connected = connection.recv()
        try:
            function = resolve_name(function) if isinstance(function, str) else function
            answer = function(connection, *arguments) if is_connected else function(*arguments)
        except Exception as error:
            if is_connected and isinstance(error, EOFError):
                return
            answer = CltreeError(_logged_cause(error))
        connection.send(answer)
        if is_connected:
            return


if __name__ == "__main__":
    try:
        _serve(*map(int, sys.argv[2:]))
    finally:
        _end()
