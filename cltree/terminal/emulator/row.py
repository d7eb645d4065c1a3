"""One row of cells, and its compact form for scrollback."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from cltree.terminal.emulator.style import PLAIN, Style


class Row:
    __slots__ = ("cells", "styles", "wrapped")

    def __init__(self, cells: list[str], styles: list[Style], wrapped: int = 0) -> None:
        self.cells = cells
        self.styles = styles
        self.wrapped = wrapped
        """If the line goes on in the next row, how many of this row's cells belong to it."""

    @classmethod
    def blank(cls, columns: int, style: Style = PLAIN) -> Row:
        return cls([" "] * columns, [style] * columns)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Row) and self.cells == other.cells and self.styles == other.styles

    def __repr__(self) -> str:
        return f"Row({self.text()!r}, {list(self.runs())}, {self.wrapped})"

    def copy(self) -> Row:
        return Row(self.cells.copy(), self.styles.copy(), self.wrapped)

    def text(self) -> str:
        return "".join(self.cells).rstrip(" ")

    def length(self) -> int:
        """The number of cells up to the last that holds text."""
        end = len(self.cells)
        while end and self.cells[end - 1] == " ":
            end -= 1
        return end

    def runs(self) -> Iterator[tuple[int, int, Style]]:
        start = 0
        for style, group in groupby(self.styles):
            end = start + len(list(group))
            yield start, end, style
            start = end

    def cut(self, x: int) -> None:
        """Blank a wide character that an edit at the left edge of this cell would halve."""
        if 0 < x < len(self.cells) and not self.cells[x]:
            self.cells[x - 1] = self.cells[x] = " "

    def put(self, x: int, cells: Sequence[str], styles: list[Style]) -> None:
        end = x + len(cells)
        self.cut(x)
        self.cut(end)
        self.cells[x:end] = cells
        self.styles[x:end] = styles

    def fill(self, start: int, end: int, style: Style, character: str = " ") -> None:
        cells = self.cells
        if not cells[start] or (end < len(cells) and not cells[end]):
            self.cut(start)
            self.cut(end)
        cells[start:end] = [character] * (end - start)
        self.styles[start:end] = [style] * (end - start)

    def part(self, start: int, end: int) -> Row:
        """A copy of some cells, with blanks for any half of a wide character."""
        whole = self.copy()
        whole.cut(start)
        whole.cut(end)
        return Row(whole.cells[start:end], whole.styles[start:end])

    def shift(self, start: int, end: int, count: int, style: Style) -> None:
        """Move the cells of a span to the right, or left if negative; blanks come in."""
        lost = min(abs(count), end - start)
        kept = self.part(start, end - lost) if count > 0 else self.part(start + lost, end)
        self.fill(start, end, style)
        self.put(start + lost if count > 0 else start, kept.cells, kept.styles)

    def fit(self, columns: int) -> Row:
        """Crop or pad this row in place."""
        self.cut(columns)
        missing = columns - len(self.cells)
        self.cells[columns:] = [" "] * missing
        self.styles[columns:] = [PLAIN] * missing
        self.wrapped = min(self.wrapped, columns)
        return self

    def pack(self) -> PackedRow:
        cells, styles = "\0".join(self.cells), self.styles
        if styles.count(styles[0]) == len(styles):
            return PackedRow(cells, styles[0], chr(len(styles)), self.wrapped)
        runs = [(style, chr(len(list(group)))) for style, group in groupby(styles)]
        names, lengths = zip(*runs, strict=True)
        return PackedRow(cells, "\0".join(names), "".join(lengths), self.wrapped)


class PackedRow(NamedTuple):
    cells: str
    run_styles: str
    run_lengths: str
    wrapped: int

    def size(self) -> int:
        return len(self.cells) + len(self.run_styles)

    def unpack(self) -> Row:
        styles: list[Style] = []
        for style, length in zip(self.run_styles.split("\0"), self.run_lengths, strict=True):
            styles += [style] * ord(length)
        return Row(self.cells.split("\0"), styles, self.wrapped)
