"""Makes one link of a URL that the pane wraps.

A bare terminal finds a URL across the rows that it wrapped itself. It cannot see the pane's wraps.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import quote

from cltree.terminal.emulator.replies import LONGEST_LINK
from cltree.terminal.emulator.row import Row
from cltree.terminal.emulator.style import link, with_link

_PUNCTUATION = "-.~:/?#[]@!$&'()*+,;=%"
_URL = re.compile(rf"(?:https?|ftp|file)://[\w{re.escape(_PUNCTUATION)}]+")
_OPENERS = {")": "(", "]": "["}


def with_wrapped_links(rows: Sequence[Row]) -> list[Row]:
    """Rows that gain a link are copies."""
    result, first = list(rows), 0
    for y, row in enumerate(rows):
        if not row.wrapped:
            if first < y:
                result[first : y + 1] = _linked(result[first : y + 1])
            first = y + 1
    return result


def _linked(line: list[Row]) -> list[Row]:
    cells = [row.cells[: row.wrapped or None] for row in line]
    text = "".join(map("".join, cells))
    if "://" not in text:
        return line
    places = [(y, x) for y, row in enumerate(cells) for x, cell in enumerate(row) for _ in cell]
    line = [row.copy() for row in line]
    for match in _URL.finditer(text):
        if len(match[0]) > LONGEST_LINK:
            continue
        url = _trimmed(match[0])
        span = places[match.start() : match.start() + len(url)]
        target = f"id=cltree;{quote(url, safe=_PUNCTUATION)}"
        is_split = span[0][0] != span[-1][0] and len(target) <= LONGEST_LINK
        if is_split and not any(link(line[y].styles[x]) for y, x in span):
            for y, x in span:
                line[y].styles[x] = with_link(line[y].styles[x], target)
    return line


def _trimmed(url: str) -> str:
    """Less the punctuation of the sentence around it."""
    while True:
        url = url.rstrip(".,;:!?'*")
        if url[-1] not in _OPENERS or url.count(url[-1]) <= url.count(_OPENERS[url[-1]]):
            return url
        url = url[:-1]
