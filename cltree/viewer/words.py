"""Which words differ between lines and those that replaced them."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate

from cltree.core.diff import differences
from cltree.viewer.frame import Span

_SEARCH_STEPS = 500_000
_MOST_CANDIDATES = 40_000
_FARTHEST_PAIR = 8
_LEAST_SHARED = 0.5
"""Where two lines share less of their words, marking the rest would only be noise."""
_WORD = re.compile(r"[^\W_]+|[ \t]+|.", re.DOTALL)
_NAME = re.compile(r"\w+")


def changed_words(old: Sequence[str], new: Sequence[str]) -> list[list[Span]]:
    """The spans that differ in each of some lines, and then in each that replaced them."""
    before, after = ([_WORD.findall(line.rstrip("\n")) for line in side] for side in (old, new))
    spans: list[list[Span]] = [[] for _ in (*old, *new)]
    for one, other in pair_lines(old, new):
        found = differences(before[one], after[other], _SEARCH_STEPS // len(old))
        spans[one] = _spans(before[one], [difference.old for difference in found])
        spans[len(old) + other] = _spans(after[other], [difference.new for difference in found])
    return spans


def pair_lines(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """Which line became which: the most alike first, and never two pairs that cross."""
    reach = _FARTHEST_PAIR + abs(len(old) - len(new))
    if len(old) * min(2 * reach + 1, len(new)) > _MOST_CANDIDATES:
        return []
    # Any two lines of code share punctuation, so that counts only where one line replaced one.
    word = _WORD if len(old) == len(new) == 1 else _NAME
    before, after = (
        [set(word.findall(line.strip())) - {" "} for line in side] for side in (old, new)
    )
    candidates = sorted(
        (-_likeness(these, after[other]), abs(one - other), one, other)
        for one, these in enumerate(before)
        for other in range(max(one - reach, 0), min(one + reach + 1, len(after)))
    )
    pairs: list[tuple[int, int]] = []
    for unlikeness, _, one, other in candidates:
        at = bisect(pairs, (one, other))
        is_clear = all((one - a) * (other - b) > 0 for a, b in pairs[max(at - 1, 0) : at + 1])
        if -unlikeness >= _LEAST_SHARED and is_clear:
            pairs.insert(at, (one, other))
    return pairs


def _likeness(these: set[str], those: set[str]) -> float:
    return 2 * len(these & those) / (len(these) + len(those)) if these or those else 1


def _spans(words: Sequence[str], runs: Sequence[range]) -> list[Span]:
    starts = list(accumulate(map(len, words), initial=0))
    spans: list[Span] = []
    for run in filter(None, runs):
        first = run.start
        if not first and words[0].isspace() and (len(runs) > 1 or len(run) > 1):
            first = 1  # New indentation is plain to see, and would outshine the words.
        # One character between two changes reads better as part of them.
        is_joined = spans and spans[-1][1] == starts[first] - 1
        if first < run.stop:
            spans.append((starts[first] - bool(is_joined), starts[run.stop], "changed"))
    return spans
