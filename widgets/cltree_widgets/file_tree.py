"""The file tree: a flat list of rows in a box, whose right edge is the scrollbar."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message
from textual.strip import Strip

from cltree_widgets.drawn import DrawnWidget
from cltree_widgets.tree_text import (
    DIM,
    PLAIN,
    TreeRow,
    draw_row,
    draw_rule,
    escape,
    shorten,
    to_segments,
)

ACCENT = Style(color="green")
_BOLD = Style(bold=True)
_WHEEL_ROWS = 3
_CURSOR_MARGIN = 2


class TreeRows(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> TreeRow: ...


class TreeFrame(NamedTuple):
    """All that is drawn besides the rows."""

    title: str = ""
    footer: str = ""
    placeholder: str = ""
    """Stands in for the rows when there are none."""
    query: str | None = None
    """The text of the search field, while there is one."""
    is_active: bool = False
    has_cursor: bool = True
    marks_cursor: bool = False
    """As if it had the keyboard."""


class FileTree(DrawnWidget):
    DEFAULT_CSS = "FileTree { width: 1fr; height: 1fr; }"

    @dataclass
    class RowClicked(Message):
        tree: FileTree
        key: str
        is_right_click: bool = False

    @dataclass
    class BlankClicked(Message):
        tree: FileTree

    @dataclass
    class BorderDragged(Message):
        screen_x: int
        is_dropped: bool

    def __init__(self, *, is_last: bool = True) -> None:
        """In a stack of sections, each but the last is closed by the next one's title."""
        super().__init__()
        self.is_first, self._is_last = True, is_last
        self.rows: TreeRows = ()
        self.cursor = 0
        self.top = 0
        self.frame = TreeFrame()
        self._is_dragging = False
        self._holds_border = False
        self._pressed: tuple[str | None, int] | None = None
        self._last_click = (-1, -1), 0.0
        self._follows_cursor = True

    @property
    def page(self) -> int:
        """How many rows fit."""
        return max(self.size.height - self._is_last - self._first_line, 1)

    @property
    def _first_line(self) -> int:
        return 1 if self.frame.query is None else 3

    def show(self, rows: TreeRows, cursor: int, frame: TreeFrame, *, follow: bool = False) -> None:
        """Draw these rows. Unless told to follow the cursor, keep it where it is on screen."""
        if self.top and not follow:
            self.top += cursor - self.cursor
        self.rows, self.cursor, self.frame = rows, cursor, frame
        self._follows_cursor |= follow
        self._replace_lines(self._draw(margin=_CURSOR_MARGIN if follow else 0))

    def scroll_rows_to(self, top: int) -> None:
        self.top, self._follows_cursor = top, False
        self._replace_lines(self._draw())

    def on_click(self, event: events.Click) -> None:
        event.stop()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.scroll_rows_to(self.top + _WHEEL_ROWS)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.scroll_rows_to(self.top - _WHEEL_ROWS)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._is_dragging, self._pressed = False, None
        if event.button == 1 and self._is_on_scrollbar(event):
            self._is_dragging = True
            self.capture_mouse()
            self._drag_to(event.y)
        elif event.button == 1 and event.x == 0:
            self._is_dragging = self._holds_border = True
            self.capture_mouse()
        elif event.button in (1, 3):
            # The row is settled now, as the rows may have moved by the time of the release.
            line = event.y - self._first_line
            is_inside = 0 <= line < self.page and 0 < event.x < self.size.width - 1
            key = (
                self.rows[self.top + line].key
                if is_inside and self.top + line < len(self.rows)
                else None
            )
            self._pressed = key, event.screen_y
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._holds_border:
            self.post_message(self.BorderDragged(event.screen_x, is_dropped=False))
        elif self._is_dragging and self.app.mouse_captured is self:
            self._drag_to(event.y)

    def on_mouse_up(self, event: events.MouseUp) -> None:
        if self._holds_border:
            self._holds_border = False
            self.post_message(self.BorderDragged(event.screen_x, is_dropped=True))
        elif self._pressed and self._pressed[1] == event.screen_y:
            self._click(self._pressed[0], event)
        self._pressed = None
        self.release_mouse()

    def _click(self, key: str | None, event: events.MouseUp) -> None:
        (last_place, last_time), place = self._last_click, (event.screen_x, event.screen_y)
        self._last_click = place, event.time
        if place != last_place or event.time - last_time > self.app.CLICK_CHAIN_TIME_THRESHOLD:
            message = self.RowClicked(self, key, event.button == 3) if key is not None else None
            self.post_message(message or self.BlankClicked(self))

    def _is_on_scrollbar(self, event: events.MouseEvent) -> bool:
        return self._is_dragging or (event.x == self.size.width - 1 and len(self.rows) > self.page)

    def _drag_to(self, y: int) -> None:
        share = (y - self._first_line) / max(self.page - 1, 1)
        self.scroll_rows_to(round(share * (len(self.rows) - self.page)))

    def _draw(self, margin: int = 0) -> list[Strip]:
        width, height = self.size
        if width < 6 or height <= self._first_line + self._is_last:
            return [Strip.blank(width, PLAIN)] * height
        self._settle_top(min(margin, (self.page - 1) // 2))
        edge = ACCENT if self.frame.is_active else DIM
        side = Segment("│", edge)
        lines = [draw_rule("╭╮" if self.is_first else "├┤", self.frame.title, _BOLD, edge, width)]
        if self.frame.query is not None:
            lines.append([side, *self._draw_query(self.frame.query, width - 2), side])
            lines.append(draw_rule("├┤", "", edge, edge, width))
        thumb = self._thumb()
        for line in range(self.page):
            right = Segment("┃", edge + Style(dim=False)) if line in thumb else side
            lines.append([side, *self._draw_row(self.top + line, width - 2), right])
        lines += [draw_rule("╰╯", self.frame.footer, DIM, edge, width)] * self._is_last
        return [Strip([part for part in line if part.text], width) for line in lines]

    def _settle_top(self, margin: int) -> None:
        if self._follows_cursor:
            lowest = self.cursor + margin + 1 - self.page
            self.top = min(max(self.top, lowest), self.cursor - margin)
        self.top = max(min(self.top, len(self.rows) - self.page), 0)

    def _thumb(self) -> range:
        hidden = len(self.rows) - self.page
        if hidden <= 0:
            return range(0)
        length = max(self.page * self.page // len(self.rows), 1)
        start = round(self.top / hidden * (self.page - length))
        return range(start, start + length)

    def _draw_row(self, index: int, width: int) -> list[Segment]:
        if index < len(self.rows):
            is_cursor, is_active = (
                self.frame.has_cursor and index == self.cursor,
                self.frame.is_active or self.frame.marks_cursor,
            )
            return draw_row(self.rows[index], width, is_cursor=is_cursor, is_active=is_active)
        text = f" {self.frame.placeholder}" if index == 0 else ""
        segments = to_segments(shorten(escape(text, DIM), width, tail=0))
        return Segment.adjust_line_length(segments, width, PLAIN)

    def _draw_query(self, query: str, width: int) -> list[Segment]:
        text = to_segments(shorten(escape(query, PLAIN), width - 5, tail=width))
        segments = [Segment(" / ", ACCENT), *text, Segment(" ", Style(reverse=True))]
        return Segment.adjust_line_length(segments, width, PLAIN)
