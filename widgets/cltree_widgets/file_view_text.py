"""Turns a row of a file or a diff into cells, in the terminal's own colours."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from cltree_widgets.file_view_tints import Tints
from cltree_widgets.tree_text import DIM, PLAIN, escape, shorten, to_segments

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
    "flag": Style(color="red", bold=True, reverse=True),
    "done": Style(color="green"),
    "function": Style(bold=True),
    "match": Style(color="yellow", underline=True),
    "found": Style(color="yellow", underline=True, reverse=True),
}
_KINDS = {
    "added": ("+", Style(color="green")),
    "removed": ("−", Style(color="red")),
    "note": ("\\", Style(dim=True, italic=True)),
    "gap": ("⋮", DIM),
    "fold": ("▸", PLAIN),
    "remark": ("┃", ACCENT),
}
_SELECTED = ACCENT + Style(reverse=True)
_CURSOR = ACCENT
_ESCAPE = Style(dim=True, underline=True)


class ViewRow(Protocol):
    @property
    def kind(self) -> str:
        """One of "text", "added", "removed", "absent", "rule", "gap", "note", "fold", "remark"."""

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

    @property
    def is_slid(self) -> bool: ...

    @property
    def is_filler(self) -> bool:
        """It only fills the room beside a longer line."""

    @property
    def right(self) -> ViewRow | None:
        """Side by side, the new file's half."""


def draw_row(row: ViewRow, width: int, tints: Tints | None = None) -> list[Segment]:
    """Exactly that wide."""
    if row.kind == "rule":
        return _draw_rule(row, width)
    if not row.right:
        return _draw_half(row, row, width, tints)
    half = (width - 1) // 2
    right = _draw_half(row.right, row, width - 1 - half, tints)
    return [*_draw_half(row, row, half, tints), Segment("│", DIM), *right]


def _draw_rule(row: ViewRow, width: int) -> list[Segment]:
    title = [
        letter
        for text, role in row.pieces
        for letter in escape(text[:width], _ROLES.get(role, PLAIN))
    ]
    title = [(" ", PLAIN), *shorten(title, width - 4, tail=0), (" ", PLAIN)] if title else []
    line = [Segment("┄┄", DIM), *to_segments(title)]
    return [*line, Segment("┄" * (width - Segment.get_line_length(line)), DIM)]


def _draw_half(row: ViewRow, whole: ViewRow, width: int, tints: Tints | None) -> list[Segment]:
    kind = row.kind
    sign, fill = _KINDS.get(kind, (" ", PLAIN))[0], _style(kind, "", tints)
    numbers = _SELECTED if whole.is_selected else _CURSOR if whole.is_cursor else DIM
    if kind in ("added", "removed") and not (tints or whole.is_selected):
        numbers = _style(kind, "numbers", tints)
    gutter = [
        Segment("›" if row.is_cursor else " ", _SELECTED if whole.is_selected else _CURSOR),
        Segment(row.numbers + " ", numbers),
        Segment(" " if row.is_filler else sign, _style(kind, "sign", tints)),
        Segment("‹" if row.is_slid else " ", _style(kind, "edge", tints)),
    ]
    room = width - cell_len(row.numbers) - 5
    text = [part for piece, role in row.pieces for part in _spell(piece, _style(kind, role, tints))]
    spare = room - sum(len(t) if t.isascii() else cell_len(t) for t, _, _ in text)
    if spare < 0:
        text = Segment.adjust_line_length(text, max(room, 0), fill)
    edge = Segment(" " * (spare + 1), fill)
    if row.beyond or spare < 0:
        text.append(Segment(" " * spare, fill))
        edge = Segment("…", _style(kind, "changed" if row.beyond == "changed" else "edge", tints))
    line = [*gutter, *text, edge]
    return Segment.adjust_line_length(line, width, fill) if room < 0 else line


@lru_cache(maxsize=1024)
def _style(kind: str, role: str, tints: Tints | None) -> Style:
    token = role.removesuffix("changed").strip()
    own = DIM if token == "edge" else _ROLES.get(token, PLAIN)
    base, is_changed = _KINDS.get(kind, ("", PLAIN))[1], role.endswith("changed")
    if kind not in ("added", "removed"):
        return base + own
    if not tints:
        # With nothing behind the line, a bar beside it does the work. What is gone is red as well.
        if token in ("sign", "numbers"):
            return base + Style(reverse=True)
        if kind == "added" and not is_changed:
            return own
        own = own if token in ("match", "found") else own.without_color + Style(bold=False)
        return base + own + Style(reverse=is_changed or token == "found", dim=False)
    if token == "sign":
        return base + Style(bgcolor=getattr(tints, kind))
    if is_changed:
        return own + Style(bgcolor=getattr(tints, kind + "_word"), underline=True, dim=False)
    return own + Style(bgcolor=getattr(tints, kind))


def _spell(text: str, style: Style) -> list[Segment]:
    if text.isascii() and text.isprintable():
        return [Segment(text, style)]
    # What is spelled out must not pass for the same letters typed into the file.
    letters = escape(text, style)
    return to_segments([(t, style + _ESCAPE if len(t) > 1 else style) for t, _ in letters])
