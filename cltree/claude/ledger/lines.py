"""Which lines of a file an agent has, as inclusive ranges counted from one."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable, Sequence

    Ranges = Sequence[tuple[int, int]]

END = 1 << 62
"""Stands for the last line of a file that is too large to count."""
_MOST_NAMED = 8


def merged(ranges: Iterable[tuple[int, int]]) -> Ranges:
    result: list[tuple[int, int]] = []
    for first, last in sorted(ranges):
        if result and first <= result[-1][1] + 1:
            result[-1] = result[-1][0], max(last, result[-1][1])
        elif first <= last:
            result.append((first, last))
    return result


def missing(known: Ranges, data: bytes | None) -> Ranges:
    """The other lines. Blank ones between them do not count, as they hold nothing to lose."""
    lines = None if data is None else data.removesuffix(b"\n").split(b"\n")
    count = END if lines is None else len(lines)
    starts, ends = [0, *(last for _, last in known)], [*(first for first, _ in known), count + 1]
    gaps = merged((start + 1, min(end - 1, count)) for start, end in zip(starts, ends, strict=True))
    return [
        (first, last)
        for first, last in gaps
        if lines is None or b"".join(lines[first - 1 : last]).strip(b" \t\r\n\0")
    ]


def followed(
    known: Ranges | None,
    old: Sequence[Hashable],
    new: Sequence[Hashable],
    is_written_out: Callable[[int], bool],
) -> Ranges:
    """After the agent's own edit. It knows what it made of known lines, and what it wrote out."""
    from cltree.core.diff import differences

    was_known = [known is None] * len(old)
    for first, last in known or ():
        was_known[first - 1 : last] = [True] * len(was_known[first - 1 : last])
    is_known, done = [], 0
    for before, after in differences(old, new):
        replaced = was_known[before.start : before.stop]
        is_in_step = len(before) == len(after)
        inherited = replaced if is_in_step else [all(replaced)] * len(after)
        is_known += was_known[done : before.start]
        is_known += [had or is_written_out(at) for at, had in zip(after, inherited, strict=True)]
        done = before.stop
    return merged((at, at) for at, had in enumerate(is_known + was_known[done:], 1) if had)


def in_words(ranges: Ranges) -> str:
    names = [
        f"{first} to the end" if last == END else f"{first}-{last}" if last > first else f"{first}"
        for first, last in ranges[:_MOST_NAMED]
    ]
    more = f" and others up to {ranges[-1][1]}" if ranges[_MOST_NAMED:] else ""
    return f"line{'s' * (ranges[0][0] != ranges[-1][1])} {', '.join(names)}{more}"


def packed(ranges: Ranges | None) -> str | None:
    return None if ranges is None else " ".join(f"{first}-{last}" for first, last in ranges)


def unpacked(text: str | None) -> Ranges | None:
    if text is None:
        return None
    return [(int(first), int(last)) for first, last in (each.split("-") for each in text.split())]
