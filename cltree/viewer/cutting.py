"""Cuts the part of a row that fits the window, and gives each character its role."""

from __future__ import annotations

from itertools import groupby

from cltree.viewer.documents import Document
from cltree.viewer.frame import Piece
from cltree.viewer.lines import TextPosition, fold
from cltree.viewer.syntax import LONGEST_LINE

TAB_WIDTH = 4


def column_of(document: Document, place: TextPosition) -> int:
    """How far to scroll to reach a character. In a very long line, a tab counts as one."""
    row, index = place
    if document.rows.length(row) > LONGEST_LINE:
        return index
    return len(document.rows.cut(row, 0, index).replace("\r", " ").expandtabs(TAB_WIDTH))


def cut(
    document: Document, row: int, left: int, width: int, query: str, found: TextPosition | None
) -> tuple[tuple[Piece, ...], str]:
    """The pieces, and what lies beyond them."""
    length = document.rows.length(row)
    is_long = length > LONGEST_LINE
    start = max(left - len(query), 0) if is_long else 0
    text = document.rows.cut(row, start, width + 2 * len(query) + 1 if is_long else length)
    spans = list(document.spans(row))
    has_later_change = any(role == "changed" and end > left + width for _, end, role in spans)
    needle, folded = fold(query, query), fold(text, query)
    at = folded.find(needle) if query else -1
    while at >= 0:
        spans.append((start + at, start + at + len(query), "match"))
        at = folded.find(needle, at + len(query))
    if found and found[0] == row:
        spans.append((found[1], found[1] + len(query), "found"))
    roles = [""] * len(text)
    for first, end, role in spans:
        for index in range(max(first - start, 0), min(end - start, len(text))):
            roles[index] = role
    letters: list[Piece] = []
    for letter, role in zip(text, roles, strict=True):
        if letter == "\t":
            letters += [(" ", role)] * (1 if is_long else TAB_WIDTH - len(letters) % TAB_WIDTH)
        else:
            letters.append((letter, role))
    shown, rest = letters[left - start :][:width], letters[left - start + width :]
    pieces = tuple(
        ("".join(letter for letter, _ in run), role)
        for role, run in groupby(shown, key=lambda letter: letter[1])
    )
    if has_later_change or any(role == "changed" for _, role in rest):
        return pieces, "changed"
    return pieces, "text" if rest else ""
