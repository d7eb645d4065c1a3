"""Scrollback and the screen as one numbered run of rows, for selecting and searching."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate
from typing import NamedTuple

from cltree.terminal.emulator.row import Row
from cltree.terminal.emulator.terminal import Frame, Terminal

_WORD = re.compile(r"""[^\s\[\](){}<>"'`,;|│]+|.""")


class Place(NamedTuple):
    line: int
    column: int


Span = tuple[Place, Place]
"""Its first and its last cell."""


class Lines:
    def __init__(self, terminal: Terminal) -> None:
        self.frame: Frame = terminal.frame()
        self._history = terminal.screen.history
        self._has_history = not terminal.screen.is_alternate
        self._columns = terminal.screen.columns
        self.last = self.frame.first_line + len(self.frame.rows) - 1

    def clamp(self, line: int) -> int:
        """The nearest line that exists."""
        first, total = self.frame.first_line, self._history.total
        if line >= first or not self._has_history:
            return max(first, min(line, self.last))
        return min(total - self._history.reach(total - line), first)

    def row(self, line: int) -> Row:
        if self.clamp(line) != line:
            return Row.blank(self._columns)
        if line >= self.frame.first_line:
            return self.frame.rows[line - self.frame.first_line]
        return self._history.packed(self._history.total - line).unpack()

    def text(self, span: Span) -> str:
        """The text of a span, with wrapped lines joined."""
        start, end = span
        text = ""
        for line in range(self.clamp(start.line), end.line + 1):
            row = self.row(line)
            left = start.column if line == start.line else 0
            right = row.wrapped or self._columns
            if line == end.line:
                right = min(right, end.column + 1)
            part = "".join(row.cells[left:right])
            text += part if row.wrapped else part.rstrip(" ") + "\n" * (line < end.line)
        return text

    def around(self, first: int, last: int, most: int) -> tuple[list[Row], list[Row]]:
        """Up to so many rows above and below, which wrap into these lines or out of them."""
        start, end, history = first, last, self._history
        while self._has_history and first - start < most:
            age = history.total - start + 1
            if not (history.wraps(age) if age > 0 else self._wraps(start - 1)):
                break
            start -= 1
        while end - last < most and self._wraps(end):
            end += 1
        return [*map(self.row, range(start, first))], [*map(self.row, range(last + 1, end + 1))]

    def cell_at(self, place: Place) -> Span:
        cells, (line, x) = self.row(place.line).cells, place
        x -= not cells[x]
        return Place(line, x), Place(line, x + (cells[x + 1 : x + 2] == [""]))

    def line_at(self, place: Place) -> Span:
        first, last = self._whole_line(place.line)
        return Place(first, 0), Place(last, self._columns - 1)

    def word_at(self, place: Place) -> Span:
        cell, joined = self.cell_at(place), self._joined(*self._whole_line(place.line))
        offset = joined.offset(cell[0])
        words = (joined.span(word) for word in _WORD.finditer(joined.text) if word.end() > offset)
        return next(words, cell)

    def find(self, pattern: re.Pattern[str], origin: Place, *, backwards: bool) -> Span | None:
        """The nearest match that starts before, or after, a place."""
        line = self.clamp(origin.line)
        while self.clamp(line) == line:
            first, last = self._whole_line(line)
            if first < last or pattern.search(self._quick_text(line)):
                joined = self._joined(first, last)
                edge = joined.offset(origin if backwards else Place(origin.line, origin.column + 1))
                matches = [
                    match
                    for match in pattern.finditer(joined.text)
                    if (match.start() < edge) == backwards
                ]
                if matches:
                    return joined.span(matches[-1 if backwards else 0])
            line = first - 1 if backwards else last + 1
        return None

    def _quick_text(self, line: int) -> str:
        if line >= self.frame.first_line:
            return "".join(self.row(line).cells)
        return self._history.packed(self._history.total - line).cells.replace("\0", "")

    def _wraps(self, line: int) -> bool:
        if line >= self.frame.first_line:
            return line < self.last and bool(self.row(line).wrapped)
        age = self._history.total - line
        return self.clamp(line) == line and bool(self._history.packed(age).wrapped)

    def _whole_line(self, line: int) -> tuple[int, int]:
        first = last = line
        while self._wraps(first - 1):
            first -= 1
        while self._wraps(last):
            last += 1
        return first, last

    def _joined(self, first: int, last: int) -> _Joined:
        return _Joined(first, [self._cells(line) for line in range(first, last + 1)])

    def _cells(self, line: int) -> list[str]:
        if line >= self.frame.first_line or self.clamp(line) != line:
            row = self.row(line)
            return row.cells[: row.wrapped or None]
        packed = self._history.packed(self._history.total - line)
        return packed.cells.split("\0")[: packed.wrapped or None]


class _Joined:
    """A wrapped line as one text. It may fill scrollback, so places are found only on demand."""

    def __init__(self, first: int, rows: list[list[str]]) -> None:
        self._first, self._rows = first, rows
        texts = list(map("".join, rows))
        self._starts = list(accumulate(map(len, texts), initial=0))
        self.text = "".join(texts)

    def offset(self, place: Place) -> int:
        """Where the first cell that is not before a place starts in the text."""
        y = place.line - self._first
        if not 0 <= y < len(self._rows):
            return 0 if y < 0 else len(self.text)
        return self._starts[y] + len("".join(self._rows[y][: place.column]))

    def span(self, match: re.Match[str]) -> Span:
        line, x = self._place(match.end() - 1)
        is_wide = self._rows[line - self._first][x + 1 : x + 2] == [""]
        return self._place(match.start()), Place(line, x + is_wide)

    def _place(self, offset: int) -> Place:
        y = bisect_right(self._starts, offset) - 1
        ends = list(accumulate(map(len, self._rows[y])))
        return Place(self._first + y, bisect_right(ends, offset - self._starts[y]))
