"""The third layer of the screen: erasing, inserting, deleting and rectangles."""

from __future__ import annotations

from typing import Any

from cltree.terminal.emulator.cells import simple_cells
from cltree.terminal.emulator.motion import Motion
from cltree.terminal.emulator.row import Row
from cltree.terminal.emulator.style import (
    DEC_PROTECTED,
    ISO_PROTECTED,
    PLAIN,
    erased,
    protection,
    with_protection,
)


class Editing(Motion):
    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        row, x = self.rows[self.cursor.y], self.cursor.x
        if how == 0:
            # A pending wrap stays, and its character with it, as in tmux and Alacritty. xterm drops
            # both, which eats a letter of `grep --color` wherever a match ends in the last column.
            if self.wrap_pending and x == self.columns - 1:
                return
            self.wrap_pending = False
            if self.pen or self.protection_in_use or not row.cells[x]:
                self._erase(row, x, self.columns, private)
            else:  # As at the end of most rows of a repaint.
                count = self.columns - x
                row.cells[x:], row.styles[x:], row.wrapped = [" "] * count, [PLAIN] * count, 0
        elif how in (1, 2):
            self.wrap_pending = False
            self._erase(row, 0, x + 1 if how == 1 else self.columns, private)

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        selective, y = kwargs.get("private", False), self.cursor.y
        if how == 3:
            self.history.clear()
        elif how <= 2:
            for row in (self.rows[y + 1 :], self.rows[:y], self.rows)[how]:
                self._erase(row, 0, self.columns, selective)
            self.erase_in_line(how, selective)

    def selective_erase_in_line(self, how: int = 0) -> None:
        self.erase_in_line(how, private=True)

    def selective_erase_in_display(self, how: int = 0) -> None:
        self.erase_in_display(how, private=True)

    def erase_characters(self, count: int | None = None) -> None:
        x = self.cursor.x
        self._erase(self.rows[self.cursor.y], x, min(x + (count or 1), self.columns), False)
        self.wrap_pending = False

    def insert_characters(self, count: int | None = None) -> None:
        self._shift_characters(count or 1)

    def delete_characters(self, count: int | None = None) -> None:
        self._shift_characters(-(count or 1))

    def insert_lines(self, count: int | None = None) -> None:
        self._shift_lines(count or 1)

    def delete_lines(self, count: int | None = None) -> None:
        self._shift_lines(-(count or 1))

    def insert_columns(self, count: int = 1) -> None:
        self._shift_columns(self.cursor.x, count or 1)

    def delete_columns(self, count: int = 1) -> None:
        self._shift_columns(self.cursor.x, -(count or 1))

    def scroll_left(self, count: int = 1) -> None:
        self._shift_columns(self.left, -(count or 1))

    def scroll_right(self, count: int = 1) -> None:
        self._shift_columns(self.left, count or 1)

    def back_index(self) -> None:
        if self.cursor.x == self.left:
            self.scroll_right()
        else:
            self.cursor_back()

    def forward_index(self) -> None:
        if self.cursor.x == self.right:
            self.scroll_left()
        else:
            self.cursor_forward()

    def alignment_display(self) -> None:
        self.clear_margins()
        self.cursor_position()
        self.rows = [Row(["E"] * self.columns, [PLAIN] * self.columns) for _ in self.rows]

    def select_protection(self, how: int = 0) -> None:
        self.protection_in_use = DEC_PROTECTED
        self.pen = with_protection(self.pen, DEC_PROTECTED if how == 1 else "")

    def start_guarded_area(self) -> None:
        self.protection_in_use = ISO_PROTECTED
        self.pen = with_protection(self.pen, ISO_PROTECTED)

    def end_guarded_area(self) -> None:
        self.pen = with_protection(self.pen, "")

    def fill_rectangle(self, code: int = 0, *corners: int) -> None:
        if 32 <= code < 127 or (160 <= code <= 255 and simple_cells(chr(code))):
            rows, start, end = self._rectangle(*corners[:4])
            for row in rows:
                row.fill(start, end, self.pen, chr(code))

    def erase_rectangle(self, *corners: int) -> None:
        rows, start, end = self._rectangle(*corners[:4])
        for row in rows:
            row.fill(start, end, erased(self.pen))

    def selective_erase_rectangle(self, *corners: int) -> None:
        rows, start, end = self._rectangle(*corners[:4])
        for row in rows:
            self._erase(row, start, end, True)

    def copy_rectangle(self, *parameters: int) -> None:
        rows, start, end = self._rectangle(*parameters[:4])
        targets, x, limit = self._rectangle(*parameters[5:7])
        parts = [row.part(start, min(end, start + limit - x)) for row in rows]
        for target, part in zip(targets, parts, strict=False):
            target.put(x, part.cells, part.styles)

    def _rectangle(
        self, top: int = 0, left: int = 0, bottom: int = 0, right: int = 0
    ) -> tuple[list[Row], int, int]:
        x, y = self.origin()
        start, end = x + (left or 1) - 1, min(x + (right or self.columns), self.columns)
        if start >= end:
            return [], 0, 0
        return self.rows[y + (top or 1) - 1 : y + (bottom or self.lines)], start, end

    def _erase(self, row: Row, start: int, end: int, selective: bool) -> None:
        blank = erased(self.pen)
        if end == self.columns:
            row.wrapped = 0
        if self.protection_in_use == ISO_PROTECTED or (selective and self.protection_in_use):
            for first, last, style in list(row.runs()):
                if first < end and last > start and not protection(style):
                    row.fill(max(first, start), min(last, end), blank)
        else:
            row.fill(start, end, blank)

    def _is_within_margins(self) -> bool:
        return self.top <= self.cursor.y <= self.bottom and self.left <= self.cursor.x <= self.right

    def _shift_characters(self, count: int) -> None:
        if self.left <= self.cursor.x <= self.right:
            self.rows[self.cursor.y].shift(self.cursor.x, self.right + 1, count, erased(self.pen))
            self.wrap_pending = False

    def _shift_lines(self, count: int) -> None:
        if self._is_within_margins():
            self.shift_rows(self.cursor.y, count)
            self.carriage_return()

    def _shift_columns(self, start: int, count: int) -> None:
        if self._is_within_margins():
            for row in self.rows[self.top : self.bottom + 1]:
                row.shift(start, self.right + 1, count, erased(self.pen))
