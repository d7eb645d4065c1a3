"""Scrollback. Older rows are laid out, and wrapped to the present width, only when read."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from cltree.terminal.emulator.reflow import reflow
from cltree.terminal.emulator.row import PackedRow, Row

MOST_CHARACTERS_PER_ROW = 1200
"""On average, styles and links included. Heavier output is kept for fewer rows."""
_BATCH_ROWS = 256


class Batch(NamedTuple):
    """Whole lines that wait to be read."""

    least_rows: int
    size: int
    columns: int
    lay_out: Callable[[], list[PackedRow]]


class History:
    def __init__(self, limit: int, columns: int) -> None:
        self.limit = limit
        self.columns = columns
        self.total = 0
        """Rows added one by one; gives a row a number that lasts while it is being read."""
        self.is_being_read = False
        self._recent: deque[PackedRow] = deque()
        self._older: deque[Batch] = deque()
        self._count = 0
        self._size = 0

    def append(self, row: Row) -> None:
        packed = row.pack()
        self._recent.append(packed)
        self.total += 1
        self._grow(1, packed.size())

    def defer(self, batch: Batch) -> None:
        self._seal()
        self._older.append(batch)
        self._grow(batch.least_rows, batch.size)

    def reach(self, count: int) -> int:
        """Make the newest rows ready, and return how many of those asked for exist."""
        count = min(count, self.limit)
        while len(self._recent) < count and self._older:
            batch = self._older.pop()
            rows = batch.lay_out()
            if batch.columns != self.columns:
                wrapped, _ = reflow((row.unpack() for row in rows), self.columns)
                rows = [row.pack() for row in wrapped]
            self._recent.extendleft(reversed(rows))
            size = sum(row.size() for row in rows)
            self._grow(len(rows) - batch.least_rows, size - batch.size)
        return min(count, len(self._recent))

    def wraps(self, age: int) -> bool:
        """Whether a row goes on in the next. It lays nothing out, as batches end with a line."""
        return 0 < age <= len(self._recent) and bool(self._recent[-age].wrapped)

    def packed(self, age: int) -> PackedRow:
        """A row within reach; age 1 is the newest."""
        return self._recent[-age]

    def pop(self) -> Row:
        packed = self._recent.pop()
        self.total -= 1
        self._count -= 1
        self._size -= packed.size()
        return packed.unpack()

    def pop_unfinished_line(self) -> list[Row]:
        """Take the rows of a line that goes on at the top of the screen."""
        rows = []
        while self._recent and self._recent[-1].wrapped:
            rows.append(self.pop())
        return rows[::-1]

    def set_columns(self, columns: int) -> None:
        if columns != self.columns:
            self._seal()
            self.columns = columns

    def clear(self) -> None:
        self._recent.clear()
        self._older.clear()
        self._count = self._size = 0

    def _seal(self) -> None:
        rows: list[PackedRow] = []
        while self._recent:
            rows.append(self._recent.popleft())
            if not self._recent or (len(rows) >= _BATCH_ROWS and not rows[-1].wrapped):
                size = sum(row.size() for row in rows)
                self._older.append(Batch(len(rows), size, self.columns, partial(list, rows)))
                rows = []

    def _grow(self, count: int, size: int) -> None:
        self._count += count
        self._size += size
        most = max(self.limit, 1000) * max(MOST_CHARACTERS_PER_ROW, 3 * self.columns)
        while self._older:
            oldest = self._older[0]
            if self._count - oldest.least_rows < self.limit and self._size <= most:
                return
            self._older.popleft()
            self._count -= oldest.least_rows
            self._size -= oldest.size
        while self._count > self.limit or self._size > most:
            self._count -= 1
            self._size -= self._recent.popleft().size()
