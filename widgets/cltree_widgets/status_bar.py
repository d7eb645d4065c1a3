"""One line: keys at the left, notices at the right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

_SEPARATOR = " · "
_LEAST_GAP = 2
_LEAST_NOTICE = 8


class Item(NamedTuple):
    text: str
    style: str
    rank: int
    """Where room is short, the highest ranks are left out first."""
    key: str = ""
    action: str = ""

    @property
    def width(self) -> int:
        return cell_len(f"{self.key} {self.text}" if self.key else self.text)


class StatusBar(Widget):
    DEFAULT_CSS = "StatusBar { dock: bottom; height: 1; }"

    @dataclass
    class ActionClicked(Message):
        action: str

    def __init__(self) -> None:
        super().__init__()
        self._sides: tuple[Sequence[Item], Sequence[Item]] = ((), ())

    def show(self, left: Sequence[Item], right: Sequence[Item]) -> None:
        if (left, right) != self._sides:
            self._sides = (left, right)
            self.refresh()

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        left, right = self._fitted(width)
        gap = Segment(" " * (width - _width(left) - _width(right)), Style())
        return Strip([*_segments(left), gap, *_segments(right)]).adjust_cell_length(width, Style())

    def on_click(self, event: events.Click) -> None:
        start = 0
        for item in self._fitted(self.size.width)[0]:
            if item.action and event.chain == 1 and start <= event.x < start + item.width:
                self.post_message(self.ActionClicked(item.action))
            start += item.width + len(_SEPARATOR)

    def _fitted(self, width: int) -> tuple[list[Item], list[Item]]:
        left, right = map(list, self._sides)
        while (
            len(left) + len(right) > 2
            and left
            and right
            and _width(left) + _LEAST_GAP + _width(right) > width
        ):
            _drop_last_ranked(left, right)
        if left and right and _width(left) + _LEAST_GAP + _width(right) > width:
            room = width - _width(left) - _LEAST_GAP
            if left[0].rank == right[0].rank == 0 and room >= _LEAST_NOTICE:
                return left, [_shortened(right[0], room)]
            _drop_last_ranked(left, right)
        side = left or right
        while len(side) > 1 and _width(side) > width:
            _drop_last_ranked(side)
        if _width(side) > width:
            side[0] = _shortened(side[0], width)
        return left, right


def _shortened(item: Item, width: int) -> Item:
    return item._replace(text=set_cell_size(item.text, max(width - 1, 0)) + "…")


def _drop_last_ranked(*sides: list[Item]) -> None:
    side = max(sides, key=lambda items: (max(item.rank for item in items), len(items) > 1))
    side.remove(max(reversed(side), key=lambda item: item.rank))


def _width(items: Sequence[Item]) -> int:
    return sum(item.width for item in items) + len(_SEPARATOR) * max(len(items) - 1, 0)


def _segments(items: Sequence[Item]) -> list[Segment]:
    segments = []
    for item in items:
        segments.append(Segment(_SEPARATOR, Style(dim=True)))
        if item.key:
            segments.append(Segment(f"{item.key} ", Style(bold=True)))
        segments.append(Segment(item.text, Style.parse(item.style)))
    return segments[1:]
