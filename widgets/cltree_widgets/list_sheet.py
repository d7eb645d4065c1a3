"""A box of entries, each a few lines tall, with a cursor on one of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from cltree_widgets.tree_text import PLAIN, shorten, spell, to_segments

Line = Sequence[tuple[str, str]]
"""Pieces of any text, each with its style."""
Entry = Sequence[Line]


class ListSheet(Widget):
    DEFAULT_CSS = """
    ListSheet {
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
        sheet: ListSheet

    def __init__(self) -> None:
        super().__init__()
        self.cursor = 0
        self._lines: list[tuple[int, bool, Line]] = []
        self._starts = [0]
        self._first = 0

    def show(self, title: str, entries: Sequence[Entry], cursor: int = 0) -> None:
        self.border_title = Content(title)
        self._lines = [
            (index, not place, line)
            for index, entry in enumerate(entries)
            for place, line in enumerate(entry)
        ]
        self._starts = [at for at, (_, is_first, _) in enumerate(self._lines) if is_first]
        self._starts.append(len(self._lines))
        self.move(cursor - self.cursor)

    def move(self, count: int) -> None:
        self.cursor = max(min(self.cursor + count, len(self._starts) - 2), 0)
        start, end = (*self._starts[self.cursor : self.cursor + 2], 0)[:2]
        height = self.size.height or len(self._lines)
        self._first = max(min(max(self._first, end - height), start, len(self._lines) - height), 0)
        self.border_subtitle = "more ↓" if self._first + height < len(self._lines) else ""
        self.refresh()

    def on_resize(self) -> None:
        self.move(0)

    def on_mouse_scroll_down(self) -> None:
        self.move(1)

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and self._first + offset.y < len(self._lines):
            self.move(self._lines[self._first + offset.y][0] - self.cursor)
            self.post_message(self.EntryClicked(self))

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        if self._first + y >= len(self._lines):
            return Strip.blank(width, PLAIN)
        index, is_first, line = self._lines[self._first + y]
        letters = [letter for text, style in line for letter in spell(text, Style.parse(style))]
        segments = [Segment(" ", PLAIN), *to_segments(shorten(letters, width - 2, tail=width // 4))]
        strip = Strip(segments).adjust_cell_length(width, PLAIN)
        if is_first and index == self.cursor:
            return Strip([Segment(strip.text, Style(reverse=True, bold=True))], width)
        return strip
