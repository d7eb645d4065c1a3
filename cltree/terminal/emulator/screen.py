"""The whole screen: modes, saved cursors, character sets, the alternate screen and resizing."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pyte.charsets import VT100_MAP

from cltree.terminal.emulator import modes
from cltree.terminal.emulator.editing import Editing
from cltree.terminal.emulator.reflow import reflow
from cltree.terminal.emulator.row import Row
from cltree.terminal.emulator.style import PLAIN, Style

_CHARSETS = {
    "0": {code: VT100_MAP[code] for code in range(0x60, 0x7F)} | {0x5F: " ", 0x68: "␤", 0x69: "␋"},
    "A": {ord("#"): "£"},
}
_DEEPEST_KEYBOARD_STACK = 16


class SavedCursor(NamedTuple):
    x: int = 0
    y: int = 0
    wrap_pending: bool = False
    pen: Style = PLAIN
    has_origin: bool = False
    charsets: str = "BBBB"
    charset: int = 0


@dataclass
class Page:
    """What the main and the alternate screen each have of their own."""

    rows: list[Row] = field(default_factory=list)
    saved: SavedCursor = SavedCursor()  # noqa: RUF009 (immutable)
    keyboard_flags: list[int] = field(default_factory=lambda: [0])


class Screen(Editing):
    def reset(self) -> None:
        super().reset()
        self.page = Page()
        self.hidden_page = Page([Row.blank(self.columns) for _ in range(self.lines)])
        self.charsets = "BBBB"
        self.cursor_shape = 0
        self.modify_other_keys = 0
        self.saved_modes: dict[int, bool] = {}

    def soft_reset(self) -> None:
        self.mode -= {modes.INSERT, modes.ORIGIN, modes.SIDE_MARGINS, modes.REVERSE_WRAP}
        self.mode -= {modes.APPLICATION_CURSOR, modes.APPLICATION_KEYPAD}
        self.mode.discard(modes.REVERSE_WRAP_ANY_LINE)
        self.mode.add(modes.AUTOWRAP)
        self._switch_mode(modes.CURSOR_VISIBLE, True)
        self.pen, self.protection_in_use, self.cursor_shape = PLAIN, "", 0
        self.page.saved = SavedCursor()
        self.charsets = "BBBB"
        self.invoke_charset(0)
        self.clear_margins()

    def set_mode(self, *numbers: int, **kwargs: Any) -> None:
        for mode in _known_modes(numbers, kwargs.get("private", False)):
            self._switch_mode(mode, True)

    def reset_mode(self, *numbers: int, **kwargs: Any) -> None:
        for mode in _known_modes(numbers, kwargs.get("private", False)):
            self._switch_mode(mode, False)

    def set_private_mode(self, *numbers: int) -> None:
        self.set_mode(*numbers, private=True)

    def reset_private_mode(self, *numbers: int) -> None:
        self.reset_mode(*numbers, private=True)

    def save_private_mode(self, *numbers: int) -> None:
        self.saved_modes.update({mode: mode in self.mode for mode in _known_modes(numbers, True)})

    def restore_private_mode(self, *numbers: int) -> None:
        for mode in _known_modes(numbers, True):
            if mode in self.saved_modes:
                self._switch_mode(mode, self.saved_modes[mode])

    def save_cursor_or_set_side_margins(self, left: int = 0, right: int = 0) -> None:
        if modes.SIDE_MARGINS in self.mode:
            self.set_side_margins(left, right)
        else:
            self.save_cursor()

    def save_cursor(self) -> None:
        position = (self.cursor.x, self.cursor.y, self.wrap_pending)
        has_origin = modes.ORIGIN in self.mode
        self.page.saved = SavedCursor(*position, self.pen, has_origin, self.charsets, self.charset)

    def restore_cursor(self) -> None:
        saved = self.page.saved
        (self.mode.add if saved.has_origin else self.mode.discard)(modes.ORIGIN)
        x, y = self.origin()
        self.cursor_position(max(saved.y - y, 0) + 1, max(saved.x - x, 0) + 1)
        self.wrap_pending = saved.wrap_pending and self.cursor.x in (self.right, self.columns - 1)
        self.pen, self.charsets = saved.pen, saved.charsets
        self.invoke_charset(saved.charset)

    def designate_charset(self, slot: int, name: str) -> None:
        self.charsets = self.charsets[:slot] + name + self.charsets[slot + 1 :]
        self.invoke_charset(self.charset)

    def invoke_charset(self, slot: int) -> None:
        self.charset = slot
        self.translation = _CHARSETS.get(self.charsets[slot])
        self.choose_drawing()

    def invoke_charset_once(self, slot: int) -> None:
        self.single_shift = _CHARSETS.get(self.charsets[slot], {})
        self.choose_drawing()

    def shift_in(self) -> None:
        self.invoke_charset(0)

    def shift_out(self) -> None:
        self.invoke_charset(1)

    def set_cursor_shape(self, shape: int = 0) -> None:
        if shape <= 6:
            self.cursor_shape = shape

    def set_key_modifiers(self, resource: int = 0, value: int = 0) -> None:
        if resource == 4 or (resource, value) == (0, 0):
            self.modify_other_keys = min(value, 3)

    def disable_key_modifiers(self, resource: int = 0) -> None:
        if resource == 4:
            self.modify_other_keys = 0

    def push_keyboard_flags(self, flags: int = 0) -> None:
        self.page.keyboard_flags.append(flags & 31)
        del self.page.keyboard_flags[:-_DEEPEST_KEYBOARD_STACK]

    def pop_keyboard_flags(self, count: int = 1) -> None:
        self.page.keyboard_flags = self.page.keyboard_flags[: -(count or 1)] or [0]

    def set_keyboard_flags(self, flags: int = 0, how: int = 1) -> None:
        old = self.page.keyboard_flags[-1]
        self.page.keyboard_flags[-1] = {2: old | flags, 3: old & ~flags}.get(how, flags) & 31

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        lines, columns = lines or self.lines, columns or self.columns
        if (lines, columns) == (self.lines, self.columns):
            return
        self.tabstops |= {stop for stop in range(8, columns, 8) if stop >= self.columns}
        self.lines, self.columns = lines, columns
        self.clear_margins()
        cursor, hidden = self.cursor, self.hidden_page
        here = SavedCursor(cursor.x, cursor.y, self.wrap_pending)
        if self.is_alternate:
            hidden.rows, hidden.saved = self._reflow(hidden.rows, hidden.saved)
            self.rows = self._crop(self.rows[max(cursor.y + 1 - lines, 0) :])
            here = SavedCursor(min(cursor.x, columns - 1), min(cursor.y, lines - 1))
        else:
            self.rows, here = self._reflow(self.rows, here)
            hidden.rows = self._crop(hidden.rows)
        cursor.x, cursor.y, self.wrap_pending = here.x, here.y, here.wrap_pending

    def _crop(self, rows: list[Row]) -> list[Row]:
        kept = [row.fit(self.columns) for row in rows[: self.lines]]
        return kept + [Row.blank(self.columns) for _ in range(self.lines - len(kept))]

    def _reflow(self, rows: list[Row], cursor: SavedCursor) -> tuple[list[Row], SavedCursor]:
        history, y = self.history, min(cursor.y, len(rows) - 1)
        used = max([y, *(index for index, row in enumerate(rows) if row.length())]) + 1
        was_full = used == len(rows)
        start = history.pop_unfinished_line()
        history.set_columns(self.columns)
        position = (cursor.x + cursor.wrap_pending, y + len(start))
        rows, (x, y) = reflow(start + rows[:used], self.columns, position)
        while len(rows) > self.lines and y > 0:
            history.append(rows.pop(0))
            y -= 1
        while was_full and len(rows) < self.lines and history.reach(1):
            rows.insert(0, history.pop())
            y += 1
        moved = cursor._replace(x=min(x, self.columns - 1), y=y, wrap_pending=x >= self.columns)
        return self._crop(rows), moved

    def _switch_mode(self, mode: int, on: bool) -> None:
        for group in (modes.MOUSE_TRACKING, modes.ALTERNATE_SCREENS):
            if mode in group:
                self.mode -= group
        if on and mode in modes.MOUSE_ENCODINGS:
            self.mode -= modes.MOUSE_ENCODINGS
        (self.mode.add if on else self.mode.discard)(mode)
        if mode == modes.CURSOR_VISIBLE:
            self.cursor.hidden = not on
        elif mode == modes.ORIGIN:
            self.cursor_position()
        elif mode == modes.SAVED_CURSOR:
            (self.save_cursor if on else self.restore_cursor)()
        elif mode == modes.INSERT:
            self.choose_drawing()
        elif mode == modes.SIDE_MARGINS and not on:
            self.left, self.right = 0, self.columns - 1
            self.wrap_pending &= self.cursor.x == self.right
            self.choose_drawing()
        elif mode == modes.WIDE_COLUMNS:  # The width is the user's; the side effects remain.
            self.clear_margins()
            self.cursor_position()
            self.erase_in_display(2)
        elif mode in modes.ALTERNATE_SCREENS:
            self._switch_screen(mode, on)

    def _switch_screen(self, mode: int, on: bool) -> None:
        if on and mode == modes.ALTERNATE_WITH_CURSOR:
            self.save_cursor()
        if not on and mode == modes.ALTERNATE_CLEARED_ON_EXIT and self.is_alternate:
            self.erase_in_display(2)
        if on != self.is_alternate:
            self.page.rows = self.rows
            self.page, self.hidden_page = self.hidden_page, self.page
            self.rows, self.is_alternate = self.page.rows, on
        if mode == modes.ALTERNATE_WITH_CURSOR:
            if on:
                self.erase_in_display(2)
            else:
                self.restore_cursor()


def _known_modes(numbers: tuple[int, ...], private: bool) -> list[int]:
    if private:
        return [mode for mode in map(modes.private, numbers) if mode in modes.KNOWN_PRIVATE]
    return [mode for mode in numbers if mode in modes.KNOWN_ANSI]
