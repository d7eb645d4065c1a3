"""A few lines under a title, as one of the sections that are stacked in the side panel."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message
from textual.strip import Strip

from cltree_widgets.drawn import DrawnWidget
from cltree_widgets.list_overlay import Line
from cltree_widgets.tree_text import DIM, PLAIN, draw_rule, escape, shorten, to_segments


class NoteBox(DrawnWidget):
    DEFAULT_CSS = "NoteBox { display: none; width: 1fr; }"

    @dataclass
    class Clicked(Message):
        box: NoteBox
        line: int

    def __init__(self) -> None:
        super().__init__()
        self.is_first = True
        self.lines: Sequence[Line] = ()
        self._title, self._title_style = "", PLAIN

    def show(self, title: str, lines: Sequence[Line], title_style: str = "bold") -> None:
        """With no lines it takes no room. In a line that is too long, the longest piece is cut."""
        self._title, self.lines, self._title_style = title, lines, Style.parse(title_style)
        self.display, self.styles.height = bool(lines), len(lines) + 1
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        event.stop()
        self.post_message(self.Clicked(self, max(event.y - 1, 0)))

    def _draw(self) -> list[Strip]:
        width, side = self.size.width, Segment("│", DIM)
        if width < 6:
            return [Strip.blank(width, PLAIN)] * self.size.height
        corners = "╭╮" if self.is_first else "├┤"
        lines = [draw_rule(corners, self._title, self._title_style, DIM, width)]
        lines += [[side, *_fitted(line, width - 2), side] for line in self.lines]
        return [Strip(line, width) for line in lines]


def _fitted(line: Line, width: int) -> list[Segment]:
    pieces = [escape(text, Style.parse(style or "none")) for text, style in line]
    if longest := max(pieces, key=len, default=None):
        others = Segment.get_line_length(
            [s for p in pieces if p is not longest for s in to_segments(p)]
        )
        longest[:] = shorten(longest, max(width - 2 - others, 4), tail=0)
    segments = to_segments([(" ", PLAIN), *(letter for piece in pieces for letter in piece)])
    return Segment.adjust_line_length(segments, width, PLAIN)
