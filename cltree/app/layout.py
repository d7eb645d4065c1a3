"""How the window is shared. It is needed before Textual loads, to start the child at its size."""

from __future__ import annotations

from typing import NamedTuple

from cltree.terminal.emulator import SMALLEST_WIDTH
from cltree.terminal.pane.child import Size

NARROWEST_SPLIT = 60
NARROWEST_TREE = 12
STATUS_ROWS = 1


class Layout(NamedTuple):
    pane: Size
    tree_columns: int
    is_split: bool
    """If not, pane and tree each fill the window, and the one with the keyboard shows."""


def lay_out(window: Size, tree_percent: float) -> Layout:
    is_split = window.columns >= NARROWEST_SPLIT and tree_percent > 0
    tree = max(int(window.columns * tree_percent / 100), NARROWEST_TREE) if is_split else 0
    columns, rows = max(window.columns - tree, SMALLEST_WIDTH), max(window.rows - STATUS_ROWS, 1)
    return Layout(Size(columns, rows, window.cell_pixels), tree or window.columns, is_split)
