"""Finds the files that rows of the pane name. The disk decides what is a path."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple
from urllib.parse import unquote

from cltree.core.places import LINE_SUFFIX, parse_place
from cltree.terminal.emulator.row import Row
from cltree.terminal.emulator.style import link

Cell = tuple[int, int]
"""A row and a column."""
_BREAK = "\n"
"""Stands where a program may have broken a line: in the middle of a word, or at a space."""
_MARGIN = " │⎿"
_RIGHT_PADDING = 8
_START = re.compile(r"""(?<![^\s"'`(\[{<=:,@│*])[^\s"'`({<=:,@│*]""")
_END = re.compile(r"""[\s"'`()\[\]}>:;,#│*]|[.!?](?!\S)|\Z""")
_MOST_ENDS, _LONGEST_PATH = 10, 1024


class ShownPath(NamedTuple):
    path: str
    """Absolute."""
    line: int
    cells: Sequence[Cell]


def paths_in(rows: Sequence[Row], folders: Sequence[str]) -> list[ShownPath]:
    """In reading order. A relative path belongs to the first of the folders that has it."""

    @cache
    def locate(name: str) -> str:
        name = os.path.expanduser(name) if name.startswith("~/") else name
        paths = dict.fromkeys(os.path.normpath(os.path.join(each, name)) for each in folders)
        return next(filter(os.path.isfile, paths), "")

    text, cells = _as_text(rows)
    links = list(_links(rows, text, cells, locate))
    linked = {cell for each in links for cell in each.cells}
    plain = (
        each
        for each in _written(text, cells, len(rows[0].cells), locate)
        if linked.isdisjoint(each.cells)
    )
    return sorted([*links, *plain], key=lambda each: each.cells[0])


def _as_text(rows: Sequence[Row]) -> tuple[str, list[Cell]]:
    """With the cell of each character."""
    text, cells, goes_on = "", list[Cell](), False
    for y, row in enumerate(rows):
        start, end = 0, row.wrapped or row.length()
        while not goes_on and start < end and row.cells[start] in _MARGIN:
            start += 1
        while not row.wrapped and end > start and row.cells[end - 1] in _MARGIN:
            end -= 1
        for x in range(start, end):
            text += row.cells[x]
            cells += [(y, x)] * len(row.cells[x])
        if not (goes_on := bool(row.wrapped)):
            text += _BREAK
            cells.append((y, end))
    return text, cells


def _written(
    text: str, cells: list[Cell], width: int, locate: Callable[[str], str]
) -> Iterator[ShownPath]:
    position = 0
    while found := _START.search(text, position):
        start, position = found.span()
        ends = _END.finditer(text, start + 1, start + _LONGEST_PATH)
        for _, end in reversed(list(zip(range(_MOST_ENDS), ends, strict=False))):
            name = text[start : end.start()]
            if _BREAK * 2 in name or name.endswith(_BREAK):
                continue
            if name.startswith("//") and text.endswith("file:", 0, start):
                name = "/" + unquote(name.replace(_BREAK, "")[2:].partition("/")[2])
            if path := locate(name.replace(_BREAK, "")) or locate(name.replace(_BREAK, " ")):
                line, position = _line_after(text, end.start(), cells, width)
                # A word of a sentence may happen to be a file's name.
                if line or not name.isalpha() or not name.islower():
                    yield ShownPath(path, line, cells[start:position])
                break


def _line_after(text: str, end: int, cells: list[Cell], width: int) -> tuple[int, int]:
    """The line that follows a path, and where that ends. Only a full row can have cut it."""
    kept = [
        at
        for at in range(end, min(end + 24, len(text)))
        if text[at] != _BREAK or not _may_be_cut(text, at, cells, width)
    ]
    found = LINE_SUFFIX.match("".join(text[at] for at in kept))
    return (int(found["line"]), kept[found.end() - 1] + 1) if found else (0, end)


def _may_be_cut(text: str, at: int, cells: list[Cell], width: int) -> bool:
    """A program cuts a word only if it is too long for any row."""
    word = text[max(at - width, 0) : at].rpartition(" ")[2]
    is_full = cells[at][1] >= width - _RIGHT_PADDING
    return is_full and len(word) >= width // 2


def _links(
    rows: Sequence[Row], text: str, cells: list[Cell], locate: Callable[[str], str]
) -> Iterator[ShownPath]:
    def address(at: int) -> str:
        y, x = cells[at]
        return link(rows[y].styles[x]).partition(";")[2]

    width = len(rows[0].cells)
    for url, run in groupby((at for at, each in enumerate(text) if each != _BREAK), address):
        if url.startswith("file://"):
            name, line = parse_place(url)
            if path := locate(name):
                places = list(run)
                label = "".join(text[at] for at in places)
                line = line or parse_place(label)[1]
                after, end = _line_after(text, places[-1] + 1, cells, width)
                yield ShownPath(path, line or after, cells[places[0] : end])
