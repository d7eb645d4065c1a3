"""Chooses the form of each topic, so that together they fill a given room."""

from __future__ import annotations

from collections.abc import Sequence

from cltree.context.handoff.summaries import RELATIONS, Topic


def byte_size(text: str) -> int:
    return len(text.encode())


def fit(topics: Sequence[Topic], room: int, slack: int) -> list[str]:
    """`room` is beyond each topic's bare count. Mere detail leaves `slack` of it unused."""
    chosen = [topic.partial[0] for topic in topics]

    def grow(index: int, forms: Sequence[str], allowed: int) -> None:
        nonlocal room
        for form in reversed(forms):
            if (cost := byte_size(form) - byte_size(chosen[index])) <= allowed:
                chosen[index], room = form, room - cost
                return

    def unfinished() -> list[int]:
        return [n for n in by_priority if chosen[n] not in topics[n].complete]

    by_priority = sorted(range(len(topics)), key=lambda n: topics[n].priority)
    for n in by_priority:
        if topics[n].priority == RELATIONS:
            grow(n, topics[n].complete[:1], room)
    # Even shares, the smallest first, so that one long list crowds out no other.
    rest = sorted(unfinished(), key=lambda n: len(topics[n].complete[0]))
    for done, n in enumerate(rest):
        grow(n, [*topics[n].partial, topics[n].complete[0]], room // (len(rest) - done))
    for n in unfinished():
        grow(n, [*topics[n].partial, topics[n].complete[0]], room)
    for level in (1, 2):
        for n in by_priority:
            grow(n, topics[n].complete[level : level + 1], room - slack)
    return chosen
