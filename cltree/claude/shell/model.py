"""What is known of a call's effects. It is stored with the step, so it holds plain values only."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

FIRST, BETWEEN, LAST, ALL_ALONG = "first", "between", "last", "all along"
"""When a write comes, beside the programs in its line that may take long."""
THROUGHOUT = "throughout"
"""A formatter is all that takes long, so it may write at any time."""
LATE = frozenset({BETWEEN, LAST, THROUGHOUT})
"""These may come over something that was saved while the line ran."""


class Timing(NamedTuple):
    place: int
    """In the line's `writes`."""
    when: str
    is_optional: bool
    """The program leaves some of these files as they are, so a change among them says little."""
    always_runs: bool
    decides: bool
    """It has run if the line succeeds."""


class Effects(NamedTuple):
    writes: Sequence[tuple[str, Sequence[str]]] = ()
    """Real paths that it visibly writes. A folder stands for its files with any endings given."""
    may_write_more: bool = False
    may_remove: bool = False
    """Whether it may move or delete something, named or not."""
    is_server: bool = False
    """It is known to run until it is stopped, as ``npm run dev`` does."""
    git: Sequence[str] = ()
    """The git commands that it runs, such as ``pull``."""
    timing: Sequence[Timing] = ()

    @property
    def may_write(self) -> bool:
        return bool(self.writes) or self.may_write_more

    def names(self, path: str) -> bool:
        return any(_covers(write, path) for write in self.writes)

    def spells_out(self, path: str) -> bool:
        return any(path == written for written, _ in self.writes)

    def timing_of(self, path: str) -> list[Timing]:
        return [Timing(*each) for each in self.timing if _covers(self.writes[each[0]], path)]

    def times_of(self, path: str) -> set[str]:
        return {each.when for each in self.timing_of(path)}

    @property
    def late_writes(self) -> list[str]:
        return [self.writes[place][0] for place, when, *_ in self.timing if when in LATE]


def _covers(write: tuple[str, Sequence[str]], path: str) -> bool:
    (written, endings), path = write, path.removesuffix("/")
    is_inside = path.startswith(f"{written}/")
    return path == written or (is_inside and (not endings or path.endswith(tuple(endings))))


class Shown(NamedTuple):
    """Lines of a file that the model knows once a command has run."""

    path: str
    lines: Sequence[tuple[int, int]] | None
    """Sorted, inclusive and counted from 1, in the file as it is now. None is all of it."""
    is_written: bool = False
    """The model wrote them out itself, and did not read them."""
