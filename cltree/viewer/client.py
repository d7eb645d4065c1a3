"""The app's side of the viewer's process. Jobs run in order, on a thread that only waits."""

from __future__ import annotations

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from cltree.core.errors import CltreeError


class Client:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._process: subprocess.Popen[bytes] | None = None
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        threading.Thread(target=self._work, name="viewer", daemon=True).start()

    def submit(self, job: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        self._jobs.put((job, future))
        return future

    def call(self, method: str, *arguments: object) -> Any:
        """Call a method of the worker's `Reader`. Only a job may."""
        try:
            process = self._process = self._process or self._start()
            assert process.stdin and process.stdout
            pickle.dump((method, arguments), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._end_process()
            raise CltreeError("The viewer's process has ended; open the file again") from None
        if isinstance(answer, CltreeError):
            raise answer
        return answer

    def stop(self) -> None:
        self._jobs.put(None)
        if process := self._process:
            process.kill()

    def _start(self) -> subprocess.Popen[bytes]:
        # -P keeps the project's own modules off the path.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "cltree.viewer.worker", self._root.absolute()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )

    def _end_process(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def _work(self) -> None:
        while item := self._jobs.get():
            job, future = item
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)
        self._end_process()
