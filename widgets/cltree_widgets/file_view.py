"""One screenful of a file or of its diff, in a box whose right edge shows the position."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from typing import Protocol

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.message import Message
from textual.strip import Strip

from cltree_widgets.drawn import DrawnWidget
from cltree_widgets.file_view_text import ACCENT, ViewRow, draw_row
from cltree_widgets.file_view_tints import Tints
from cltree_widgets.tree_text import (
    DIM,
    PLAIN,
    Letter,
    escape,
    shorten,
    shorten_phrase,
    to_segments,
)

_BOLD = Style(bold=True)
_EDGE, _THUMB = Segment("│", ACCENT), Segment("┃", ACCENT)
_WHEEL_ROWS = 3
_LEAST_TITLE_WIDTH = 16


class ViewFrame(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def subject(self) -> str: ...

    @property
    def tally(self) -> tuple[int, int] | None:
        """Lines added and removed."""

    @property
    def footer(self) -> str: ...

    @property
    def placeholder(self) -> str:
        """Stands in for the rows when there are none."""

    @property
    def rows(self) -> Sequence[ViewRow]:
        """Only those on screen, which start at `top` of `total`."""

    @property
    def top(self) -> int: ...

    @property
    def total(self) -> int: ...

    @property
    def shown(self) -> int:
        """How many of the `total` are on screen. A wrapped one takes several rows."""


class FileView(DrawnWidget):
    """Calls back instead of posting messages, so the mouse keeps its place among the keys."""

    DEFAULT_CSS = "FileView { display: none; width: 1fr; height: 1fr; }"

    class Shown(Message):
        def __init__(self, view: FileView) -> None:
            super().__init__()
            self.view = view

    def __init__(
        self,
        *,
        on_resize: Callable[[int, int], object],
        on_scroll: Callable[[int], object],
        on_slide: Callable[[int], object],
        on_point: Callable[[int, bool], object],
    ) -> None:
        super().__init__()
        self._report_size, self._report_scroll = on_resize, on_scroll
        self._report_slide, self._report_point = on_slide, on_point
        self.frame: ViewFrame | None = None
        self._pointed_row: int | None = None
        self._tints: Tints | None = None
        self._strips: dict[tuple[ViewRow, int, bool], Strip] = {}
        """The last frame's, since most of them are in the next one too."""

    def show(self, frame: ViewFrame) -> None:
        self.frame = frame
        self._replace_lines(self._draw())

    def tint(self, tints: Tints | None) -> None:
        if tints != self._tints:
            self._tints, self._strips = tints, {}
            self._replace_lines(self._draw())

    def on_resize(self) -> None:
        if self.size.area:
            self._report_size(self.size.width - 2, self.size.height - 2)

    def on_show(self) -> None:
        self.on_resize()
        self.post_message(self.Shown(self))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, 1, is_sideways=event.shift)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, -1, is_sideways=event.shift)

    def on_mouse_scroll_right(self, event: events.MouseScrollRight) -> None:
        self._wheel(event, 1, is_sideways=True)

    def on_mouse_scroll_left(self, event: events.MouseScrollLeft) -> None:
        self._wheel(event, -1, is_sideways=True)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1 and 0 < event.y < self.size.height - 1:
            self._pointed_row = event.y - 1
            self.capture_mouse()
            self._report_point(self._pointed_row, event.shift)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._pointed_row is not None:
            self._report_point(event.y - 1, True)

    def on_mouse_up(self) -> None:
        self._pointed_row = None
        self.release_mouse()

    def _wheel(self, event: events.MouseEvent, direction: int, *, is_sideways: bool) -> None:
        event.stop()
        if is_sideways:
            self._report_slide(direction)
        else:
            self._report_scroll(direction * _WHEEL_ROWS)

    def _draw(self) -> list[Strip]:
        (width, height), frame = self.size, self.frame
        if not frame or width < 12 or height < 3:
            return [Strip.blank(width, PLAIN)] * height
        inner, page = width - 2, height - 2
        thumb, known, self._strips = _thumb(frame, page), self._strips, {}

        def boxed(segments: list[Segment], is_thumb: bool = False) -> Strip:
            line = [_EDGE, *segments, _THUMB if is_thumb else _EDGE]
            return Strip([part for part in line if part.text], width)

        body = []
        for y, row in enumerate(frame.rows[:page]):
            key = (row, width, y in thumb)
            strip = known.get(key) or boxed(draw_row(row, inner, self._tints), y in thumb)
            self._strips[key] = strip
            body.append(strip)
        for line in _draw_placeholder(frame.placeholder, inner, page) if frame.placeholder else ():
            body.append(boxed(Segment.adjust_line_length(line, inner, PLAIN)))
        body += [boxed([Segment(" " * inner, PLAIN)])] * (page - len(body))
        footer = _label(shorten_phrase(escape(frame.footer, DIM), width - 6))
        top, bottom = self._draw_top(frame), self._draw_rule("╰╯", footer, [])
        return [Strip(top, width), *body[:page], Strip(bottom, width)]

    def _draw_top(self, frame: ViewFrame) -> list[Segment]:
        folder, slash, name = frame.title.rpartition("/")
        title = escape(folder + slash, PLAIN) + escape(name, _BOLD)
        subject = escape(frame.subject, PLAIN)
        if frame.tally:
            added, removed = frame.tally
            tally = escape(f"+{added:,} ", Style(color="green"))
            subject = tally + escape(f"−{removed:,} ", Style(color="red")) + subject
        room = self.size.width - 6
        spare = room - 3 - min(len(title), _LEAST_TITLE_WIDTH)
        right = _label(shorten_phrase(subject, spare))
        room -= Segment.get_line_length(right) + bool(right)
        return self._draw_rule("╭╮", _label(shorten(title, room, tail=room * 2 // 3)), right)

    def _draw_rule(self, corners: str, left: list[Segment], right: list[Segment]) -> list[Segment]:
        rest = self.size.width - 4 - Segment.get_line_length(left + right)
        start, end = Segment(corners[0] + "─", ACCENT), Segment("─" + corners[1], ACCENT)
        return [start, *left, Segment("─" * rest, ACCENT), *right, end]


def _label(letters: list[Letter]) -> list[Segment]:
    return to_segments([(" ", PLAIN), *letters, (" ", PLAIN)]) if letters else []


def _draw_placeholder(text: str, width: int, height: int) -> list[list[Segment]]:
    lines = textwrap.wrap("".join(letter for letter, _ in escape(text, PLAIN)), width - 4)
    above: list[list[Segment]] = [[]] * ((height - len(lines)) // 3)
    return above + [[Segment(line.center(width), DIM)] for line in lines]


def _thumb(frame: ViewFrame, page: int) -> range:
    hidden = frame.total - frame.shown
    if hidden <= 0 or not frame.total:
        return range(0)
    length = max(page * frame.shown // frame.total, 1)
    start = round(min(frame.top / hidden, 1) * (page - length))
    return range(start, start + length)
