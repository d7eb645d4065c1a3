"""Turns a row of the tree into cells."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import groupby, repeat
from operator import itemgetter
from typing import Protocol

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

PLAIN = Style()
DIM = Style(dim=True)
_MATCH = Style(color="magenta", bold=True, dim=False, underline=True)
_CURSOR = Style(reverse=True)
_LEAST_NAME_WIDTH = 10
# Terminals disagree on the width of what these join or restyle.
_DROPPED = frozenset("\u200c\u200d\ufe0e\ufe0f")
UNCOUNTED_CELL = "\ufdd0"
"""Follows a vowel sign to which terminals give a cell and Rich none. It is never to be sent."""

Letter = tuple[str, Style]
_TEXT, _STYLE = itemgetter(0), itemgetter(1)


class TreeRow(Protocol):
    @property
    def key(self) -> str:
        """Names the row in messages."""

    @property
    def branches(self) -> Sequence[bool]:
        """For each level of indentation: whether its guide line goes on below this row."""

    @property
    def icon(self) -> str: ...

    @property
    def label(self) -> str:
        """Any text at all. What comes before its last slash is dimmed."""

    @property
    def is_text(self) -> bool:
        """Its label is no path: nothing is dimmed, and it loses its end."""

    @property
    def style(self) -> str: ...

    @property
    def matched(self) -> Collection[int]:
        """Positions to highlight in the NFC form of the label."""

    @property
    def marks(self) -> Sequence[tuple[str, str]]:
        """Symbols for the right edge, each with its style."""


def draw_row(row: TreeRow, width: int, *, is_cursor: bool, is_active: bool) -> list[Segment]:
    marks = [Segment(f" {symbol}", Style.parse(style)) for symbol, style in row.marks]
    icon = f"{row.icon} " if row.icon else ""
    room = width - 2 - cell_len(icon) - sum(mark.cell_length for mark in marks)
    guides = _guides(row.branches, room - _LEAST_NAME_WIDTH)
    room -= len(guides)
    name = _name(row.label, row.style, tuple(row.matched), row.is_text, room)
    spare = room - sum(cell_len(part.text) for part in name)
    segments = [
        Segment("›" if is_cursor else " ", DIM),
        Segment(guides, DIM),
        Segment(icon, PLAIN),
        *name,
        Segment(" " * spare, PLAIN),
        *marks,
        Segment(" ", PLAIN),
    ]
    if is_cursor and is_active:
        # Reversing colours would make a patchwork, so the bar keeps only the attributes.
        segments = [
            Segment(text, (style or PLAIN).without_color + Style(dim=False) + _CURSOR)
            for text, style, _ in segments
        ]
    return segments if spare >= 0 else Segment.adjust_line_length(segments, width, PLAIN)


def draw_rule(corners: str, text: str, style: Style, edge: Style, width: int) -> list[Segment]:
    label = to_segments(shorten(escape(text, style), width - 6, tail=width // 3))
    if label:
        label = [Segment(" ", PLAIN), *label, Segment(" ", PLAIN)]
    rest = width - 3 - sum(cell_len(part.text) for part in label)
    return [Segment(corners[0] + "─", edge), *label, Segment("─" * rest + corners[1], edge)]


def escape(text: str, style: Style) -> list[Letter]:
    """One item per character, with all that could disturb a terminal written out as an escape."""
    if text.isascii() and text.isprintable():
        return list(zip(text, repeat(style)))
    return [(_printable(letter), style) for letter in unicodedata.normalize("NFC", text)]


def shorten(letters: list[Letter], width: int, *, tail: int) -> list[Letter]:
    """Fit into a width, with an ellipsis that leaves up to ``tail`` cells after it."""
    if _width(letters) <= width:
        return letters
    if width < 1:
        return []
    end = _take(letters[::-1], min(tail, width - 1))[::-1]
    while end and not cell_len(end[0][0]):  # An accent that lost its letter.
        del end[0]
    return [*_take(letters, width - 1 - _width(end)), ("…", DIM), *end]


def shorten_phrase(letters: list[Letter], width: int) -> list[Letter]:
    """Fit into a width by leaving out whole words from the middle, if there are words to keep."""
    words = [list(run) for is_space, run in groupby(letters, key=_is_space) if not is_space]
    gap, ellipsis = (" ", PLAIN), [("…", DIM)]
    for kept in range(len(words) - 1, 1, -1) if _width(letters) > width else ():
        head, tail = words[: kept // 2], words[kept // 2 - kept :]
        if "·" in (head[-1][0][0], tail[0][0][0]):
            continue  # The ellipsis takes a separator's place.
        parts = [*head, ellipsis, *tail]
        if _width(phrase := [letter for part in parts for letter in (gap, *part)][1:]) <= width:
            return phrase
    return shorten(letters, width, tail=width // 2)


def to_segments(letters: list[Letter]) -> list[Segment]:
    return [Segment("".join(map(_TEXT, run)), style) for style, run in groupby(letters, key=_STYLE)]


def _is_space(letter: Letter) -> bool:
    return letter[0] == " "


@lru_cache(maxsize=512)  # A key in a search draws the same rows again, until its hits come.
def _name(
    label: str, style: str, matched: Sequence[int], is_text: bool, room: int
) -> Sequence[Segment]:
    folder, slash, name = ("", "", label) if is_text else label.rpartition("/")
    letters = escape(folder + slash, DIM) + escape(name, Style.parse(style or "none"))
    for place in matched:
        if place < len(letters):
            letters[place] = letters[place][0], letters[place][1] + _MATCH
    return to_segments(shorten(letters, room, tail=0 if is_text else _tail_width(label, room)))


def _tail_width(label: str, room: int) -> int:
    """Keep a path's file name, or a name's ending, which is where similar ones differ."""
    _, slash, name = label.rpartition("/")
    return max(room * 2 // 3, cell_len(slash + name)) if slash else room * 2 // 5


def _guides(branches: Sequence[bool], room: int) -> str:
    if not branches:
        return ""
    levels = ["│ " if goes_on else "  " for goes_on in branches[:-1]]
    levels.append("├╴" if branches[-1] else "└╴")
    fitting = max(room // 2, 1)
    if len(levels) > fitting:
        levels = ["‹ ", *levels[1 - fitting :]] if fitting > 1 else levels[-1:]
    return "".join(levels)


def _printable(letter: str) -> str:
    if letter in _DROPPED:
        return ""
    if letter > "\u08ff" and unicodedata.category(letter) == "Mc" and not cell_len(letter):
        return letter + UNCOUNTED_CELL
    if letter.isprintable() or unicodedata.category(letter) == "Zs":
        return letter
    if "\udc80" <= letter <= "\udcff":  # A byte that is not UTF-8.
        return f"\\x{ord(letter) - 0xDC00:02x}"
    return letter.encode("unicode_escape").decode()


def _width(letters: list[Letter]) -> int:
    text = "".join(map(_TEXT, letters))
    return len(text) if text.isascii() else sum(map(cell_len, map(_TEXT, letters)))


def _take(letters: list[Letter], width: int) -> list[Letter]:
    for count, (text, _) in enumerate(letters):
        width -= len(text) if text.isascii() else cell_len(text)
        if width < 0:
            return letters[:count]
    return letters
