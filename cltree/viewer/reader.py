"""One file on show: where the cursor is, what is selected, and what is searched for."""

from __future__ import annotations

from collections.abc import Callable

from cltree.core.diff import FileDiff, map_line
from cltree.core.errors import CltreeError
from cltree.core.wording import counted
from cltree.viewer import source
from cltree.viewer.disk import disk_diff, disk_preview
from cltree.viewer.documents import Document, View
from cltree.viewer.frame import LARGEST_DIFF_BYTES, ViewerFrame, ViewerRow
from cltree.viewer.history import blame_document
from cltree.viewer.lines import TextPosition
from cltree.viewer.markdown import LONGEST_RENDERED, MarkdownDocument
from cltree.viewer.window import Window

_MARGIN = 3
_CONTEXTS = (0, 1, 3, 10, 30, 100, 1_000_000_000)


class Reader:
    """Methods that return text return a notice for the user."""

    def __init__(self, root: str) -> None:
        self._root = root
        self.view = View()
        self._window = Window(Document(), 80, 20, False)
        self._readings = 0
        self.close()

    def close(self) -> None:
        self._path = ""
        self._show(Document())
        self._make_document: Callable[[], Document] = Document
        self._stamp: tuple[int, ...] = ()
        self._version = self._cursor = 0
        self._anchor: int | None = None
        self._query = ""
        self._found: TextPosition | None = None
        self._search_start = (0, (0, 0), 0)

    def open(self, path: str, make_document: Callable[[], Document]) -> None:
        """Opening the same path again keeps the place."""
        old, cursor, offset = self._document, self._cursor, self._window.line_of(self._cursor)
        is_same = path == self._path and cursor
        self.close()
        self._path, self._make_document = path, make_document
        line, extra = _place(old, cursor) if is_same else (0, 0)
        self._read(is_unfolded=bool(is_same and old.hunks and not old.folded_as))
        new = self._document
        if is_same and new.rows and old.hunks and new.hunks:
            line = _line_map(old, new)(line)
        row = self._row_at(line, extra) if is_same and new.rows else 0
        is_alike = is_same and new.rows and bool(old.hunks) == bool(new.hunks)
        if is_alike and new.line_at(row) == line:
            self._put(row, offset)
        elif new.hunks:
            self._start_hunk(new.hunk_at(row))
        else:
            self._put(row, _MARGIN + 1)

    def first_frame(self, path: str, document: Document) -> ViewerFrame:
        """What opening it would show."""
        self._rearrange()
        other = Reader(self._root)
        other.view = self.view
        other.resize(self._window.width, self._window.height)
        other._path = path
        other._show(document)
        if document.hunks:
            other._start_hunk(0)
        return other.frame()

    def preview(self, path: str, line: int = 0) -> None:
        self.open(path, lambda: disk_preview(self._root, path))
        if line:
            self.go_to_line(line)

    def go_to_line(self, line: int) -> str:
        """Counted from 1. Says so if the cursor could only come near it."""
        if self._document.folded_as:
            self._unfold()
        document = self._document
        if not document.rows:
            return ""
        self._put(self._row_at(line - 1, 0), self._window.height // 2)
        if line > len(document.file):
            return f"The file has {counted(len(document.file), 'line')}"
        is_hidden = document.hunks and document.line_at(self._cursor) != line - 1
        return f"Line {line:,} is not in this diff" if is_hidden else ""

    def diff(
        self, path: str, name: str, before: bytes | None, mode: int = 0, is_committed: bool = False
    ) -> None:
        self.open(path, lambda: disk_diff(self._root, path, name, before, mode, is_committed))

    def blame(self, path: str) -> None:
        self.open(path, lambda: blame_document(self._root, path))

    def refuse(self, path: str, name: str, reason: str) -> None:
        def fail() -> Document:
            raise CltreeError(f"Cannot compare with {name}: {reason}")

        self.open(path, fail)

    def follow(self) -> bool:
        """Read the file again if it has changed, keeping the cursor and selection on their text."""
        if not self._path or source.stamp(self._root, self._path) == self._stamp:
            return False
        old, offset = self._document, self._window.line_of(self._cursor)
        was_at_end = 0 < self._cursor == len(old.rows) - 1 and self._anchor is None
        places, left = self._places(), self._window.left
        self._read(is_unfolded=bool(old.hunks) and not old.folded_as)
        new, self._window.left, self._found = self._document, left, None
        if not old.rows or not new.rows:
            self._anchor = None
            self._put(new.hunks[0].start if new.hunks else 0, _MARGIN + 1)
            return True
        moved = _line_map(old, new)
        self._return_to([(moved(line), extra) for line, extra in places], offset)
        if was_at_end and not new.hunks:
            self._put(len(new.rows) - 1, offset)
        return True

    def resize(self, width: int, height: int) -> None:
        self._window.width, self._window.height = max(width, 1), max(height, 1)
        self._window.forget_layout()
        self._go(self._cursor)

    def move(self, rows: int) -> None:
        window, cursor = self._window, self._cursor
        # A row taller than the screen is read a line at a time.
        if rows == 1 and window.bottom < window.end_of(cursor):
            window.scroll_to(window.after(window.top, 1))
        elif rows == -1 and window.top[0] == cursor and window.top[1]:
            window.scroll_to(window.after(window.top, -1))
        else:
            self._go(cursor + rows)

    def turn_page(self, direction: int) -> None:
        window = self._window
        lines = direction * max(window.height - 1, 1)
        place = window.after(max((self._cursor, 0), window.top), lines)
        window.scroll_to(window.after(window.top, lines))
        self._set_cursor(place[0])
        place = place if place[0] == self._cursor else (self._cursor, 0)
        window.reveal(place, place, _MARGIN)

    def scroll(self, rows: int) -> None:
        """The cursor comes along, unless that would change the selection."""
        window = self._window
        window.scroll_to(window.after(window.top, rows))
        if self._anchor is None:
            self._set_cursor(min(max(self._cursor, window.top[0]), window.bottom[0]))

    def slide(self, direction: int) -> None:
        if direction > 0 and self._document.folded_as:
            self._unfold()
        else:
            self._window.slide(direction)

    def toggle_wrap(self) -> str:
        is_on = self._window.is_wrapped = not self._window.is_wrapped
        if self._document.tally:
            self.view = self.view._replace(wraps_diffs=is_on)
        else:
            self.view = self.view._replace(wraps_files=is_on)
        self._window.left = 0
        self.resize(self._window.width, self._window.height)
        return "Long lines are " + ("wrapped" if is_on else "cut")

    def toggle_rendering(self) -> str:
        if not isinstance(self._document, MarkdownDocument):
            return f"Only Markdown of up to {LONGEST_RENDERED:,} characters can be rendered"
        self.view = self.view._replace(renders_markdown=not self.view.renders_markdown)
        self._window.left = 0
        self._rearrange()
        return ""

    def toggle_side_by_side(self) -> str:
        self.view = self.view._replace(is_side_by_side=not self.view.is_side_by_side)
        self._rearrange()
        return "Diffs are " + ("side by side" if self.view.is_side_by_side else "in one column")

    def change_context(self, direction: int) -> str:
        if direction > 0 and self._document.folded_as:
            self._unfold()
            return ""
        if not self._document.hunks:
            return "There are no hunks here"
        further = (
            each for each in _CONTEXTS[::direction] if (each - self.view.context) * direction > 0
        )
        context = next(further, self.view.context)
        self.view = self.view._replace(context=context)
        self._rearrange()
        return "Context: " + (
            "the whole file" if context == _CONTEXTS[-1] else counted(context, "line")
        )

    def point(self, y: int, is_dragging: bool) -> None:
        if not is_dragging:
            self._anchor = None
        elif self._anchor is None:
            self._anchor = self._cursor
        place = self._window.after(self._window.top, y)
        self._set_cursor(place[0])
        self._window.reveal(place, place, 0)

    def hunk(self) -> int:
        return self._document.hunk_at(self._cursor)

    def go_to_hunk(self, index: int) -> None:
        """Only the first hunk of a folded file can be reached without unfolding it."""
        if index > 0 and self._document.folded_as:
            self._unfold()
        self._rearrange()
        if hunks := self._document.hunks:
            self._start_hunk(max(min(index, len(hunks) - 1), 0))

    def selection(self) -> tuple[set[int], set[int]] | None:
        """The selected lines that were removed, and those that were added."""
        rows = self._selected()
        return self._document.changes_in(rows) if rows else None

    def cursor_lines(self) -> tuple[int, int] | None:
        """The lines of the new file that the selection, or else the cursor's row, stands for."""
        rows = self._selected() or [self._cursor]
        return self._document.lines_in(rows[0], rows[-1]) if self._document.rows else None

    def cursor_place(self) -> tuple[str, int]:
        """The line counts from 1, and is zero if there is none."""
        return self._path, lines[0] + 1 if (lines := self.cursor_lines()) else 0

    def select(self, is_on: bool) -> None:
        self._anchor = self._cursor if is_on else None

    def step_hunk(self, direction: int) -> str:
        hunks = list(enumerate(self._document.hunks))[::direction]
        ahead = (index for index, rows in hunks if (rows.start - self._cursor) * direction > 0)
        if (index := next(ahead, None)) is None:
            return "No more hunks" if hunks else "There are no hunks here"
        self._start_hunk(index)
        return ""

    def begin_search(self) -> None:
        if self._document.folded_as:
            self._unfold()
        self._search_start = (self._cursor, self._window.top, self._window.left)

    def search(self, query: str) -> str:
        self._query, self._found = query, None
        cursor, self._window.top, self._window.left = self._search_start
        self._window.forget_layout()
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
        self._rearrange()
        document, window = self._document, self._window
        rows = window.draw(self._cursor, self._selected(), self._query, self._found)
        if not rows and (heading := document.headings.get(0)):
            rows = (ViewerRow("rule", "", tuple(heading)),)
        return ViewerFrame(
            self._path,
            document.subject,
            document.tally,
            self._footer(),
            "" if document.rows else document.placeholder,
            rows,
            window.top[0],
            len(document.rows),
            self._version,
            window.bottom[0] + 1 - window.top[0],
        )

    @property
    def _document(self) -> Document:
        return self._window.document

    def _show(self, document: Document) -> None:
        document.arrange(self.view)
        is_wrapped = self.view.wraps_diffs if document.tally else self.view.wraps_files
        self._window = Window(document, self._window.width, self._window.height, is_wrapped)

    def _read(self, *, is_unfolded: bool = False) -> None:
        self._stamp = source.settled_stamp(self._root, self._path)
        self._readings += 1
        try:
            document, self._version = self._make_document(), self._readings
        except CltreeError as error:
            document, self._version = Document(str(error)), 0
        if is_unfolded:
            document.folded_as = ""
        self._show(document)

    def _unfold(self) -> None:
        self._document.folded_as, self._anchor = "", None
        self._show(self._document)
        self._start_hunk(0)

    def _rearrange(self) -> None:
        """Catch up with the view and the remarks."""
        if not self._document.rows:
            return
        places, offset, hunk = self._places(), self._window.line_of(self._cursor), self.hunk()
        is_changed = self._document.arrange(self.view)
        self._window.forget_layout()
        if is_changed:
            self._found = None
            self._return_to(places, offset)
            if self._document.line_at(self._cursor) != places[0][0]:  # It is no longer shown.
                self._start_hunk(hunk)

    def _places(self) -> list[tuple[int, int]]:
        rows = (self._cursor, self._anchor) if self._document.rows else ()
        return [_place(self._document, row) for row in rows if row is not None]

    def _return_to(self, places: list[tuple[int, int]], offset: int) -> None:
        cursor, *anchor = (self._row_at(*place) for place in places)
        self._anchor = anchor[0] if anchor else None
        self._put(cursor, offset)

    def _row_at(self, line: int, extra: int) -> int:
        first = self._clamp(self._document.row_of(line))
        row = self._clamp(first + extra)
        while row > first and self._document.line_at(row) > line:
            row -= 1
        return row

    def _clamp(self, row: int) -> int:
        return max(min(row, len(self._document.rows) - 1), 0)

    def _set_cursor(self, row: int) -> None:
        document, wanted = self._document, self._clamp(row)
        step = -1 if wanted < self._cursor else 1
        near = (wanted, wanted + step, wanted - step) if document.rows else ()
        rows = (row for row in near if row == self._clamp(row))
        self._cursor = next((row for row in rows if document.kind(row) not in ("rule", "gap")), 0)

    def _go(self, row: int, margin: int = _MARGIN) -> None:
        self._set_cursor(row)
        self._window.reveal((self._cursor, 0), self._window.end_of(self._cursor), margin)

    def _put(self, row: int, offset: int) -> None:
        """Move to a row, and have it so many lines down the screen."""
        self._cursor = row = self._clamp(row)
        self._window.top = self._window.after((row, 0), -offset)
        self._go(row, margin=0)

    def _start_hunk(self, index: int) -> None:
        """Show it from its rule, which says the most about it, if that leaves room for it."""
        document, window = self._document, self._window
        rule = row = document.hunks[index].start
        while rule and document.kind(rule) != "rule" and row - rule < window.height // 2:
            rule -= 1
        self._put(row, sum(map(window.height_of, range(rule, row))) + (index == 0))
        if window.height_of(row) > window.height // 2:
            window.reveal_change(row)

    def _find(self, place: TextPosition, *, backwards: bool) -> str:
        self._found = found = self._document.rows.find(self._query, place, backwards=backwards)
        if not found:
            return "No match"
        window = self._window
        if not window.top[0] <= found[0] <= window.bottom[0]:
            self._put(found[0], window.height // 2)
        self._go(found[0])
        window.reveal_text(found, len(self._query), 0)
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
        if self._window.left:  # In the middle, which a narrow border leaves out first.
            parts.insert(1, f"column {self._window.left + 1:,}")
        return " · ".join(parts)


def _place(document: Document, row: int) -> tuple[int, int]:
    """A row's line, and which of that line's rows it is: in a diff, several can share one."""
    line = document.line_at(row)
    return line, max(row - document.row_of(line), 0)


def _line_map(old: Document, new: Document) -> Callable[[int], int]:
    before, after = old.file.text, new.file.text
    is_compared = before != after and max(len(before), len(after)) <= LARGEST_DIFF_BYTES
    found = FileDiff(before, after).differences if is_compared else []
    return lambda line: map_line(line, found)
