"""The part of a document that is on screen. A wrapped or remarked row takes several lines."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, zip_longest

from cltree.viewer.cutting import (
    column_of,
    hanging_indent,
    matches,
    pieces_of,
    roles_of,
    untab,
    wrap,
)
from cltree.viewer.documents import Cell, Document
from cltree.viewer.frame import ViewerRow
from cltree.viewer.lines import TextPosition

LONGEST_WRAPPED = 10_000
_GUTTER = 5
"""The cells of a row that hold neither numbers nor text."""

Place = tuple[int, int]
"""A row, and one of the lines that it takes on screen."""


class Window:
    def __init__(self, document: Document, width: int, height: int, is_wrapped: bool) -> None:
        self.document, self.width, self.height = document, width, height
        self.is_wrapped = is_wrapped
        self.top: Place = (0, 0)
        self.left = 0
        self._heights: dict[int, int] = {}

    def forget_layout(self) -> None:
        self._heights.clear()
        row = min(self.top[0], max(len(self.document.rows) - 1, 0))
        self.top = row, min(self.top[1], self.height_of(row) - 1)

    def height_of(self, row: int) -> int:
        if row not in self._heights:
            if row >= len(self.document.rows):
                return 1
            lines = max(len(self._parts(row, cell)) for cell in self._cells(row))
            self._heights[row] = lines + len(self._remarks(row))
        return self._heights[row]

    def after(self, place: Place, lines: int) -> Place:
        """So many lines further down or up, but inside the document."""
        row, part = place[0], place[1] + lines
        while part < 0 < row:
            row -= 1
            part += self.height_of(row)
        while row < len(self.document.rows) - 1 and part >= self.height_of(row):
            part -= self.height_of(row)
            row += 1
        return row, max(min(part, self.height_of(row) - 1), 0)

    @property
    def bottom(self) -> Place:
        return self.after(self.top, self.height - 1)

    def end_of(self, row: int) -> Place:
        return row, self.height_of(row) - 1

    def scroll_to(self, top: Place) -> None:
        self.top = self.after(self.after(top, self.height - 1), 1 - self.height)

    def reveal(self, first: Place, last: Place, margin: int) -> None:
        """Scroll as little as shows these lines, or else the first of them."""
        margin = min(margin, (self.height - 1) // 2)
        lowest = self.after(self.after(last, margin), 1 - self.height)
        self.scroll_to(min(max(self.top, lowest), self.after(first, -margin)))

    def line_of(self, row: int) -> int:
        """How far down the screen a row starts. Zero if it is not on screen."""
        if not self.top[0] <= row <= self.bottom[0]:
            return 0
        return sum(map(self.height_of, range(self.top[0], row))) - self.top[1]

    def reveal_text(self, found: TextPosition, length: int, margin: int) -> None:
        row, index = found
        cell = [cell for cell in self._cells(row) if cell.start <= index <= cell.end][-1]
        column, width = self._column(row, cell, index), self._room(row, cell)
        if self._wraps(cell):
            part = sum(start <= column for start, _ in self._parts(row, cell)) - 1
            self.reveal((row, part), (row, part), margin)
        elif column + length <= width:
            self.left = 0
        elif not self.left <= column <= self.left + width - length:
            self.left = max(column - width // 3, 0)

    def reveal_change(self, row: int) -> None:
        """For a row taller than the screen."""
        for cell in self._cells(row)[-1:]:
            spans = self.document.spans(row, cell.kind)
            if starts := [start for start, _, role in spans if role == "changed"]:
                self.reveal_text((row, cell.start + starts[0]), 1, self.height // 2)

    def slide(self, direction: int) -> None:
        rows = range(self.top[0], min(self.bottom[0] + 1, len(self.document.rows)))
        cells = [(row, cell) for row in rows for cell in self._cells(row) if not self._wraps(cell)]
        step = max(min((self._room(*each) for each in cells), default=self.width) // 2, 1)
        if direction < 0 or any(
            self.left + self._room(row, cell) < self._column(row, cell, cell.end)
            for row, cell in cells
        ):
            self.left = max(self.left + direction * step, 0)

    def draw(
        self, cursor: int, selected: range, query: str, found: TextPosition | None
    ) -> tuple[ViewerRow, ...]:
        def lines() -> Iterator[ViewerRow]:
            for row in range(self.top[0], len(self.document.rows)):
                at = found[1] if found and found[0] == row else None
                skipped = self.top[1] if row == self.top[0] else 0
                for part, line in enumerate(self._draw_row(row, query, at)[skipped:]):
                    is_cursor, is_selected = row == cursor and not part, row in selected
                    is_marked = is_cursor or is_selected
                    yield (
                        line._replace(is_cursor=is_cursor, is_selected=is_selected)
                        if is_marked
                        else line
                    )

        return tuple(islice(lines(), self.height))

    def _draw_row(self, row: int, query: str, found: int | None) -> list[ViewerRow]:
        cells = self._cells(row)
        if cells[0].kind == "rule":
            return [ViewerRow("rule", cells[0].numbers, tuple(self.document.title(row)))]
        lines, *others = (self._draw_cell(row, cell, query, found) for cell in cells)
        if others:
            blanks = [
                ViewerRow(cell.kind, " " * len(cell.numbers), (), is_filler=True) for cell in cells
            ]
            lines = [
                (left or blanks[0])._replace(right=right or blanks[1])
                for left, right in zip_longest(lines, others[0])
            ]
        blank = " " * len(cells[0].numbers)
        return lines + [ViewerRow("remark", blank, ((text, ""),)) for text in self._remarks(row)]

    def _draw_cell(self, row: int, cell: Cell, query: str, found: int | None) -> list[ViewerRow]:
        width, length = self._room(row, cell), cell.end - cell.start
        left = start = 0 if self._wraps(cell) else self.left
        if length > LONGEST_WRAPPED:  # Only a window of it is read, and a tab counts as one.
            start = max(left - len(query), 0)
            count = min(width + 2 * len(query) + 1, length - start)
            text = self.document.rows.cut(row, cell.start + start, count).replace("\t", " ")
        else:
            start, text = 0, self._text(row, cell)
        spans = [(a - start, b - start, role) for a, b, role in self.document.spans(row, cell.kind)]
        has_later_change = any(role == "changed" and end > len(text) + 1 for _, end, role in spans)
        spans += matches(text, query) if query else []
        if found is not None and cell.start <= found < cell.end:
            spans.append(
                (found - cell.start - start, found - cell.start - start + len(query), "found")
            )
        roles, text = roles_of(text, spans), untab(text)
        if self._wraps(cell):
            head, *rest = (pieces_of(text, roles, *ends) for ends in wrap(text, width))
            more, indent = "↪".rjust(len(cell.numbers)), (" " * hanging_indent(text, width), "")
            later = (ViewerRow(cell.kind, more, (indent, *pieces)) for pieces in rest)
            return [ViewerRow(cell.kind, cell.numbers, head), *later]
        first, end = left - start, left - start + width
        is_changed = has_later_change or any(role.endswith("changed") for role in set(roles[end:]))
        beyond = "changed" if is_changed else "text" if len(text) > end else ""
        pieces = pieces_of(text, roles, first, end)
        return [ViewerRow(cell.kind, cell.numbers, pieces, beyond, is_slid=left > 0)]

    def _cells(self, row: int) -> list[Cell]:
        return list(self.document.cells(row))

    def _text(self, row: int, cell: Cell) -> str:
        return self.document.rows.cut(row, cell.start, cell.end - cell.start)

    def _wraps(self, cell: Cell) -> bool:
        is_short = cell.end - cell.start <= LONGEST_WRAPPED
        is_prose = self.document.is_prose or cell.kind in ("note", "fold")
        return is_short and (self.is_wrapped or is_prose)

    def _room(self, row: int, cell: Cell) -> int:
        halves = len(self.document.cells(row))
        return max((self.width + 1) // halves - 1 - len(cell.numbers) - _GUTTER, 1)

    def _column(self, row: int, cell: Cell, index: int) -> int:
        if cell.end - cell.start > LONGEST_WRAPPED:
            return index - cell.start
        return column_of(self._text(row, cell), index - cell.start)

    def _parts(self, row: int, cell: Cell) -> list[tuple[int, int]]:
        if not self._wraps(cell):
            return [(0, 0)]
        return wrap(untab(self._text(row, cell)), self._room(row, cell))

    def _remarks(self, row: int) -> list[str]:
        if not (remarks := self.document.remarks_under(row)):
            return []
        width = max(self.width - len(self._cells(row)[0].numbers) - _GUTTER, 1)
        lines = (untab(line) for text in remarks for line in text.replace("\r\n", "\n").split("\n"))
        return [
            " " * hanging_indent(line, width) * bool(start) + line[start:end]
            for line in lines
            for start, end in wrap(line, width)
        ]
