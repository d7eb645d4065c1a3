"""The second layer of the screen: moving the cursor, and the margins that hold it."""

from __future__ import annotations

from cltree.terminal.emulator import modes
from cltree.terminal.emulator.grid import Grid


class Motion(Grid):
    def carriage_return(self) -> None:
        self.cursor.x = self.left if self.cursor.x >= self.left else 0
        self.wrap_pending = False

    def linefeed(self) -> None:
        self.index()
        if modes.NEW_LINE in self.mode:
            self.carriage_return()

    def next_line(self) -> None:
        self.index()
        self.carriage_return()

    def start_row(self, right: int, down: int) -> None:
        """A carriage return, then moves forward and down."""
        cursor = self.cursor
        if right < self.quick_limit and cursor.y + down <= self.bottom:
            cursor.x, cursor.y, self.wrap_pending = right, cursor.y + down, False
            return
        self.carriage_return()
        if right:
            self.cursor_forward(right)
        self.cursor_down(down)

    def backspace(self) -> None:
        self.cursor_back()

    def cursor_up(self, count: int | None = None) -> None:
        y = self.cursor.y
        self.cursor.y = max(y - (count or 1), self.top if y >= self.top else 0)
        self.wrap_pending = False

    def cursor_down(self, count: int | None = None) -> None:
        cursor = self.cursor
        limit = self.bottom if cursor.y <= self.bottom else self.lines - 1
        y = cursor.y + (count or 1)
        cursor.y = y if y < limit else limit
        self.wrap_pending = False

    def cursor_forward(self, count: int | None = None) -> None:
        cursor = self.cursor
        limit = self.right if cursor.x <= self.right else self.columns - 1
        x = cursor.x + (count or 1)
        cursor.x = x if x < limit else limit
        self.wrap_pending = False

    def cursor_back(self, count: int | None = None) -> None:
        cursor, count = self.cursor, count or 1
        limit = self.left if cursor.x >= self.left else 0
        any_line = modes.REVERSE_WRAP_ANY_LINE in self.mode
        if modes.AUTOWRAP in self.mode and (any_line or modes.REVERSE_WRAP in self.mode):
            count -= self.wrap_pending
            while count > cursor.x - limit:
                if not any_line and not (cursor.y and self.rows[cursor.y - 1].wrapped):
                    break
                count -= cursor.x - limit + 1
                cursor.x = self.right
                cursor.y = self.bottom if any_line and cursor.y in (0, self.top) else cursor.y - 1
        cursor.x = max(cursor.x - count, limit)
        self.wrap_pending = False

    def cursor_to_column(self, column: int | None = None) -> None:
        x = column - 1 if column else 0
        if modes.ORIGIN in self.mode:
            self.cursor.x = min(self.left + x, self.right)
        else:
            self.cursor.x = x if x < self.columns else self.columns - 1
        self.wrap_pending = False

    def cursor_to_line(self, line: int | None = None) -> None:
        first, last = (self.top, self.bottom) if modes.ORIGIN in self.mode else (0, self.lines - 1)
        self.cursor.y = min(first + (line or 1) - 1, last)
        self.wrap_pending = False

    def cursor_position(self, line: int | None = None, column: int | None = None) -> None:
        self.cursor_to_line(line)
        self.cursor_to_column(column)

    def origin(self) -> tuple[int, int]:
        return (self.left, self.top) if modes.ORIGIN in self.mode else (0, 0)

    def advance_columns(self, count: int = 1) -> None:
        self.cursor_to_column(self.cursor.x - self.origin()[0] + 1 + (count or 1))

    def advance_lines(self, count: int = 1) -> None:
        self.cursor_to_line(self.cursor.y - self.origin()[1] + 1 + (count or 1))

    def tab(self, count: int = 1) -> None:
        x, count, limit = self.cursor.x, count or 1, self.right
        stops = sorted(stop for stop in self.tabstops if x < stop < limit)
        self.cursor.x = stops[count - 1] if count <= len(stops) else limit

    def tab_back(self, count: int = 1) -> None:
        limit, count = self.origin()[0], count or 1
        stops = sorted(stop for stop in self.tabstops if limit < stop < self.cursor.x)
        self.cursor.x = stops[-count] if count <= len(stops) else limit
        self.wrap_pending = False

    def reset_tab_stops(self, how: int = 0) -> None:
        if how == 5:
            self.tabstops = set(range(8, self.columns, 8))

    def set_margins(self, top: int | None = None, bottom: int | None = None) -> None:
        top, bottom = top or 1, min(bottom or self.lines, self.lines)
        if top < bottom:
            self.top, self.bottom = top - 1, bottom - 1
            self.cursor_position()

    def set_side_margins(self, left: int, right: int) -> None:
        left, right = left or 1, min(right or self.columns, self.columns)
        if left < right:
            self.left, self.right = left - 1, right - 1
            self.choose_drawing()
            self.cursor_position()
