"""Takes one change out of a file that has had others since: a three-way merge, by lines."""

from __future__ import annotations

from cltree.core.diff import (
    Difference,
    differences,
    is_binary,
    join_lines,
    line_end,
    map_line,
    overlaps,
    split_lines,
)
from cltree.core.errors import CltreeError


class ConflictError(CltreeError):
    """The message names the lines, as the file has them now."""


def take_back(before: bytes, after: bytes, now: bytes, *, skips_conflicts: bool = False) -> bytes:
    """`now` descends from `after`. Changes that only touch each other are no conflict."""
    if any(map(is_binary, (before, after, now))):
        raise ConflictError("it is binary")
    if len({line_end(data) for data in (before, after, now) if data}) > 1:
        raise ConflictError("its encoding has changed")
    wanted, base, lines = split_lines(before), split_lines(after), split_lines(now)
    later, conflicts = differences(base, lines), []
    pieces: list[bytes] = []
    done = passed = shift = 0
    for old, new in differences(base, wanted):
        while passed < len(later) and _precedes(later[passed], old):
            shift, passed = later[passed].new.stop - later[passed].old.stop, passed + 1
        start, text = old.start + shift, wanted[new.start : new.stop]
        if passed < len(later) and overlaps((other := later[passed]).old, old):
            if other.old != old or lines[other.new.start : other.new.stop] != text:
                conflicts.append(_name(old, later))
            continue
        pieces += [*lines[done:start], *text]
        done = start + len(old)
    if conflicts and not skips_conflicts:
        raise ConflictError(f"others have changed {', '.join(conflicts[:5])} too")
    return join_lines([*pieces, *lines[done:]], line_end(now or before))


def _precedes(other: Difference, lines: range) -> bool:
    return other.old.stop <= lines.start and not overlaps(other.old, lines)


def _name(lines: range, later: list[Difference]) -> str:
    first, last = (
        map_line(line, later) + 1 for line in (lines.start, max(lines, default=lines.start))
    )
    return f"line {first}" if last <= first else f"lines {first}-{last}"
