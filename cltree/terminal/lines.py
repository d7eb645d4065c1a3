"""Scrollback and the screen as one numbered run of rows, for selecting and searching."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from cltree.terminal.emulator import Frame, Terminal
from cltree.terminal.row import Row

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
            right = end.column + 1 if line == end.line else row.wrapped or self._columns
            part = "".join(row.cells[left:right])
            text += part if row.wrapped else part.rstrip(" ") + "\n" * (line < end.line)
        return text

    def cell_at(self, place: Place) -> Span:
        cells, (line, x) = self.row(place.line).cells, place
        x -= not cells[x]
        return Place(line, x), Place(line, x + (cells[x + 1 : x + 2] == [""]))

    def line_at(self, place: Place) -> Span:
        first, last = self._whole_line(place.line)
        return Place(first, 0), Place(last, self._columns - 1)

    def word_at(self, place: Place) -> Span:
        words = self._matches(_WORD, *self._whole_line(place.line))
        return next((span for span in words if span[0] <= place <= span[1]), self.cell_at(place))

    def find(self, pattern: re.Pattern[str], origin: Place, *, backwards: bool) -> Span | None:
        """The nearest match that starts before, or after, a place."""
        line = self.clamp(origin.line)
        while self.clamp(line) == line:
            first, last = self._whole_line(line)
            if first < last or pattern.search(self._quick_text(line)):
                spans = list(self._matches(pattern, first, last))
                for span in reversed(spans) if backwards else spans:
                    if span[0] < origin if backwards else span[0] > origin:
                        return span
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

    def _matches(self, pattern: re.Pattern[str], first: int, last: int) -> Iterator[Span]:
        rows = [self.row(line) for line in range(first, last + 1)]
        cells = [row.cells[: row.wrapped or None] for row in rows]
        places: list[Place] = []
        for match in pattern.finditer("".join(map("".join, cells))):
            places = places or [
                Place(line, x)
                for line, row in enumerate(cells, first)
                for x, cell in enumerate(row)
                for _ in cell
            ]
            yield places[match.start()], self.cell_at(places[match.end() - 1])[1]
