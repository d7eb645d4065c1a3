"""The base of widgets that draw all their own lines, border included."""

from __future__ import annotations

from itertools import groupby

from rich.segment import Segment
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from cltree_widgets.tree_text import PLAIN


class DrawnWidget(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[Strip] = []

    def render_lines(self, crop: Region) -> list[Strip]:
        # Going past Textual's style cache keeps the host terminal's own colours.
        if len(self._lines) != self.size.height or (
            self._lines and self._lines[0].cell_length != self.size.width
        ):
            self._lines = self._draw()
        lines = [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]
        if self.app.no_color:
            return [Strip(Segment.remove_color(line), line.cell_length) for line in lines]
        return lines

    def render_line(self, y: int) -> Strip:
        return self._lines[y] if y < len(self._lines) else Strip.blank(self.size.width, PLAIN)

    def redraw(self) -> None:
        self._replace_lines(self._draw())

    def _replace_lines(self, lines: list[Strip]) -> None:
        """Repaint only those that differ."""
        before, self._lines = self._lines, lines
        width, top = self.size.width, 0
        changes = (y >= len(before) or line != before[y] for y, line in enumerate(lines))
        for is_changed, run in groupby(changes):
            height = len(list(run))
            if is_changed:
                self.refresh(Region(0, top, width, height))
            top += height

    def _draw(self) -> list[Strip]:
        raise NotImplementedError
