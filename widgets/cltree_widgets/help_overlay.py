"""Keys and their meanings, in a box that scrolls."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widget import Widget

_WHEEL_LINES = 3


class HelpEntry(NamedTuple):
    keys: str
    meaning: str
    style: str = "bold"


class Section(NamedTuple):
    title: str
    entries: Sequence[HelpEntry]


class HelpOverlay(Widget):
    DEFAULT_CSS = """
    HelpOverlay {
        display: none;
        width: 1fr;
        height: 1fr;
        padding: 0 1;
        border: round ansi_cyan;
        border-title-style: bold;
        border-title-color: ansi_default;
    }
    """

    def __init__(self, sections: Sequence[Section]) -> None:
        super().__init__()
        self.border_title = "Help"
        self._sections = sections
        self._lines: list[Strip] = []
        self._first = 0

    @property
    def page(self) -> int:
        return max(self.size.height - 1, 1)

    def move(self, count: int) -> None:
        last = max(len(self._lines) - self.size.height, 0)
        self._first = max(min(self._first + count, last), 0)
        self.border_subtitle = "more ↓" if self._first < last else ""
        self.refresh()

    def on_resize(self) -> None:
        self._lines = self._lay_out(self.size.width)
        self.move(0)

    def on_mouse_scroll_down(self) -> None:
        self.move(_WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.move(-_WHEEL_LINES)

    def render_line(self, y: int) -> Strip:
        index = self._first + y
        line = self._lines[index] if index < len(self._lines) else Strip([])
        return line.adjust_cell_length(self.size.width, Style())

    def _lay_out(self, width: int) -> list[Strip]:
        lines = []
        for title, entries in self._sections:
            lines += [Strip([]), Strip([Segment(title, Style(bold=True))])]
            indent = max([10, *(cell_len(entry.keys) for entry in entries)]) + 2
            for keys, meaning, style in entries:
                for text in textwrap.wrap(meaning, max(width - indent, 10)):
                    label = Segment(set_cell_size(keys, indent), Style.parse(style))
                    lines.append(Strip([label, Segment(text, Style())]))
                    keys = ""
        return lines[1:]
