"""What differs between two versions of a file: differences, hunks and their lines.

The result depends on the input alone, never on a clock. Hooks import this, so it stays light.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from typing import AnyStr, Generic, NamedTuple

CONTEXT_LINES = 3
SEARCH_STEPS = 4_000_000
"""With two more for each line. Once they are used, what lies between anchors is one difference."""
_ROUND_EDITS = 200
"""A search settles for its best path after this many, since its cost grows by their square."""

_Lines = Sequence[Hashable]
_Pair = tuple[int, int]


class Difference(NamedTuple):
    """Old lines, counted from zero, and the new ones in their place. Either may be empty."""

    old: range
    new: range


class DiffLine(NamedTuple):
    sign: str
    """One of " ", "-" and "+"."""
    old: int
    new: int
    """On a side that lacks the line, the one that comes next there."""
    difference: Difference | None = None


class Hunk(NamedTuple):
    """Differences close to each other. The ranges include the unchanged lines around them."""

    old: range
    new: range
    differences: tuple[Difference, ...]

    @property
    def header(self) -> str:
        old, new = (
            f"{side.start + bool(side)}" + f",{len(side)}" * (len(side) != 1)
            for side in (self.old, self.new)
        )
        return f"@@ -{old} +{new} @@"

    def lines(self) -> Iterator[DiffLine]:
        done = self.new.start
        end = Difference(range(self.old.stop, self.old.stop), range(self.new.stop, self.new.stop))
        for difference in (*self.differences, end):
            old, new = difference
            shift = old.start - new.start
            yield from (DiffLine(" ", at + shift, at) for at in range(done, new.start))
            yield from (DiffLine("-", at, new.start, difference) for at in old)
            yield from (DiffLine("+", old.stop, at, difference) for at in new)
            done = new.stop


class FileDiff(Generic[AnyStr]):
    def __init__(self, old: AnyStr, new: AnyStr) -> None:
        self.old: list[AnyStr] = split_lines(old)
        self.new: list[AnyStr] = split_lines(new)
        self.differences = differences(self.old, self.new)

    def hunks(self, context: int = CONTEXT_LINES) -> list[Hunk]:
        groups: list[list[Difference]] = []
        for difference in self.differences:
            if not groups or difference.new.start - groups[-1][-1].new.stop > 2 * context:
                groups.append([])
            groups[-1].append(difference)

        def widen(first: range, last: range, size: int) -> range:
            return range(max(first.start - context, 0), min(last.stop + context, size))

        return [
            Hunk(
                widen(group[0].old, group[-1].old, len(self.old)),
                widen(group[0].new, group[-1].new, len(self.new)),
                tuple(group),
            )
            for group in groups
        ]

    def text(self, line: DiffLine) -> AnyStr:
        return self.old[line.old] if line.sign == "-" else self.new[line.new]

    def unified(self: FileDiff[str]) -> Iterator[str]:
        """The hunks as `diff -u` prints them. A file's last line may lack its end."""
        for hunk in self.hunks():
            yield hunk.header + "\n"
            yield from (line.sign + self.text(line) for line in hunk.lines())


def split_lines(text: AnyStr) -> list[AnyStr]:
    """With their ends, so that a change of line ends is a change. Only a line feed ends one."""
    if isinstance(text, bytes) and len(end := line_end(text)) == 2:
        end = re.escape(end)
        return re.findall(rb"(?s)(?:..)*?%s|.+" % end, text)
    return re.findall(r"[^\n]*\n|[^\n]+" if isinstance(text, str) else rb"[^\n]*\n|[^\n]+", text)


def line_end(data: bytes) -> bytes:
    """A line feed, as the file spells it."""
    return {b"\xff\xfe": b"\n\0", b"\xfe\xff": b"\0\n"}.get(data[:2], b"\n")


def join_lines(lines: Sequence[bytes], end: bytes) -> bytes:
    """A last line that had no end needs one if another now follows it."""
    return b"".join([*(e if e.endswith(end) else e + end for e in lines[:-1]), *lines[-1:]])


def overlaps(one: range, other: range) -> bool:
    """Two insertions at one place do, as their order cannot be known."""
    return (one.start < other.stop and other.start < one.stop) or (
        not one and not other and one.start == other.start
    )


def is_binary(data: bytes) -> bool:
    return b"\0" in data and line_end(data) == b"\n"


def map_line(line: int, found: Sequence[Difference]) -> int:
    """Where an old line is now, or else what took its place."""
    shift = 0
    for old, new in found:
        if line < old.start:
            break
        if line in old:
            return new.start + min(line - old.start, max(len(new) - 1, 0))
        shift = new.stop - old.stop
    return line + shift


def differences(old: _Lines, new: _Lines, steps: int = SEARCH_STEPS) -> list[Difference]:
    """In order, with at least one unchanged line between any two."""
    shorter = min(len(old), len(new))
    head = next((at for at in range(shorter) if old[at] != new[at]), shorter)
    tail = next((at for at in range(shorter - head) if old[~at] != new[~at]), shorter - head)
    # A line that only one side has cannot match, and would only lengthen the search.
    shared = set(old[head : len(old) - tail]).intersection(new[head : len(new) - tail])
    olds, news = (
        [at for at in range(head, len(side) - tail) if side[at] in shared] for side in (old, new)
    )
    matches = _matches([old[at] for at in olds], [new[at] for at in news], steps)
    pairs = ((olds[x], news[y]) for x, y in matches)
    found, old_done, new_done = [], head, head
    for x, y in chain(pairs, [(len(old) - tail, len(new) - tail)]):
        if x > old_done or y > new_done:
            found.append(Difference(range(old_done, x), range(new_done, y)))
        old_done, new_done = x + 1, y + 1
    return found


def _matches(old: _Lines, new: _Lines, steps: int) -> Iterator[_Pair]:
    """The fewest edits, if one round finds them. Or else the gaps between anchors, in turn."""
    steps += 2 * (len(old) + len(new))
    x = y = 0
    last_end = len(old), len(new)
    is_near = _search(old, new, (0, 0), last_end, steps)[1] == last_end
    for end in [last_end] if is_near else [*_anchors(old, new), last_end]:
        while x < end[0] and y < end[1] and steps > 0:
            runs, (x, y), steps = _search(old, new, (x, y), end, steps)
            for first, last, diagonal in runs:
                yield from ((at, at - diagonal) for at in range(first, last))
        if end[0] < len(old):
            yield end
        x, y = end[0] + 1, end[1] + 1


def _anchors(old: _Lines, new: _Lines) -> list[_Pair]:
    """The longest series, in the same order on both sides, of lines that each side has once."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: y for y, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    ends: list[_Pair] = []
    previous: dict[_Pair, _Pair | None] = {}
    for x, line in enumerate(old):
        if (y := places.get(line)) is not None:
            length = bisect_left(ends, (y, x))
            previous[y, x] = ends[length - 1] if length else None
            ends[length : length + 1] = [(y, x)]
    series, link = [], ends[-1] if ends else None
    while link:
        series.append((link[1], link[0]))
        link = previous[link]
    return series[::-1]


def _search(
    old: _Lines, new: _Lines, start: _Pair, end: _Pair, steps: int
) -> tuple[list[tuple[int, int, int]], _Pair, int]:
    """One round of Myers's greedy search ("An O(ND) Difference Algorithm", 1986).

    Gives the runs of equal lines on the best path, where it ends, and the steps left.
    """
    width, height = end
    # By diagonal (x - y): the farthest x, where its last run began, and the diagonal before.
    front: dict[int, tuple[int, int, int]] = {}
    fronts, entries = [], {start[0] - start[1]: (start[0], 0)}
    for _ in range(_ROUND_EDITS):
        front, following = {}, dict[int, _Pair]()
        for diagonal, (first, before) in entries.items():
            x, limit = first, min(width, height + diagonal, first + max(steps, 0))
            while x < limit and old[x] == new[x - diagonal]:
                x += 1
            steps -= 8 + x - first  # Trying a diagonal costs as much as comparing eight lines.
            front[diagonal] = x, first, before
            if x - diagonal < height and following.get(diagonal - 1, (-1,))[0] <= x:
                following[diagonal - 1] = x, diagonal
            if x < width and following.get(diagonal + 1, (-1,))[0] <= x:
                following[diagonal + 1] = x + 1, diagonal
        fronts.append(front)
        entries = following
        if steps <= 0 or front.get(width - height, (-1,))[0] == width:
            break
    diagonal = max(front, key=lambda diagonal: 2 * front[diagonal][0] - diagonal)
    runs, reached = [], (front[diagonal][0], front[diagonal][0] - diagonal)
    for front in reversed(fronts):
        last, first, before = front[diagonal]
        runs.append((first, last, diagonal))
        diagonal = before
    return runs[::-1], reached, steps
