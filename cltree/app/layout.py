"""How the window is shared. It is needed before Textual loads, to start the child at its size."""

from __future__ import annotations

from typing import NamedTuple

from cltree.terminal.emulator import SMALLEST_WIDTH
from cltree.terminal.pane.child import Size

NARROWEST_SPLIT = 60
NARROWEST_THREE = 200
WIDEST_TREE_OF_THREE = 44
NARROWEST_TREE = 12
STATUS_ROWS = 1


class Layout(NamedTuple):
    pane: Size
    tree_columns: int
    is_split: bool
    """If not, pane and tree each fill the window, and the one with the keyboard shows."""
    reader_columns: int = 0
    """For a viewer or a review that is beside the pane, and not over it."""


def lay_out(window: Size, tree_percent: float, *, has_reader: bool = False) -> Layout:
    is_split = window.columns >= NARROWEST_SPLIT and tree_percent > 0
    tree = max(int(window.columns * tree_percent / 100), NARROWEST_TREE) if is_split else 0
    reader = 0
    if has_reader and window.columns >= NARROWEST_THREE:
        tree = min(tree, WIDEST_TREE_OF_THREE)
        reader = (window.columns - tree) // 2
    columns, rows = (
        max(window.columns - tree - reader, SMALLEST_WIDTH),
        max(window.rows - STATUS_ROWS, 1),
    )
    return Layout(Size(columns, rows, window.cell_pixels), tree or window.columns, is_split, reader)
