"""What the worker sends back: one screenful, so its size never depends on the file's."""

from __future__ import annotations

from typing import NamedTuple

LARGEST_DIFF_BYTES = 5_000_000

Piece = tuple[str, str]
"""Text, and its role: a kind of token, "match", "found" or nothing; "changed" may follow."""
Span = tuple[int, int, str]
"""Where a role starts and ends in a line."""


class ViewerRow(NamedTuple):
    kind: str
    """One of "text", "added", "removed", "absent", "rule", "gap", "note", "fold" and "remark"."""
    numbers: str
    pieces: tuple[Piece, ...]
    beyond: str = ""
    """What lies past the right edge: nothing, "text" or "changed"."""
    is_cursor: bool = False
    is_selected: bool = False
    is_slid: bool = False
    is_filler: bool = False
    """It only fills the room beside a longer line."""
    right: ViewerRow | None = None
    """Side by side, the new file's half."""


class ViewerFrame(NamedTuple):
    title: str
    subject: str = ""
    """What is shown of the file: its language, or what it is compared with."""
    tally: tuple[int, int] | None = None
    """Lines added and removed."""
    footer: str = ""
    placeholder: str = ""
    rows: tuple[ViewerRow, ...] = ()
    top: int = 0
    total: int = 0
    version: int = 0
    """Changes with each reading of the file. Zero if it could not be shown."""
    shown: int = 0
    """How many of the `total` rows are on screen."""
