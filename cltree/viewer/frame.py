"""What the worker sends back: one screenful, so its size never depends on the file's."""

from __future__ import annotations

from typing import NamedTuple

LARGEST_DIFF_BYTES = 5_000_000

Piece = tuple[str, str]
"""Text, and its role: a kind of token, "changed", "match", "found" or nothing."""
Span = tuple[int, int, str]
"""Where a role starts and ends in a line."""


class ViewerRow(NamedTuple):
    kind: str
    """One of "text", "added", "removed", "rule" and "note"."""
    numbers: str
    pieces: tuple[Piece, ...]
    beyond: str = ""
    """What lies past the right edge: nothing, "text" or "changed"."""
    is_cursor: bool = False
    is_selected: bool = False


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
    left: int = 0
    version: int = 0
    """Changes with each reading of the file. Zero if it could not be shown."""
