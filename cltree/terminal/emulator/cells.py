"""How text falls into cells.

A cell holds one cluster, and the cell after a wide one is empty. What makes a cluster, and how wide
it is, depends on the terminal: ``Widths`` says which one to agree with.
"""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from wcwidth import wcswidth, wcwidth

from cltree.terminal.emulator.widths import Widths

JOINER = "\u200d"
EMOJI_SELECTOR, TEXT_SELECTOR = "\ufe0f", "\ufe0e"
LONGEST_CLUSTER = 32

_NARROW, _WIDE, _MARK, _SPACING_MARK, _FLAG_HALF, _SKIN_TONE, _JAMO, _HYPHEN, _TRIGRAM = "nwmcfsjht"
_RANGES = (
    (0xAD, 0xAD, _HYPHEN),
    (0x1160, 0x11FF, _JAMO),
    (0x1F1E6, 0x1F1FF, _FLAG_HALF),
    (0x1F3FB, 0x1F3FF, _SKIN_TONE),
    # Unicode 16 made these wide.
    *((first, last, _TRIGRAM) for first, last in ((0x2630, 0x2637), (0x268A, 0x268F))),
    *((first, last, _TRIGRAM) for first, last in ((0x4DC0, 0x4DFF), (0x1D300, 0x1D376))),
)
# The viramas that link consonants, in Unicode's rules for grapheme clusters.
_LINKERS = "\u094d\u09cd\u0acd\u0b4d\u0c4d\u0d4d"
_PIECES = re.compile(f"[{_NARROW}{_WIDE}]+|.")
_LONGEST_CACHED = 160


class _Kinds(dict[int, str]):
    """A table for ``str.translate`` that learns each character when it first appears."""

    def __missing__(self, code: int) -> str:
        if len(self) > 20_000:
            self.clear()
        if known := [kind for first, last, kind in _RANGES if first <= code <= last]:
            kind = known[0]
        elif unicodedata.category(chr(code)) == "Mc":
            kind = _SPACING_MARK
        else:
            kind = {0: _MARK, 2: _WIDE}.get(wcwidth(chr(code)), _NARROW)
        self[code] = kind
        return kind


_KINDS = _Kinds()


def simple_cells(text: str) -> list[str] | None:
    """The cells of text in which every character stands alone; None for any other text."""
    return _cached_cells(text) if len(text) <= _LONGEST_CACHED else _cells(text)


def pieces(text: str) -> list[str]:
    """Cut text into simple runs, and single characters that may join the cell before them."""
    return [text[slice(*match.span())] for match in _PIECES.finditer(text.translate(_KINDS))]


@lru_cache(maxsize=512)
def clustered(text: str, widths: Widths) -> tuple[list[str], bool] | None:
    """The cells of text that joins nothing before it, and whether one of them is open.

    None if it starts with a mark or a cluster shrinks, as the result then depends on the row.
    """
    cells: list[str] = []
    width = 0
    for character in text:
        if cells and (new := width_joined(cells[-width], width, character, widths)):
            if new < width:
                return None
            cells[-width:] = [(cells[-width] + character)[:LONGEST_CLUSTER], ""][:new]
        elif new := width_alone(character, widths):
            cells += [character, ""][:new]
        else:
            return None
        width = new
    return cells, any(is_open(cell, widths) for cell in cells if len(cell) > 1)


def is_open(cluster: str, widths: Widths) -> bool:
    """Whether even a simple character could join the cluster."""
    return cluster[-1] == JOINER or (cluster[-1] in _LINKERS and widths.joins_conjuncts)


@lru_cache(maxsize=4096)
def width_alone(character: str, widths: Widths) -> int:
    """The width of a character that joins nothing. With none, it is dropped."""
    kind = _KINDS[ord(character)]
    width = {
        _MARK: 0,
        _WIDE: 2,
        _SKIN_TONE: 2,
        _FLAG_HALF: widths.flag_half,
        _JAMO: widths.jamo > 2,
        _HYPHEN: widths.soft_hyphen,
        _TRIGRAM: widths.trigram,
    }.get(kind, 1)
    return min(width, 2)


@lru_cache(maxsize=4096)
def width_joined(cluster: str, width: int, character: str, widths: Widths) -> int:
    """The width of the cluster with this character added; 0 if that starts a new one."""
    kind, first = _KINDS[ord(character)], cluster[0]
    if character == EMOJI_SELECTOR and cluster == first and wcswidth(first + character) == 2:
        return 2 if widths.emoji_selector > 1 else width
    if character == TEXT_SELECTOR and wcswidth(cluster + character) == 1:
        return 1 if widths.text_selector == 1 else width
    if not width_alone(character, widths):
        return width
    if kind == _FLAG_HALF:
        return 2 if len(cluster) == 1 and _KINDS[ord(first)] == _FLAG_HALF else 0
    if kind == _SKIN_TONE:
        joins = widths.skin_tone <= 2 and _is_pictograph(first)
        return joins and (2 if widths.narrow_skin_tone > 1 else width)
    if kind == _SPACING_MARK or _is_linked(cluster, character, widths):
        if widths.spacing_mark == 1:
            return width
        return 2 if width == 1 or widths.joins_conjuncts else 0
    joins = cluster[-1] == JOINER and _is_pictograph(first) and _is_pictograph(character)
    return width if joins and widths.joined_emoji <= 2 else 0


def widest_width(cluster: str) -> int:
    """The most cells that any terminal gives the cluster."""
    kinds = cluster.translate(_KINDS)
    wide = sum(map(kinds.count, (_WIDE, _SKIN_TONE, _TRIGRAM))) + (kinds == _FLAG_HALF)
    return len(kinds) - kinds.count(_MARK) + wide + cluster.count(EMOJI_SELECTOR)


def _is_linked(cluster: str, character: str, widths: Widths) -> bool:
    last = cluster.rstrip(JOINER)[-1:]
    is_same_script = bool(last) and ord(last) >> 7 == ord(character) >> 7
    return is_same_script and last in _LINKERS and character.isalpha() and widths.joins_conjuncts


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
