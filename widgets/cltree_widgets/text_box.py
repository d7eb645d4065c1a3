"""A box that shows a text being typed, over the foot of another widget."""

from __future__ import annotations

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip

from cltree_widgets.drawn import DrawnWidget
from cltree_widgets.tree_text import PLAIN, Letter, escape, shorten, to_segments

_EDGE, _CURSOR = Style(color="yellow"), Style(reverse=True)
_MOST_ROWS = 8


class TextBox(DrawnWidget):
    DEFAULT_CSS = "TextBox { display: none; position: absolute; overlay: screen; }"

    def __init__(self) -> None:
        super().__init__()
        self._drawn: list[Strip] = []

    def show(self, title: str, text: str, cursor: int, over: Region) -> None:
        width = max(over.width, 12)
        rows, at = _wrapped(text, cursor, width - 4)
        count = max(min(len(rows), _MOST_ROWS, over.height - 2), 1)
        label = to_segments(
            shorten(escape(f" {title} ", Style(bold=True)), width - 4, tail=width // 2)
        )
        rule = "─" * (width - 3 - Segment.get_line_length(label))
        lines = [[Segment("╭─", _EDGE), *label, Segment(f"{rule}╮", _EDGE)]]
        for row in rows[max(at + 1 - count, 0) :][:count]:
            body = Segment.adjust_line_length(to_segments(row), width - 4, PLAIN)
            lines.append([Segment("│ ", _EDGE), *body, Segment(" │", _EDGE)])
        lines.append([Segment(f"╰{'─' * (width - 2)}╯", _EDGE)])
        self._drawn = [Strip(line, width) for line in lines]
        self.styles.width, self.styles.height = width, len(lines)
        self.styles.offset = over.x, over.bottom - len(lines)
        self.display = True
        self._replace_lines(self._drawn)

    def hide(self) -> None:
        self.display = False

    def _draw(self) -> list[Strip]:
        return self._drawn


def _wrapped(text: str, cursor: int, width: int) -> tuple[list[list[Letter]], int]:
    """The rows, and which of them has the cursor."""
    rows: list[list[Letter]] = [[]]
    used = at = 0
    for place, character in enumerate(f"{text}\n"):
        shown = " " if character in "\n\t" else character
        letters = escape(shown, _CURSOR if place == cursor else PLAIN)
        size = sum(cell_len(each) for each, _ in letters)
        if used + size > width:
            rows.append([])
            used = 0
        rows[-1] += letters
        used, at = used + size, len(rows) - 1 if place == cursor else at
        if character == "\n" and place < len(text):
            rows.append([])
            used = 0
    return rows, at
