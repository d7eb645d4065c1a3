"""Measures how wide the host draws text: it prints hidden samples, and asks where each ends.

Nothing waits in line behind these queries, so a host that never answers holds up no other.
"""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable

from cltree.terminal.emulator.widths import SAMPLES, Widths
from cltree.terminal.pane.child import Size

# On the second row, since a report from the first looks like F3 with a modifier.
_ROW, _START = "\x1b[2H", "x"
_QUERY = "".join(f"{_ROW}\x1b[2K{_START}{sample}\x1b[6n" for sample in SAMPLES.values())
_ANSWER = re.compile(r"\x1b\[2;(\d{1,4})R")
_LEAST_COLUMNS = 10
_PATIENCE_SECONDS = 0.25
_LATEST_ANSWER_SECONDS = 1.0


class WidthProbe:
    def __init__(self, loop: asyncio.AbstractEventLoop, tell: Callable[[], object]) -> None:
        self._loop, self._tell = loop, tell
        self._answers: list[int] = []
        self._asked_at: float | None = None
        self.widths = Widths()
        self.is_measured = False
        self.is_settled = False
        """Whether the host has answered, or is no longer waited for."""

    @property
    def seconds_left(self) -> float:
        """For how long answers may still be on their way."""
        if self._asked_at is None or self.is_measured:
            return 0
        return max(self._asked_at + _LATEST_ANSWER_SECONDS - self._loop.time(), 0)

    def ask(self, size: Size) -> str:
        """What to send to a blank screen, the first time."""
        if self._asked_at is not None or self.is_settled:
            return ""
        if size.rows < 2 or size.columns < _LEAST_COLUMNS:
            self._settle()
            return ""
        self._asked_at = self._loop.time()
        self._loop.call_later(_PATIENCE_SECONDS, self._settle)
        return f"\x1b[8m{_QUERY}\x1b[0m\x1b[2K\x1b[H"

    def take_answer(self, text: str) -> None:
        if self.is_measured or not (match := _ANSWER.fullmatch(text)):
            return
        self._answers.append(max(int(match[1]) - 1 - len(_START), 0))
        if len(self._answers) == len(SAMPLES):
            self.widths = Widths(**dict(zip(SAMPLES, self._answers, strict=True)))
            self.is_measured = True
            self._settle()

    def _settle(self) -> None:
        self.is_settled = True
        self._tell()
