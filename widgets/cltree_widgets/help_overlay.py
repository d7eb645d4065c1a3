"""Keys and their meanings, in a box that scrolls."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widget import Widget

_WHEEL_LINES = 3
_COLUMN, _GAP, _FRAME = 37, 2, 4
WIDTH_OF_TWO_COLUMNS = 2 * _COLUMN + _GAP + _FRAME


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

    def __init__(self) -> None:
        super().__init__()
        self.border_title = "Help"
        self._sections: Sequence[Section] = ()
        self._lines: list[Strip] = []
        self._first = 0

    def show(self, sections: Sequence[Section]) -> None:
        self._sections, self._first = sections, 0
        self.on_resize()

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
            lines += [Strip([]), Strip([Segment(title, Style(bold=True, underline=True))])]
            if width < 2 * _COLUMN + _GAP:
                lines += _column(entries, width)
                continue
            half, left_width = (len(entries) + 1) // 2, (width - _GAP) // 2
            left, right = _column(entries[:half], left_width), _column(entries[half:], left_width)
            lines += [
                first.adjust_cell_length(left_width + _GAP, Style()) + second
                for first, second in zip_longest(left, right, fillvalue=Strip([]))
            ]
        return lines[1:]


def _column(entries: Sequence[HelpEntry], width: int) -> list[Strip]:
    lines = []
    indent = max((cell_len(entry.keys) for entry in entries), default=0) + _GAP
    for keys, meaning, style in entries:
        for text in textwrap.wrap(meaning, max(width - indent, 10)):
            label = Segment(set_cell_size(keys, indent), Style.parse(style))
            lines.append(Strip([label, Segment(text, Style())]))
            keys = ""
    return lines
