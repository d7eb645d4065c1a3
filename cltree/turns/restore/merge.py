"""Takes one change out of a file that has had others since: a three-way merge, by lines."""

from __future__ import annotations

from cltree.core.diff import Difference, differences, map_line, split_lines
from cltree.core.errors import CltreeError


class ConflictError(CltreeError):
    """The message names the lines, as the file has them now."""


def take_back(before: bytes, after: bytes, now: bytes) -> bytes:
    """`now` descends from `after`. Changes that only touch each other are no conflict."""
    if any(b"\0" in data for data in (before, after, now)):
        raise ConflictError("it is binary")
    wanted, base, lines = split_lines(before), split_lines(after), split_lines(now)
    later, conflicts = differences(base, lines), []
    pieces: list[bytes] = []
    done = passed = shift = 0
    for old, new in differences(base, wanted):
        while passed < len(later) and _precedes(later[passed], old):
            shift, passed = later[passed].new.stop - later[passed].old.stop, passed + 1
        start, text = old.start + shift, wanted[new.start : new.stop]
        if passed < len(later) and _overlaps((other := later[passed]).old, old):
            if other.old != old or lines[other.new.start : other.new.stop] != text:
                conflicts.append(_name(old, later))
            continue
        pieces += [*lines[done:start], *text]
        done = start + len(old)
    if conflicts:
        raise ConflictError(f"others have changed {', '.join(conflicts[:5])} too")
    pieces += lines[done:]
    # A last line that had no end needs one if another now follows it.
    return b"".join([*(p if p.endswith(b"\n") else p + b"\n" for p in pieces[:-1]), *pieces[-1:]])


def _precedes(other: Difference, lines: range) -> bool:
    return other.old.stop <= lines.start and not _overlaps(other.old, lines)


def _overlaps(one: range, other: range) -> bool:
    """Two insertions at one place do, as their order cannot be known."""
    return (one.start < other.stop and other.start < one.stop) or (
        not one and not other and one.start == other.start
    )


def _name(lines: range, later: list[Difference]) -> str:
    first, last = (
        map_line(line, later) + 1 for line in (lines.start, max(lines, default=lines.start))
    )
    return f"line {first}" if last <= first else f"lines {first}-{last}"
