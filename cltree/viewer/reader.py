"""One file on show: where the cursor is, what is selected, and what is searched for."""

from __future__ import annotations

import os
from collections.abc import Callable

from cltree.core.diff import FileDiff, map_line
from cltree.core.errors import CltreeError
from cltree.core.wording import counted, format_size
from cltree.viewer import source
from cltree.viewer.cutting import column_of, cut
from cltree.viewer.diff import diff_document
from cltree.viewer.documents import ByteDocument, Document, TextDocument
from cltree.viewer.frame import LARGEST_DIFF_BYTES, ViewerFrame, ViewerRow
from cltree.viewer.history import blame_document, change_document
from cltree.viewer.lines import TextPosition

_MARGIN = 3
_GUTTER = 5
"""The cells of a row that hold neither numbers nor text."""


class Reader:
    """Methods that return text return a notice for the user."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._width, self._height = 80, 20
        self._readings = 0
        self.close()

    def close(self) -> None:
        self._path, self._document = "", Document()
        self._make_document: Callable[[], Document] = Document
        self._stamp: tuple[int, ...] = ()
        self._version = self._cursor = self._top = self._left = 0
        self._anchor: int | None = None
        self._query = ""
        self._found: TextPosition | None = None
        self._search_start = (0, 0, 0)

    def preview(self, path: str) -> None:
        self._open(path, self._preview_document)

    def diff(self, path: str, name: str, before: bytes | None) -> None:
        self._open(path, lambda: self._diff_document(name, before))

    def versions(self, path: str, number: int, step: int | None) -> None:
        """What a turn, or one of its steps, did to the file."""
        self._open(path, lambda: change_document(self._root, path, number, step))

    def blame(self, path: str) -> None:
        self._open(path, lambda: blame_document(self._root, path))

    def refuse(self, path: str, name: str, reason: str) -> None:
        def fail() -> Document:
            raise CltreeError(f"Cannot compare with {name}: {reason}")

        self._open(path, fail)

    def follow(self) -> bool:
        """Read the file again if it has changed, keeping the cursor and selection on their text."""
        if not self._path or source.stamp(self._root, self._path) == self._stamp:
            return False
        old, offset = self._document, self._cursor - self._top
        was_at_end = 0 < self._cursor == len(old.rows) - 1 and self._anchor is None
        self._read()
        new = self._document
        self._found = None
        if not old.rows or not new.rows:
            self._anchor = None
            self._go(new.hunks[0].start if new.hunks else 0)
            return True
        is_small = max(len(old.file.text), len(new.file.text)) <= LARGEST_DIFF_BYTES
        found = FileDiff(old.file.text, new.file.text).differences if is_small else []

        def carry(row: int) -> int:
            line = old.line_at(row)  # In a diff, several rows can share one.
            first = new.row_of(map_line(line, found))
            row = self._clamp(first + max(row - old.row_of(line), 0))
            while row > first and new.line_at(row) > map_line(line, found):
                row -= 1
            return row

        if self._anchor is not None:
            self._anchor = carry(self._anchor)
        is_tailing = was_at_end and not new.hunks
        self._cursor = len(new.rows) - 1 if is_tailing else carry(self._cursor)
        self._top = self._cursor - offset
        self._go(self._cursor, margin=0)
        return True

    def resize(self, width: int, height: int) -> None:
        self._width, self._height = max(width, 1), max(height, 1)
        self._go(self._cursor)

    def move(self, rows: int) -> None:
        self._go(self._cursor + rows)

    def turn_page(self, direction: int) -> None:
        rows = direction * max(self._height - 1, 1)
        self._top += rows
        self._go(self._cursor + rows)

    def scroll(self, rows: int) -> None:
        """The cursor comes along, unless that would change the selection."""
        self._set_top(self._top + rows)
        if self._anchor is None:
            self._go(min(max(self._cursor, self._top), self._top + self._height - 1), margin=0)

    def slide(self, direction: int) -> None:
        ends = ((row, self._document.rows.length(row)) for row in self._visible)
        widest = max((column_of(self._document, end) for end in ends), default=0)
        if direction < 0 or self._left + self._text_width < widest:
            self._left = max(self._left + direction * max(self._text_width // 2, 1), 0)

    def point(self, y: int, is_dragging: bool) -> None:
        if not is_dragging:
            self._anchor = None
        elif self._anchor is None:
            self._anchor = self._cursor
        self._go(self._top + y, margin=0)

    def select(self, is_on: bool) -> None:
        self._anchor = self._cursor if is_on else None

    def step_hunk(self, direction: int) -> str:
        starts = [hunk.start for hunk in self._document.hunks][::direction]
        row = next((row for row in starts if (row - self._cursor) * direction > 0), None)
        if row is None:
            return "No more hunks" if starts else "There are no hunks here"
        self._top = row - _MARGIN - 1
        self._go(row)
        return ""

    def begin_search(self) -> None:
        self._search_start = (self._cursor, self._top, self._left)

    def search(self, query: str) -> str:
        self._query, self._found = query, None
        cursor, self._top, self._left = self._search_start
        self._go(cursor, margin=0)
        return self._find((self._cursor, 0), backwards=False) if query else ""

    def find_again(self, direction: int) -> str:
        place = (self._cursor, 0)
        if self._found and self._found[0] == self._cursor:
            place = (self._cursor, self._found[1] + (direction > 0))
        return self._find(place, backwards=direction < 0)

    def end_search(self) -> None:
        self._query, self._found = "", None

    def choice(self) -> tuple[int, int] | None:
        """The chosen lines as they are numbered on disk now, from 1. None is the whole file."""
        seen = self._chosen_text()
        if self.follow() and self._chosen_text() != seen:
            raise CltreeError("Those lines have just changed; look again")
        lines = self._chosen()
        return (lines[0] + 1, lines[1] + 1) if lines else None

    def frame(self) -> ViewerFrame:
        document, selected, rows = self._document, self._selected(), []
        for row in self._visible:
            kind = document.kind(row)
            left = 0 if kind in ("rule", "note") else self._left
            pieces, beyond = cut(document, row, left, self._text_width, self._query, self._found)
            is_cursor = row == self._cursor
            rows.append(
                ViewerRow(kind, document.numbers(row), pieces, beyond, is_cursor, row in selected)
            )
        return ViewerFrame(
            self._path,
            document.subject,
            document.tally,
            self._footer(),
            document.placeholder,
            tuple(rows),
            self._top,
            len(document.rows),
            self._left,
            self._version,
        )

    @property
    def _visible(self) -> range:
        return range(self._top, min(self._top + self._height, len(self._document.rows)))

    @property
    def _text_width(self) -> int:
        numbers = self._document.numbers(0) if self._document.rows else ""
        return max(self._width - len(numbers) - _GUTTER, 1)

    def _open(self, path: str, make_document: Callable[[], Document]) -> None:
        is_same = path == self._path and self._cursor
        line = self._document.line_at(self._cursor) if is_same else None
        self.close()
        self._path, self._make_document = path, make_document
        self._read()
        document = self._document
        row = self._clamp(document.row_of(line)) if line is not None and document.file else 0
        if document.hunks:
            row = document.hunks[document.hunk_at(row)].start
        self._top = row - _MARGIN - 1
        self._go(row)

    def _read(self) -> None:
        self._stamp = source.settled_stamp(self._root, self._path)
        self._readings += 1
        try:
            self._document, self._version = self._make_document(), self._readings
        except CltreeError as error:
            self._document, self._version = Document(str(error)), 0

    def _preview_document(self) -> Document:
        target = source.link_target(self._root, self._path)
        if target and source.leads_out(self._root, self._path):
            return Document(f"A link to {target}, outside the project", "link")
        data = source.read(self._root, self._path)
        if data is None:
            return Document(f"A link to {target}, which is missing" if target else "No such file")
        text = source.as_text(data)
        document = TextDocument(self._path, text) if text else ByteDocument(data)
        if target:
            document.subject = f"link to {target}"
        return document

    def _diff_document(self, name: str, before: bytes | None) -> Document:
        if target := source.link_target(self._root, self._path):
            # As in git, a link's content is its target. That is not a line to mention.
            document = diff_document(
                "", name, before and before + b"\n", os.fsencode(target) + b"\n"
            )
            document.subject, document.file = f"link · {document.subject}", Document().file
            return document
        after = source.read(self._root, self._path)
        if after and len(after) > LARGEST_DIFF_BYTES:
            limit = format_size(LARGEST_DIFF_BYTES)
            raise CltreeError(f"Not compared: it is over {limit}")
        return diff_document(self._path, name, before, after)

    def _clamp(self, row: int) -> int:
        return max(min(row, len(self._document.rows) - 1), 0)

    def _set_top(self, row: int) -> None:
        self._top = max(min(row, len(self._document.rows) - self._height), 0)

    def _go(self, row: int, margin: int = _MARGIN) -> None:
        is_upwards, row = row < self._cursor, self._clamp(row)
        if self._document.rows and self._document.kind(row) == "rule":
            row += -1 if is_upwards and row else 1
        self._cursor, margin = row, min(margin, (self._height - 1) // 2)
        self._set_top(min(max(self._top, row + margin + 1 - self._height), row - margin))

    def _find(self, place: TextPosition, *, backwards: bool) -> str:
        self._found = found = self._document.rows.find(self._query, place, backwards=backwards)
        if not found:
            return "No match"
        if found[0] not in self._visible:
            self._top = found[0] - self._height // 2
        self._go(found[0])
        column, width = column_of(self._document, found), self._text_width
        if column + len(self._query) <= width:
            self._left = 0
        elif not self._left <= column <= self._left + width - len(self._query):
            self._left = max(column - width // 3, 0)
        has_wrapped = found >= place if backwards else found < place
        return f"Went round to the {'end' if backwards else 'start'}" if has_wrapped else ""

    def _selected(self) -> range:
        if self._anchor is None or not self._document.rows:
            return range(0)
        return range(min(self._anchor, self._cursor), max(self._anchor, self._cursor) + 1)

    def _chosen(self) -> tuple[int, int] | None:
        document, rows = self._document, self._selected()
        if not rows and document.hunks:
            rows = document.hunks[document.hunk_at(self._cursor)]
        return document.lines_in(rows[0], rows[-1]) if rows else None

    def _chosen_text(self) -> str | None:
        lines = self._chosen()
        return self._document.file.between(*lines) if lines else None

    def _footer(self) -> str:
        parts = [self._document.position(self._cursor)] if self._document.rows else []
        if lines := self._chosen():
            first, last = lines[0] + 1, lines[1] + 1
            if self._anchor is not None:
                parts = [f"{counted(last - first + 1, 'line')} selected"]
            parts.append(f"L{first}" if first == last else f"L{first}-{last}")
        if self._left:  # In the middle, which a narrow border leaves out first.
            parts.insert(1, f"column {self._left + 1:,}")
        return " · ".join(parts)
