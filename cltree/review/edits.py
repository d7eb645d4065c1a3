"""Taking some of a diff's differences, and leaving the rest."""

from __future__ import annotations

from collections.abc import Container, Iterable

from cltree.core.diff import (
    Difference,
    FileDiff,
    differences,
    join_lines,
    line_end,
    overlaps,
    split_lines,
)


def applied(diff: FileDiff[bytes], chosen: Iterable[Difference]) -> bytes:
    """The old side, with these of its differences."""
    lines, done = [], 0
    for old, new in sorted(chosen, key=lambda each: each.old.start):
        lines += [*diff.old[done : old.start], *diff.new[new.start : new.stop]]
        done = old.stop
    return b"".join(lines + diff.old[done:])


def reverted(diff: FileDiff[bytes], chosen: Iterable[Difference]) -> bytes:
    """The new side, without these of its differences."""
    taken = set(chosen)
    return applied(diff, (each for each in diff.differences if each not in taken))


def without_lines(diff: FileDiff[bytes], removed: Container[int], added: Container[int]) -> bytes:
    """The new side, with some removed lines back in it and some added ones out."""
    lines, done = [], 0
    for old, new in diff.differences:
        lines += diff.new[done : new.start]
        back = [diff.old[at] for at in old if at in removed]
        # What comes back takes the place of the first line that goes.
        place = next((at for at in new if at in added), new.start)
        lines += [*diff.new[new.start : place], *back]
        lines += [diff.new[at] for at in range(place, new.stop) if at not in added]
        done = new.stop
    return join_lines(lines + diff.new[done:], line_end(b"".join(diff.new[:1] or diff.old[:1])))


def present_in(diff: FileDiff[bytes], other: bytes) -> list[Difference]:
    """The differences that another version of the file has too."""
    lines = split_lines(other)
    from_old, from_new = differences(diff.old, lines), differences(diff.new, lines)
    same = {(old, tuple(lines[new.start : new.stop])) for old, new in from_old}
    return [
        each
        for each in diff.differences
        if (each.old, tuple(diff.new[each.new.start : each.new.stop])) in same
        # Another change may adjoin it, and so be one difference with it.
        or (
            any(touches(each.old, found.old) for found in from_old)
            and not any(overlaps(each.new, found.old) for found in from_new)
            and (each.new or not any(touches(each.new, found.old) for found in from_new))
        )
    ]


def touches(one: range, other: range) -> bool:
    return one.start <= other.stop and other.start <= one.stop
