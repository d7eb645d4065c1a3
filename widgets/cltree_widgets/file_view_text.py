"""Turns a row of a file or a diff into cells, in the terminal's own colours."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from cltree_widgets.tree_text import DIM, PLAIN, escape, to_segments

ACCENT = Style(color="cyan")
_ROLES = {
    "comment": Style(dim=True, italic=True),
    "keyword": Style(color="magenta"),
    "string": Style(color="green"),
    "constant": Style(color="yellow"),
    "name": Style(color="blue", bold=True),
    "type": Style(color="cyan"),
    "heading": Style(color="blue", bold=True),
    "strong": Style(bold=True),
    "emphasis": Style(italic=True),
    "deleted": Style(color="red"),
    "changed": Style(reverse=True),
    "match": Style(color="yellow", underline=True),
    "found": Style(color="yellow", underline=True, reverse=True),
}
_KINDS = {
    "added": ("+", Style(color="green")),
    "removed": ("−", Style(color="red")),
    "note": ("\\", Style(dim=True, italic=True)),
}
_SELECTED = ACCENT + Style(reverse=True)
_CURSOR = ACCENT
_ESCAPE = Style(dim=True, underline=True)


class ViewRow(Protocol):
    @property
    def kind(self) -> str:
        """One of "text", "added", "removed", "rule" and "note"."""

    @property
    def numbers(self) -> str: ...

    @property
    def pieces(self) -> Sequence[tuple[str, str]]:
        """Any text at all, each with its role."""

    @property
    def beyond(self) -> str:
        """What lies past the right edge: nothing, "text" or "changed"."""

    @property
    def is_cursor(self) -> bool: ...

    @property
    def is_selected(self) -> bool: ...


def draw_row(row: ViewRow, width: int, *, is_slid: bool) -> list[Segment]:
    if row.kind == "rule":
        title = "".join(text for text, _ in row.pieces)
        return [Segment(f"{'┄' * (len(row.numbers) + 3)} {title} ".ljust(width, "┄"), DIM)]
    sign, base = _KINDS.get(row.kind, (" ", PLAIN))
    numbers = _SELECTED if row.is_selected else _CURSOR if row.is_cursor else DIM
    gutter = [
        Segment("›" if row.is_cursor else " ", _SELECTED if row.is_selected else _CURSOR),
        Segment(row.numbers + " ", numbers),
        Segment(sign, base),
        Segment("‹" if is_slid and row.kind != "note" else " ", DIM),
    ]
    room = width - Segment.get_line_length(gutter) - 1
    text = [
        segment
        for piece, role in row.pieces
        for segment in _spell(piece, base + _ROLES.get(role, PLAIN))
    ]
    is_cut = row.beyond or sum(cell_len(segment.text) for segment in text) > room
    edge = base + _ROLES["changed"] if row.beyond == "changed" else DIM
    text = Segment.adjust_line_length(text, max(room, 0), PLAIN)
    return [*gutter, *text, Segment("…" if is_cut else " ", edge if is_cut else PLAIN)]


def _spell(text: str, style: Style) -> list[Segment]:
    if text.isascii() and text.isprintable():
        return [Segment(text, style)]
    # What is spelled out must not pass for the same letters typed into the file.
    letters = escape(text, style)
    return to_segments([(t, style + _ESCAPE if len(t) > 1 else style) for t, _ in letters])
