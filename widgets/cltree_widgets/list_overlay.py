"""A box of entries, each a few lines tall, with a cursor on one of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from cltree_widgets.tree_text import PLAIN, escape, shorten, to_segments

Line = Sequence[tuple[str, str]]
"""Pieces of any text, each with its style."""
ListEntry = Sequence[Line]


class ListOverlay(Widget):
    DEFAULT_CSS = """
    ListOverlay {
        display: none;
        width: 1fr;
        height: 1fr;
        border: round ansi_cyan;
        border-title-style: bold;
        border-title-color: ansi_default;
    }
    """

    @dataclass
    class EntryClicked(Message):
        overlay: ListOverlay

    def __init__(self) -> None:
        super().__init__()
        self.cursor = 0
        self._count, self._top, self._laid_out_height = 0, 0, 0
        self._entry_at: Callable[[int], ListEntry] = lambda place: []
        self._lines: list[tuple[int, bool, Line]] = []
        """Those on screen, each with its entry's place and whether it is that entry's first."""

    def show(
        self, title: str, count: int, entry_at: Callable[[int], ListEntry], cursor: int = 0
    ) -> None:
        """Only the entries on screen are asked for, so the list may be of any length."""
        self.border_title = Content(title)
        self._count, self._entry_at = count, entry_at
        self.move(cursor - self.cursor)

    def move(self, count: int) -> None:
        self.cursor = max(min(self.cursor + count, self._count - 1), 0)
        self._lay_out(self.size.height)
        self.refresh()

    def _lay_out(self, height: int) -> None:
        self._laid_out_height = height
        if not (self._count and height):
            return
        entry_at = cache(self._entry_at)
        top, end = self.cursor, self.cursor + 1
        room = height - len(entry_at(top))
        while top > self._top and len(entry_at(top - 1)) <= room:
            top -= 1
            room -= len(entry_at(top))
        while end < self._count and room > 0:
            room -= len(entry_at(end))
            end += 1
        while top > 0 and len(entry_at(top - 1)) <= room:  # The end leaves room above.
            top -= 1
            room -= len(entry_at(top))
        self._top = top
        self._lines = [
            (place, not row, line)
            for place in range(top, end)
            for row, line in enumerate(entry_at(place))
        ]
        self.border_subtitle = "more ↓" if end < self._count or room < 0 else ""

    def on_mouse_scroll_down(self) -> None:
        self.move(1)

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.y < len(self._lines):
            self.move(self._lines[offset.y][0] - self.cursor)
            self.post_message(self.EntryClicked(self))

    def render_line(self, y: int) -> Strip:
        width, height = self.size
        if height != self._laid_out_height:  # The first paint comes before the resize event.
            self._lay_out(height)
        if y >= len(self._lines):
            return Strip.blank(width, PLAIN)
        index, is_first, line = self._lines[y]
        letters = [letter for text, style in line for letter in escape(text, Style.parse(style))]
        segments = [Segment(" ", PLAIN), *to_segments(shorten(letters, width - 2, tail=width // 4))]
        strip = Strip(segments).adjust_cell_length(width, PLAIN)
        if is_first and index == self.cursor:
            return Strip([Segment(strip.text, Style(reverse=True, bold=True))], width)
        return strip
