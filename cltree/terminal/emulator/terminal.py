"""A terminal with no process and no display: bytes in, whole frames out."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import NamedTuple

from pyte.screens import Cursor

from cltree.terminal.emulator import SMALLEST_WIDTH, flood, modes
from cltree.terminal.emulator.parser import Parser
from cltree.terminal.emulator.replies import Message, Question, Reply, Reports
from cltree.terminal.emulator.row import Row
from cltree.terminal.emulator.screen import Screen

_STEP_BYTES = 8192
_STEP_SECONDS = 0.005
_BEGIN_FRAME, _END_FRAME = b"\x1b[?2026h", b"\x1b[?2026l"


class Frame(NamedTuple):
    """What is on show. Its rows never change, and an unchanged row stays the same object."""

    rows: list[Row]
    cursor: tuple[int, int] = (0, 0)
    is_cursor_visible: bool = False
    first_line: int = 0
    """The number of its top row, counting from the first that ever scrolled away."""


class Terminal:
    def __init__(self, columns: int, rows: int, scrollback: int = 10_000) -> None:
        self.screen = Screen(max(columns, SMALLEST_WIDTH), max(rows, 1), scrollback)
        self.reports = Reports(self.screen)
        self._parser = Parser(self.screen, self.reports)
        self._frame = Frame([])
        self.frames_begun = 0
        self.step_bytes = _STEP_BYTES
        self.frame()

    @property
    def cursor(self) -> Cursor:
        return self.screen.cursor

    @property
    def is_mid_frame(self) -> bool:
        return modes.SYNCHRONISED in self.screen.mode

    def feed(self, data: bytes) -> None:
        for _ in self.feed_in_steps(data):
            pass

    def feed_in_steps(self, data: bytes) -> Iterator[None]:
        """Feed data, pausing every millisecond or so for the caller to serve the keyboard."""
        feed, start = self._parser.feed, 0
        if len(data) > _STEP_BYTES // 2 and (line_end := data.find(flood.LINE_END, 0, 2048)) >= 0:
            start = line_end + len(flood.LINE_END)
            self._feed_noting_frames(data[:start])
            if not self._parser.unfinished:
                skipped, refill = flood.skip_lines(self.screen, data[start:])
                feed(data[start + skipped : start + refill])
                start += refill
        last_end = data.rfind(_END_FRAME, start)
        while start < len(data):
            step, began = self.step_bytes, time.thread_time()
            has_later_frame = start + step <= last_end
            (feed if has_later_frame else self._feed_noting_frames)(data[start : start + step])
            # A few bytes can ask for a screenful of work, so the size follows the cost.
            is_slow = time.thread_time() - began > _STEP_SECONDS
            self.step_bytes = max(step // 8, 64) if is_slow else min(step * 2, _STEP_BYTES)
            start += step
            if start < len(data):
                yield

    def frame(self) -> Frame:
        """The last whole frame: the screen, unless the child is drawing a synchronised one."""
        if not self.is_mid_frame:
            self._capture()
        return self._frame

    def abandon_frame(self) -> None:
        """Stop waiting for the child to finish its frame."""
        self.screen.mode.discard(modes.SYNCHRONISED)

    def resize(self, columns: int, rows: int) -> None:
        self.screen.resize(max(rows, 1), max(columns, SMALLEST_WIDTH))
        self._capture()

    def display(self) -> list[str]:
        return [row.text() for row in self.screen.rows]

    def take_messages(self) -> list[Message]:
        messages, self.reports.outbox = self.reports.outbox, []
        return messages

    def take_replies(self) -> bytes:
        """The replies of a terminal that has no host to ask."""
        return "".join(
            message.fallback if isinstance(message, Question) else message.text
            for message in self.take_messages()
            if isinstance(message, Reply | Question)
        ).encode()

    def _feed_noting_frames(self, data: bytes) -> None:
        """Keep the frame that ends in this data, if the next one starts there and does not end."""
        begin = data.rfind(_BEGIN_FRAME)
        if begin >= 0 and data.find(_END_FRAME, begin) < 0:
            self._parser.feed(data[:begin])
            data = data[begin:]
            if not self.is_mid_frame:
                self.frames_begun += 1
                self._capture()
        self._parser.feed(data)
        if self._parser.unfinished and not self.is_mid_frame and _END_FRAME in data:
            self._capture()  # The sequence that was cut in two may start the next.

    def _capture(self) -> None:
        screen, old = self.screen, self._frame.rows
        if len(old) == screen.lines:
            rows = [
                seen
                if seen.cells == row.cells
                and seen.styles == row.styles
                and seen.wrapped == row.wrapped
                else row.copy()
                for seen, row in zip(old, screen.rows, strict=True)
            ]
        else:
            rows = [row.copy() for row in screen.rows]
        cursor = screen.cursor
        self._frame = Frame(rows, (cursor.x, cursor.y), not cursor.hidden, screen.history.total)
