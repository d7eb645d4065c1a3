"""Cuts a row's text to the window's width, and gives each character its role."""

from __future__ import annotations

import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, groupby, pairwise

from rich.cells import cell_len

from cltree.viewer.frame import Piece, Span
from cltree.viewer.lines import fold

TAB_WIDTH = 4


def column_of(text: str, index: int) -> int:
    """Where a character is once tabs are spaces."""
    return len(untab(text[:index]))


def untab(text: str) -> str:
    if "\t" not in text:
        return text
    done, *parts = text.split("\t")
    for part in parts:
        done += " " * (TAB_WIDTH - len(done) % TAB_WIDTH) + part
    return done


def matches(text: str, query: str) -> list[Span]:
    needle, folded, spans = fold(query, query), fold(text, query), []
    at = folded.find(needle) if query else -1
    while at >= 0:
        spans.append((at, at + len(query), "match"))
        at = folded.find(needle, at + len(query))
    return spans


def roles_of(text: str, spans: Sequence[Span]) -> list[str]:
    """One for each character of `untab(text)`. "changed" joins a role; any other replaces it."""
    roles = [""] * len(text)
    for first, end, role in spans:
        under = roles[max(first, 0) : max(end, 0)]
        new = [f"{old} changed".lstrip() for old in under] if role == "changed" else None
        roles[max(first, 0) : max(end, 0)] = new or [role] * len(under)
    at = shift = 0
    while (at := text.find("\t", at) + 1) > 0:
        more = -(at + shift) % TAB_WIDTH
        roles[at + shift : at + shift] = [roles[at + shift - 1]] * more
        shift += more
    return roles


def pieces_of(text: str, roles: Sequence[str], start: int, end: int) -> tuple[Piece, ...]:
    pieces = []
    for role, run in groupby(roles[start:end]):
        end = start + len(list(run))
        pieces.append((text[start:end], role))
        start = end
    return tuple(pieces)


def hanging_indent(text: str, width: int) -> int:
    """Of the later parts of a wrapped line, so that the code keeps its shape."""
    return min(len(text) - len(text.lstrip(" ")), width // 3)


def wrap(text: str, width: int) -> list[tuple[int, int]]:
    """Where each part starts and ends. A part ends with a space, if one is near its end."""
    is_plain = text.isascii() and text.isprintable()
    if is_plain and len(text) <= width:
        return [(0, len(text))]
    cells = range(len(text) + 1) if is_plain else list(accumulate(map(_cells, text), initial=0))
    starts, later_width = [0], width - hanging_indent(text, width)
    while cells[-1] - cells[start := starts[-1]] > width and start < len(text) - 1:
        end = max(bisect_right(cells, cells[start] + width) - 1, start + 1)
        starts.append(text.rfind(" ", (start + end) // 2, end) + 1 or end)
        width = later_width
    return list(pairwise([*starts, len(text)]))


@cache
def _cells(letter: str) -> int:
    """As it is drawn: what cannot be printed is spelled out."""
    if letter.isprintable() or unicodedata.category(letter) == "Zs":
        return cell_len(letter)
    return 4 if "\udc80" <= letter <= "\udcff" else len(letter.encode("unicode_escape"))
