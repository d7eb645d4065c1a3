"""One run's log, its audit log of git commands, and its progress on standard error."""

from __future__ import annotations

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from cltree.core.git import hide_credentials
from cltree.core.secrets import mask_tokens
from cltree.core.task import Task
from cltree.core.wording import printable, tell
from cltree.hub.result import now
from cltree.hub.stored import as_json

RUNS_KEPT = 20
_OUTPUT_LIMIT_BYTES = 4000
_QUIET_SECONDS = 1


def masked(text: str) -> str:
    return mask_tokens(hide_credentials(text))


class Journal:
    """Until it is opened it writes no file. A log that cannot be written never stops a sync."""

    def __init__(self) -> None:
        self.folder: Path | None = None
        self.warnings: list[str] = []
        self._step = ""

    def open(self, logs: Path) -> None:
        with suppress(OSError):
            folder = logs / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}-{os.getpid()}"
            folder.mkdir(parents=True)
            self.folder = folder
            for old in sorted(logs.iterdir())[:-RUNS_KEPT]:
                shutil.rmtree(old)

    def step(self, doing: str) -> None:
        self._step = masked(doing)
        self.note(doing)

    def warn(self, warning: str) -> None:
        self.warnings.append(masked(warning))
        self.note(f"warning: {warning}")
        tell(f"warning: {masked(warning)}")

    def note(self, text: str) -> None:
        self._append("run.log", f"{now()} {printable(masked(text))}")

    def audit(
        self, command: list[str], attempt: int, status: int | None, stdout: bytes, stderr: bytes
    ) -> None:
        entry = {
            "time": now(),
            "command": ["git", *map(masked, command)],
            "attempt": attempt,
            "exit_status": status,
            "stdout": _excerpt(stdout),
            "stderr": _excerpt(stderr),
        }
        self._append("audit.jsonl", as_json(entry))

    @contextmanager
    def showing_progress(self) -> Iterator[None]:
        """Once a run has taken a second, name each step, and repeat a long one."""
        ended = threading.Event()

        def show() -> None:
            shown, seconds = "", 0
            while not ended.wait(_QUIET_SECONDS):
                seconds += _QUIET_SECONDS
                if self._step != shown or seconds % 10 == 0:
                    shown = self._step
                    tell(f"{shown} ({seconds} s)")

        task = Task(show)
        try:
            yield
        finally:
            ended.set()
            task.join()

    def _append(self, name: str, line: str) -> None:
        if self.folder:
            with suppress(OSError), open(self.folder / name, "ab") as file:
                file.write(os.fsencode(line) + b"\n")


def _excerpt(output: bytes) -> str:
    if len(output) > _OUTPUT_LIMIT_BYTES:  # Whole words only: half a URL would not be hidden.
        words = output[:_OUTPUT_LIMIT_BYTES].replace(b"\0", b"\n")
        output = words[: max(words.rfind(b"\n"), words.rfind(b" "), 0)] + b" [...]"
    return masked(output.decode(errors="replace"))
