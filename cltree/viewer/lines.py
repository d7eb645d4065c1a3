"""Lines of a text of any size. Only the blocks that are looked at are split."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate

_BLOCK = 1 << 16

TextPosition = tuple[int, int]
"""A line and a column, both from zero."""


def fold(text: str, query: str) -> str:
    """Drop case unless the query has capitals. Every character keeps its position."""
    if query != query.lower():
        return text
    return text.replace("İ", "i").lower().replace("ς", "σ")


class LineIndex:
    """Only a line feed ends a line, which is how Claude Code and git count."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._offsets, self._firsts = [0], [0]
        while (start := self._offsets[-1]) < len(text):
            end = text.find("\n", start + _BLOCK) + 1 or len(text)
            self._offsets.append(end)
            self._firsts.append(self._firsts[-1] + text.count("\n", start, end - 1) + 1)
        self._block, self._starts = -1, [0]

    def __len__(self) -> int:
        return self._firsts[-1]

    def length(self, line: int) -> int:
        start, end = self._bounds(line)
        return end - start

    def cut(self, line: int, first: int, count: int) -> str:
        start, end = self._bounds(line)
        return self.text[start + first : min(start + first + count, end)]

    def between(self, first: int, last: int) -> str:
        return self.text[self._bounds(first)[0] : self._bounds(last)[1]]

    def find(
        self, query: str, place: TextPosition, *, backwards: bool = False
    ) -> TextPosition | None:
        """The first match from a place on, or the last before it. Goes round at either end."""
        if not query or not self.text:
            return None
        here, size = self._bounds(place[0])[0] + place[1], len(self.text)
        stretches = [
            (start, min(start + _BLOCK, end))
            for first, end in ((here, size), (0, here))
            for start in range(first, end, _BLOCK)
        ]
        needle = fold(query, query)
        for start, end in reversed(stretches) if backwards else stretches:
            text = fold(self.text[start : end + len(query) - 1], query)
            if (at := text.rfind(needle) if backwards else text.find(needle)) >= 0:
                return self._place(start + at)
        return None

    def _place(self, offset: int) -> TextPosition:
        block = bisect_right(self._offsets, offset) - 1
        starts = self._split(block)
        index = bisect_right(starts, offset) - 1
        return self._firsts[block] + index, offset - starts[index]

    def _bounds(self, line: int) -> tuple[int, int]:
        block = bisect_right(self._firsts, line) - 1
        index = line - self._firsts[block]
        start, after = self._split(block)[index : index + 2]
        return start, after - 1 - self.text.endswith("\r\n", start, after)

    def _split(self, block: int) -> list[int]:
        if block != self._block:
            start, end = self._offsets[block : block + 2]
            lengths = (len(line) + 1 for line in self.text[start:end].split("\n"))
            self._block, self._starts = block, list(accumulate(lengths, initial=start))
        return self._starts
