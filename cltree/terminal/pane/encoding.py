"""Rows as text with escape sequences."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from cltree.terminal.emulator.cells import EMOJI_SELECTOR, widest_width
from cltree.terminal.emulator.row import Row
from cltree.terminal.emulator.style import PLAIN, Style, transition


def styled_text(row: Row) -> str:
    """A row as text with escape sequences, less its plain blanks at the end."""
    return encode(row.cells, row.styles[: extent(row, "".join(row.cells))])


def transcript(rows: Sequence[Row]) -> str:
    """Rows to leave in the shell, with wrapped lines whole again."""
    text = ""
    for row in rows:
        blanks = row.wrapped - extent(row, "".join(row.cells))
        text += styled_text(row) + (" " * blanks if row.wrapped else "\n")
    return text.strip("\n") + "\n" if text.strip() else ""


def extent(row: Row, text: str) -> int:
    """The number of cells before the plain blanks at the end. The text is the cells, joined."""
    styles = row.styles
    end = len(styles) - len(text) + len(text.rstrip(" "))
    if any(styles[end:]):
        end = len(styles)
        while not styles[end - 1]:
            end -= 1
    return end


def encode(cells: Sequence[str], styles: list[Style]) -> str:
    """As many cells as there are styles. The pen is plain before and after."""
    if not any(styles):
        return "".join(cells[: len(styles)])
    parts: list[str] = []
    pen, end = PLAIN, 0
    for style, run in groupby(styles):
        start, end = end, end + len(list(run))
        parts += (transition(pen, style), "".join(cells[start:end]))
        pen = style
    return "".join(parts) + transition(pen, PLAIN)


def pin_clusters(row: Row) -> list[str]:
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
