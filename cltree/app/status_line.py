"""What the status line has to say. ``status.py`` draws it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Segment(NamedTuple):
    text: str = ""
    is_warning: bool = False


class StatusLine:
    def __init__(self) -> None:
        self.notice = Segment()
        self.segments: dict[str, Segment] = {}
        self.on_change: Callable[[], object] = lambda: None

    def notify(self, text: str, *, warning: bool = False) -> None:
        """Show a passing message."""
        self.notice = Segment(text, warning)
        self.on_change()

    def show(self, name: str, text: str, *, warning: bool = False) -> None:
        """Show a segment until it is given empty text, or the features are bound anew."""
        if self.segments.get(name, Segment()).text != text:
            self.segments[name] = Segment(text, warning)
            self.on_change()
