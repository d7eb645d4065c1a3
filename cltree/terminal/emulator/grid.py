"""The first layer of the screen: rows, drawing and scrolling."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import pyte

from cltree.terminal.emulator import cells as text_cells
from cltree.terminal.emulator import modes
from cltree.terminal.emulator.cells import LONGEST_CLUSTER, simple_cells
from cltree.terminal.emulator.row import Row
from cltree.terminal.emulator.scrollback import History
from cltree.terminal.emulator.style import PLAIN, apply_sgr, erased
from cltree.terminal.emulator.widths import Widths

Step = Callable[[], object] | int | str
"""What a sequence does. The two commonest need no call: a column to go to, and SGR parameters."""
_PLAIN_RUNS = [(PLAIN,) * count for count in range(256)]


class Grid(pyte.Screen):
    """Keeps pyte's cursor, modes and tab stops, and replaces its per-character buffer.

    The cursor is always on a cell. After a character lands in the last column ``wrap_pending`` is
    set, as in xterm. The bottom and right margins are inclusive.
    """

    def __init__(self, columns: int, lines: int, scrollback: int) -> None:
        self.history = History(scrollback, columns)
        self.widths = Widths()
        self.last_text = ""
        """What was drawn since the last control or sequence."""
        super().__init__(columns, lines)

    def reset(self) -> None:
        self.rows = [Row.blank(self.columns) for _ in range(self.lines)]
        self.pen = PLAIN
        self.protection_in_use = ""
        self.wrap_pending = False
        self.is_alternate = False
        self.translation: dict[int, str] | None = None
        self.single_shift: dict[int, str] | None = None
        self.placeholder_rows = 0
        """Rows at the top that scroll away unsaved, as their text is in scrollback already."""
        self._has_joiners = False
        """Whether a cell may end in a joiner, so that even a simple character could join it."""
        self.mode = {modes.AUTOWRAP, modes.CURSOR_VISIBLE}
        self.clear_margins()
        super().reset()

    @property
    def display(self) -> list[str]:
        return ["".join(row.cells) for row in self.rows]

    def clear_margins(self) -> None:
        self.top, self.bottom = 0, self.lines - 1
        self.left, self.right = 0, self.columns - 1
        self.choose_drawing()

    def has_side_margins(self) -> bool:
        return self.left > 0 or self.right < self.columns - 1

    def choose_drawing(self) -> None:
        """Call when anything changes that makes drawing more than overwriting cells."""
        is_unusual = (
            modes.INSERT in self.mode
            or self.has_side_margins()
            or self.translation
            or self.single_shift is not None
        )
        self.quick_limit = 0 if is_unusual else self.columns

    def draw(self, data: str) -> None:
        if data:
            self.last_text = data
            self._draw_with_care(data)

    def play(self, steps: Iterable[tuple[Step, str]]) -> None:
        """Take each step, then draw the text that follows it. This is the hot loop."""
        cursor, limit, pen = self.cursor, self.quick_limit, self.pen
        row, x, last = self.rows[cursor.y], cursor.x, self.last_text
        for step, text in steps:
            if type(step) is int and step < limit:
                x, self.wrap_pending = step, False
            elif type(step) is str:
                self.pen = pen = apply_sgr(pen, step)
            else:
                cursor.x, self.last_text = x, last
                self.cursor_to_column(step + 1) if type(step) is int else step()  # type: ignore[operator]
                cursor, limit, pen = self.cursor, self.quick_limit, self.pen
                row, x = self.rows[cursor.y], cursor.x
            last = text
            if not text:
                continue
            cells = [*text] if text.isascii() else None if self._has_joiners else simple_cells(text)
            if cells is None or (end := x + (count := len(cells))) >= limit:
                cursor.x = x
                self._draw_with_care(text)
                row, x, limit = self.rows[cursor.y], cursor.x, self.quick_limit
                continue
            line = row.cells
            if not (line[x] and line[end]):
                row.cut(x)
                row.cut(end)
            line[x:end] = cells
            row.styles[x:end] = [pen] * count if pen or count > 255 else _PLAIN_RUNS[count]
            x = end
        cursor.x, self.last_text = x, last

    def repeat_character(self, count: int = 1) -> None:
        row, x = self._previous_cell()
        if self.last_text and x >= 0:
            cells = [row.cells[x], ""] if row.cells[x + 1 : x + 2] == [""] else [row.cells[x]]
            # Past a screenful, each further row's worth changes nothing but scrollback.
            count, screenful = count or 1, self.columns * (self.lines + 1)
            if count > screenful:
                count = screenful + (count - screenful) % (self.columns // len(cells))
            self._write(cells * count)

    def index(self) -> None:
        cursor = self.cursor
        self.wrap_pending = False
        if cursor.y != self.bottom:
            if cursor.y < self.lines - 1:
                cursor.y += 1
        elif self.left <= cursor.x <= self.right:
            self.scroll_up()

    def reverse_index(self) -> None:
        cursor = self.cursor
        self.wrap_pending = False
        if cursor.y != self.top:
            cursor.y = max(cursor.y - 1, 0)
        elif self.left <= cursor.x <= self.right:
            self.scroll_down()

    def scroll_up(self, count: int = 1) -> None:
        count = min(count or 1, self.bottom + 1 - self.top)
        if self.top == 0 and not self.is_alternate and not self.has_side_margins():
            for row in self.rows[:count]:
                if self.placeholder_rows:
                    self.placeholder_rows -= 1
                else:
                    self.history.append(row)
        self.shift_rows(self.top, -count)

    def scroll_down(self, count: int = 1) -> None:
        self.shift_rows(self.top, count or 1)

    def shift_rows(self, start: int, count: int) -> None:
        """Move the rows from here to the bottom margin down, or up if negative."""
        end, left, right = self.bottom + 1, self.left, self.right + 1
        lost = min(abs(count), end - start)
        kept = self.rows[start : end - lost] if count > 0 else self.rows[start + lost : end]
        fresh = [Row.blank(self.columns, erased(self.pen)) for _ in range(lost)]
        moved = fresh + kept if count > 0 else kept + fresh
        if right - left == self.columns:
            self.rows[start:end] = moved
            return
        parts = [row.part(left, right) for row in moved]
        for row, part in zip(self.rows[start:end], parts, strict=True):
            row.put(left, part.cells, part.styles)

    def _previous_cell(self) -> tuple[Row, int]:
        row = self.rows[self.cursor.y]
        x = self.cursor.x if self.wrap_pending else self.cursor.x - 1
        return row, x - 1 if x > 0 and not row.cells[x] else x

    def _draw_with_care(self, text: str) -> None:
        if self.single_shift is not None:
            self._draw_clusters(text[0].translate(self.single_shift))
            text, self.single_shift = text[1:], None
            self.choose_drawing()
        if self.translation:
            text = text.translate(self.translation)
        if text.isascii():
            self._write(text)
        else:
            self._draw_clusters(text)

    def _draw_clusters(self, text: str) -> None:
        if not self._has_joiners and (cells := simple_cells(text)):
            self._write(cells)
            return
        while self._join(text[0]):
            if not (text := text[1:]):
                return
        room = self.quick_limit - self.cursor.x
        if len(text) < room:
            whole = text_cells.clustered(text, self.widths)
            if whole and len(whole[0]) < room:  # Away from the edge, no cluster has to move.
                self._has_joiners |= whole[1]
                self._write(whole[0])
                return
        for piece in text_cells.pieces(text):
            if self._join(piece[0]) and not (piece := piece[1:]):
                continue
            if cells := simple_cells(piece):
                self._write(cells)
            elif width := text_cells.width_alone(piece, self.widths):
                self._write([piece, ""][:width])

    def _join(self, character: str) -> bool:
        """Add a character to the cell before the cursor, if it belongs there."""
        row, x = self._previous_cell()
        if x < 0:
            return False
        cluster, old = row.cells[x], 1 + (row.cells[x + 1 : x + 2] == [""])
        if not (new := text_cells.width_joined(cluster, old, character, self.widths)):
            return False
        row.cells[x] = cluster = (cluster + character)[:LONGEST_CLUSTER]
        self._has_joiners |= text_cells.is_open(cluster, self.widths)
        if new != old:  # Draw it again, which may take it to the next row.
            if modes.INSERT in self.mode:
                row.shift(x, self.right + 1 if x < self.right else self.columns, -old, PLAIN)
            else:
                row.fill(x, x + old, erased(self.pen))
            self.cursor.x, self.wrap_pending = x, False
            self._write([cluster, ""][:new])
        return True

    def _write(self, cells: Sequence[str]) -> None:
        cursor, wraps = self.cursor, modes.AUTOWRAP in self.mode
        start = 0
        while start < len(cells):
            edge = self.right + 1 if cursor.x <= self.right else self.columns
            width = 2 if start + 1 < len(cells) and not cells[start + 1] else 1
            if wraps and (self.wrap_pending or cursor.x + width > edge):
                self._wrap(edge if self.wrap_pending else cursor.x)
                edge = self.right + 1
            x = min(cursor.x, edge - width)
            end = min(start + edge - x, len(cells))
            if end < len(cells) and not cells[end]:
                end -= 1
            count, row = end - start, self.rows[cursor.y]
            if modes.INSERT in self.mode and self.left <= x <= self.right:
                row.shift(x, edge, count, PLAIN)
            row.put(x, cells[start:end], [self.pen] * count)
            self.wrap_pending = x + count == edge
            cursor.x = min(x + count, edge - 1)
            start = end

    def _wrap(self, used: int) -> None:
        if not self.has_side_margins():
            self.rows[self.cursor.y].wrapped = used
        self.index()
        self.cursor.x = self.left
