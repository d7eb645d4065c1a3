"""Which states to try. They are numbered from 0, the oldest, to the present."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from math import ceil, log2


def most_runs(changes: int) -> int:
    """Each skipped state may cost more."""
    return int(2 * log2(max(changes, 1))) + 2


def search(present: int, passes: Callable[[int], bool | None]) -> tuple[int, int] | None:
    """A state that passes and a later one that fails, with only skipped ones between.

    The present is known to fail. `passes` gives None for a state that cannot be tested.
    """
    known: dict[int, bool | None] = {present: False}
    while (state := _next(known, present)) is not None:
        known[state] = passes(state)
    return _bounds(known)


def _bounds(known: dict[int, bool | None]) -> tuple[int, int] | None:
    good = max((state for state, passes in known.items() if passes), default=None)
    if good is None:
        return None
    return good, min(state for state, passes in known.items() if state > good and passes is False)


def _next(known: dict[int, bool | None], present: int) -> int | None:
    if bounds := _bounds(known):
        untried = (state for state in range(*bounds) if state not in known)
        return min(untried, key=lambda state: abs(2 * state - sum(bounds)), default=None)
    if oldest := min(known):
        return max(oldest - max(present - oldest, 1), 0)
    # A test that is younger than the record fails at both ends, so spare runs go to the gaps.
    spare = most_runs(present) - sum(passes is not None for passes in known.values())
    gaps = [(new - old, old) for old, new in pairwise(sorted(known))]
    width, start = max((g for g in gaps if g[0] > 1 and ceil(log2(g[0])) <= spare), default=(0, 0))
    return start + width // 2 if width else None
