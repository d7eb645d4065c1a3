"""Finds which of the lines that a command should have printed are really in its output."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from cltree.claude.shell.budget import Budget
from cltree.claude.shell.lines import Line

# Shorter text than this may be in the output by chance.
_DISTINCT_CHARACTERS = 32


class Passage(NamedTuple):
    """Lines that are printed together."""

    lines: list[Line]
    is_certain: bool
    """Whether its command is known to have run."""


def lines_in(output: str, passages: list[Passage], budget: Budget) -> Iterator[Line]:
    """No part of the output vouches for two passages."""
    page = _Page(output)
    texts = [_text(passage.lines) for passage in passages]
    # One that may not have run has to leave room for the later ones that did.
    limits, limit = [], len(page.text)
    for passage, text in zip(reversed(passages), reversed(texts), strict=True):
        budget.spend()
        limits.append(limit)
        if passage.is_certain and text and (at := page.text.rfind(text, 0, limit)) >= 0:
            limit = at
    for passage, text, limit in zip(passages, texts, reversed(limits), strict=True):
        budget.spend()
        if not passage.is_certain:
            yield from passage.lines if text and page.take(text, limit) else ()
        elif not text or page.take(text, len(page.text)) or page.take_skipped(text):
            yield from passage.lines
        else:
            yield from page.take_ends(passage.lines, limit)


def _plain(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.split("\n"))


def _text(lines: list[Line]) -> str:
    """Without the blanks at its ends, which Claude Code trims."""
    text = "".join(line.text for line in lines)
    core = _plain(text).strip()
    return core + "\n" * bool(core and "\n" in text[len(text.rstrip()) :])


class _Page:
    def __init__(self, output: str) -> None:
        self.text = f"{_plain(output)}\n"
        self._cursor = 0
        self._skipped: list[tuple[int, int]] = []

    def _find(self, text: str, start: int, end: int) -> int:
        """Where it starts a line, or follows the passage before it."""
        at = self.text.find(text, start, end)
        while at >= 0 and self.text[max(start, self.text.rfind("\n", 0, at)) : at].strip():
            at = self.text.find(text, self.text.find("\n", at) + 1, end)
        return at

    def take(self, text: str, limit: int) -> bool:
        if (at := self._find(text, self._cursor, limit)) >= 0:
            self._skipped += [(self._cursor, at)] * (at - self._cursor >= _DISTINCT_CHARACTERS)
            self._cursor = at + len(text)
        return at >= 0

    def take_skipped(self, text: str) -> bool:
        """The order of a glob's files depends on the shell's locale."""
        for index, (start, end) in enumerate(self._skipped):
            if len(text) >= _DISTINCT_CHARACTERS and (at := self._find(text, start, end)) >= 0:
                self._skipped[index : index + 1] = [(start, at), (at + len(text), end)]
                return True
        return False

    def take_ends(self, lines: list[Line], limit: int) -> list[Line]:
        """What is left of a passage when the output is cut, at its end or in its middle."""
        head = self._take_longest(lines, limit, step=1)
        return head + self._take_longest(lines[len(head) :][::-1], limit, step=-1)

    def _take_longest(self, lines: list[Line], limit: int, step: int) -> list[Line]:
        """`lines` run from one end of the passage towards the cut."""

        def is_missing(count: int) -> bool:
            return self._find(_text(lines[:count][::step]), self._cursor, limit) < 0

        counts = range(1, min(len(lines), len(self.text)) + 1)
        kept = lines[: bisect_left(counts, True, key=is_missing)]
        # A blank line next to the cut may be on either side of it.
        while kept and not kept[-1].text.strip():
            kept.pop()
        text, room = _text(kept[::step]), self.text[self._cursor : limit].strip()
        is_at_edge = (room.startswith if step == 1 else room.endswith)(text.strip())
        is_sure = is_at_edge or len(text) >= _DISTINCT_CHARACTERS
        return kept if kept and is_sure and self.take(text, limit) else []
