"""Which lines differ between two texts, and which words between two lines."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from cltree.viewer.budget import within
from cltree.viewer.frame import Span

LINES_SECONDS = 2.0
WORDS_SECONDS = 0.1
_LEAST_SHARED = 0.4
"""Where less than this is left of the shorter side, marking words would only be noise."""
_WORD = re.compile(r"\w+|[ \t]+|.", re.DOTALL)


class Change(NamedTuple):
    old: range
    new: range


def split(text: str) -> list[str]:
    """Lines with their ends, so that a change of line ends is a change."""
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + [rest] * bool(rest)


def changes(old: Sequence[str], new: Sequence[str], seconds: float = LINES_SECONDS) -> list[Change]:
    """Past the time limit, all from the first difference to the last is one change."""
    shorter = min(len(old), len(new))
    head = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    tail = next((at for at in range(shorter - head) if old[~at] != new[~at]), shorter - head)
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    if not before and not after:
        return []
    # Skipping common lines is what makes a long file fast, but it coarsens the result.
    is_long = len(after) > 2000
    steps = within(seconds, lambda: SequenceMatcher(None, before, after, is_long).get_opcodes())
    return [
        Change(range(head + old_start, head + old_end), range(head + new_start, head + new_end))
        for tag, old_start, old_end, new_start, new_end in steps
        or [("replace", 0, len(before), 0, len(after))]
        if tag != "equal"
    ]


def moved(line: int, found: Sequence[Change]) -> int:
    """Where an old line is now, or else what took its place."""
    shift = 0
    for old, new in found:
        if line < old.start:
            break
        if line in old:
            return new.start + min(line - old.start, max(len(new) - 1, 0))
        shift = new.stop - old.stop
    return line + shift


def changed_words(old: Sequence[str], new: Sequence[str]) -> list[list[Span]]:
    """The spans that differ in each of some lines, and then in each that replaced them."""
    sides = [_WORD.findall("".join(lines)) for lines in (old, new)]
    found = changes(sides[0], sides[1], WORDS_SECONDS)
    spans: list[list[Span]] = []
    shares = []
    for side, words in enumerate(sides):
        changed = {at for change in found for at in change[side]}
        kept = sum(len(word.strip()) for at, word in enumerate(words) if at not in changed)
        size = sum(len(word.strip()) for word in words)
        shares.append(kept / size if size else 1)
        spans += _by_line(words, changed)
    return spans if max(shares) >= _LEAST_SHARED else [[] for _ in spans]


def _by_line(words: Sequence[str], changed: set[int]) -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    line_start = 0
    for at, (word, end) in enumerate(zip(words, accumulate(map(len, words)), strict=True)):
        is_between = word == " " and at - 1 in changed and at + 1 in changed
        if word == "\n":
            lines.append([])
            line_start = end
        elif at in changed or is_between:
            lines[-1].append((end - len(word) - line_start, end - line_start, "changed"))
    # A line that is new from end to end already says so with its sign.
    return [
        [] if text.strip() and _visible(text, spans) == len("".join(text.split())) else spans
        for spans, text in zip(lines, split("".join(words)), strict=False)
    ]


def _visible(text: str, spans: Sequence[Span]) -> int:
    return sum(len(text[start:end].strip()) for start, end, _ in spans)
