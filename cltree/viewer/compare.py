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
WORDS_SECONDS = 0.3
_FARTHEST_PAIR = 8
_LEAST_SHARED = 0.4
"""Where two lines share less of their words, marking the rest would only be noise."""
_WORD = re.compile(r"[^\W_]+|[ \t]+|.", re.DOTALL)


class Change(NamedTuple):
    old: range
    new: range


def split(text: str) -> list[str]:
    """Lines with their ends, so that a change of line ends is a change."""
    *whole, rest = text.split("\n")
    return [line + "\n" for line in whole] + [rest] * bool(rest)


def changes(old: Sequence[str], new: Sequence[str]) -> list[Change]:
    """Past the time limit, all from the first difference to the last is one change."""
    shorter = min(len(old), len(new))
    head = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    tail = next((at for at in range(shorter - head) if old[~at] != new[~at]), shorter - head)
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    if not before and not after:
        return []
    # Skipping common lines is what makes a long file fast, but it coarsens the result.
    is_long = len(after) > 2000
    steps = within(
        LINES_SECONDS, lambda: SequenceMatcher(None, before, after, is_long).get_opcodes()
    )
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
    before, after = ([_WORD.findall(line.rstrip("\n")) for line in side] for side in (old, new))
    spans: list[list[Span]] = [[] for _ in (*old, *new)]

    def mark() -> None:
        for one, other in _pairs(before, after):
            matcher = SequenceMatcher(None, before[one], after[other], len(after[other]) > 1000)
            steps = [step for step in matcher.get_opcodes() if step[0] != "equal"]
            spans[one] = _spans(before[one], [step[1:3] for step in steps])
            spans[len(old) + other] = _spans(after[other], [step[3:] for step in steps])

    within(WORDS_SECONDS, mark)
    return spans


def _pairs(old: Sequence[list[str]], new: Sequence[list[str]]) -> list[tuple[int, int]]:
    """Which line became which: the most alike first, and never two pairs that cross."""
    before, after = ([set(filter(str.strip, words)) for words in side] for side in (old, new))
    candidates = sorted(
        (-_likeness(these, those), abs(one - other), one, other)
        for one, these in enumerate(before)
        for other, those in enumerate(after)
        if abs(one - other) <= _FARTHEST_PAIR + abs(len(old) - len(new))
    )
    pairs: list[tuple[int, int]] = []
    for unlikeness, _, one, other in candidates:
        if -unlikeness >= _LEAST_SHARED and all((one - a) * (other - b) > 0 for a, b in pairs):
            pairs.append((one, other))
    return pairs


def _likeness(these: set[str], those: set[str]) -> float:
    return 2 * len(these & those) / (len(these) + len(those)) if these or those else 1


def _spans(words: Sequence[str], runs: Sequence[tuple[int, int]]) -> list[Span]:
    starts = list(accumulate(map(len, words), initial=0))
    spans: list[Span] = []
    for first, end in runs:
        if first < end:
            # One space between two changes reads better as part of them.
            is_joined = spans and words[first - 1] == " " and spans[-1][1] == starts[first - 1]
            spans.append((starts[first] - bool(is_joined), starts[end], "changed"))
    return spans
