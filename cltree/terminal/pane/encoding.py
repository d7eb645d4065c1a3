"""Rows as text with escape sequences."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

from cltree.terminal.emulator.cells import JOINER, widest_width
from cltree.terminal.emulator.row import Row
from cltree.terminal.emulator.style import PLAIN, Style, transition

_RIGHT_TO_LEFT = (
    "\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff"
)
_HAS_RIGHT_TO_LEFT = re.compile(f"[{_RIGHT_TO_LEFT}]")
# A terminal may be older than an emoji, and then gives it another width.
NEEDS_CARE = re.compile(f"[{_RIGHT_TO_LEFT}\U0001f000-\U0001faff]")
_LEFT_TO_RIGHT_MARK = "\u200e"
# Left open, an embedding, an override or an isolate would run on into the tree.
_NO_DIRECTIONS = dict.fromkeys([*range(0x202A, 0x202F), *range(0x2066, 0x206A)])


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


def confined(row: Row, text: str, *, is_host_measured: bool) -> list[str]:
    """The cells, with what keeps each in its column and all of them out of the tree."""
    cells, width = row.cells.copy(), len(row.cells)
    # A terminal that reorders text would take the tree's digits and names into the same run.
    # The mark goes on the blank after the text if there is one: on a letter, kitty unjoins it.
    last = min(row.length(), width - 1) if _HAS_RIGHT_TO_LEFT.search(text) else -1
    last -= last > 0 and not cells[last]
    for x, cell in enumerate(row.cells):
        if len(cell) < 2 and x != last and cell < "\U0001f000":
            continue
        cluster = cell.translate(_NO_DIRECTIONS)
        # A sample cannot tell whether the host knows this very sequence of emoji.
        is_sure = is_host_measured and JOINER not in cluster
        if not is_sure and x + widest_width(cluster) > width:
            cluster = cluster[0]
        after = x + 1 + (row.cells[x + 1 : x + 2] == [""])
        cells[x] = f"{cluster}{_LEFT_TO_RIGHT_MARK * (x == last)}\x1b[{min(after + 1, width)}G"
    return cells
