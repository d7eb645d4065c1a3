"""Turns frames into output for the host, whose top left corner the pane occupies.

The pane is painted past Textual's compositor. That is several times faster, and the child's
colours, underlines and links arrive exactly as it sent them.
"""

from __future__ import annotations

from collections.abc import Sequence

from cltree.terminal.emulator.cells import EMOJI_SELECTOR, widest_width
from cltree.terminal.emulator.row import Row
from cltree.terminal.emulator.style import PLAIN, transition


class Painter:
    def __init__(self) -> None:
        self._painted: Sequence[Row] = ()

    def forget(self) -> None:
        """Something else has drawn over the pane."""
        self._painted = ()

    def paint(self, rows: Sequence[Row]) -> str:
        painted, self._painted = self._painted, rows
        return "".join(
            f"\x1b[{y + 1};1H{_paint_row(row)}"
            for y, row in enumerate(rows)
            if y >= len(painted) or (row is not painted[y] and row != painted[y])
        )


def styled_text(row: Row) -> str:
    """A row as text with escape sequences, less its plain blanks at the end."""
    return _encode(row, row.cells)[0]


def transcript(rows: Sequence[Row]) -> str:
    """Rows to leave in the shell, with wrapped lines whole again."""
    text = ""
    for row in rows:
        line, end = _encode(row, row.cells)
        text += line + (" " * (row.wrapped - end) if row.wrapped else "\n")
    return text.strip("\n") + "\n" if text.strip() else ""


def _paint_row(row: Row) -> str:
    cells = row.cells
    has_clusters = len("".join(cells)) + cells.count("") != len(cells)
    text, end = _encode(row, _pin_clusters(row) if has_clusters else cells)
    if has_clusters:
        return f"\x1b[{len(cells)}X{text}"
    return f"{text}\x1b[{len(cells) - end}X" if end < len(cells) else text


def _encode(row: Row, cells: list[str]) -> tuple[str, int]:
    parts: list[str] = []
    pen, end = PLAIN, 0
    for start, end, style in row.runs():
        text = "".join(cells[start:end])
        if end == len(cells) and style == PLAIN:
            blanks = len(text) - len(text := text.rstrip(" "))
            end -= blanks
        parts += (transition(pen, style), text)
        pen = style
    return "".join(parts) + transition(pen, PLAIN), end


def _pin_clusters(row: Row) -> list[str]:
    """Terminals disagree on how wide a cluster is, so say where the next cell goes."""
    cells = row.cells.copy()
    for x, cluster in enumerate(row.cells):
        if len(cluster) < 2:
            continue
        following = row.cells[x + 1 : x + 2]
        after = x + 1 + (following == [""])
        if x + widest_width(cluster) > len(cells):
            cluster = cluster[0]  # It might spill over the tree.
        elif EMOJI_SELECTOR in cluster and following == [" "]:
            # Many draw this two cells wide; the blank goes first so as not to wipe it.
            cluster, cells[after] = f"  \x1b[{x + 1}G{cluster}", ""
            after += 1
        cells[x] = f"{cluster}\x1b[{min(after + 1, len(cells))}G"
    return cells
