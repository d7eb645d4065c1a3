"""How text falls into cells.

A cell holds one grapheme cluster, and the cell after a wide one is empty. A cluster is as wide as
its first character, as in xterm and tmux, so U+FE0F never widens one.
"""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from wcwidth import wcwidth

JOINER = "\u200d"
EMOJI_SELECTOR = "\ufe0f"
LONGEST_CLUSTER = 32

_NARROW, _WIDE, _MARK, _FLAG_HALF, _SKIN_TONE = "nwmfs"
_PIECES = re.compile(f"[{_NARROW}{_WIDE}]+|.")
_LONGEST_CACHED = 160


class _Kinds(dict[int, str]):
    """A table for ``str.translate`` that learns each character when it first appears."""

    def __missing__(self, code: int) -> str:
        if len(self) > 20_000:
            self.clear()
        if 0x1F1E6 <= code <= 0x1F1FF:
            kind = _FLAG_HALF
        elif 0x1F3FB <= code <= 0x1F3FF:
            kind = _SKIN_TONE
        elif (width := wcwidth(chr(code))) == 0 and unicodedata.category(chr(code)) != "Mc":
            kind = _MARK
        else:
            kind = _WIDE if width == 2 else _NARROW
        self[code] = kind
        return kind


_KINDS = _Kinds()


def simple_cells(text: str) -> list[str] | None:
    """The cells of text in which every character stands alone; None for any other text."""
    return _cached_cells(text) if len(text) <= _LONGEST_CACHED else _cells(text)


def pieces(text: str) -> list[str]:
    """Cut text into simple runs, and single characters that may join the cell before them."""
    return [text[slice(*match.span())] for match in _PIECES.finditer(text.translate(_KINDS))]


def is_mark(character: str) -> bool:
    return _KINDS[ord(character)] == _MARK


def joins(cluster: str, character: str) -> bool:
    """Whether the character continues the cluster."""
    kind, first = _KINDS[ord(character)], cluster[0]
    if kind == _MARK:
        return True
    if kind == _FLAG_HALF:
        return len(cluster) == 1 and _KINDS[ord(first)] == _FLAG_HALF
    if kind == _SKIN_TONE:
        return _is_pictograph(first)
    return cluster[-1] == JOINER and _is_pictograph(first) and _is_pictograph(character)


def widest_width(cluster: str) -> int:
    """The most cells that any terminal gives the cluster."""
    kinds = cluster.translate(_KINDS)
    narrow = kinds.count(_NARROW) + kinds.count(_FLAG_HALF)
    wide = kinds.count(_WIDE) + kinds.count(_SKIN_TONE)
    return narrow + 2 * wide + cluster.count(EMOJI_SELECTOR)


def _is_pictograph(character: str) -> bool:
    return "\u2190" <= character <= "\u2bff" or "\U0001f000" <= character <= "\U0001faff"


def _cells(text: str) -> list[str] | None:
    kinds = text.translate(_KINDS)
    narrow = kinds.count(_NARROW)
    if narrow == len(text):
        return list(text)
    if narrow + kinds.count(_WIDE) < len(text):
        return None
    cells: list[str] = []
    for character, kind in zip(text, kinds, strict=True):
        cells += (character, "") if kind == _WIDE else (character,)
    return cells


_cached_cells = lru_cache(maxsize=512)(_cells)
