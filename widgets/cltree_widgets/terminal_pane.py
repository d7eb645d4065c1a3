"""The pane's place in the layout."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class TerminalPane(Widget):
    """In a terminal it stays blank, and its owner paints over it. Headless, it draws the lines."""

    DEFAULT_CSS = "TerminalPane { width: 1fr; height: 1fr; }"

    def __init__(self, styled_lines: Callable[[], Sequence[str]]) -> None:
        super().__init__()
        self._styled_lines = styled_lines
        self._is_overdrawn = False

    def take_overdrawn(self) -> bool:
        """Whether Textual has blanked the pane since this was last asked."""
        was_overdrawn, self._is_overdrawn = self._is_overdrawn, False
        return was_overdrawn

    def render_lines(self, crop: Region) -> list[Strip]:
        self._is_overdrawn = True
        lines = self._styled_lines()[crop.y : crop.bottom] if self.app.is_headless else []
        strips = [self._strip(line).crop_extend(crop.x, crop.right, Style()) for line in lines]
        return strips + [Strip.blank(crop.width, Style())] * (crop.height - len(strips))

    def _strip(self, line: str) -> Strip:
        from rich.text import Text

        return Strip(Text.from_ansi(line).render(self.app.console)).apply_style(Style())
