"""What a survey of the checkouts finds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cltree.core.wording import printable

BOTH_CHANGED, READ_CHANGED = "both_changed", "read_changed"


class Work(NamedTuple):
    """Counts of lines and of files."""

    added: int = 0
    removed: int = 0
    files: int = 0


class Collision(NamedTuple):
    """As the checkout at `root` sees it."""

    path: str
    kind: str
    root: str
    other_root: str
    other_name: str
    conversation: str = ""
    """The session that read the lines, on the reader's side of a ``read_changed``."""
    merges_cleanly: bool | None = None
    """Of a ``both_changed``."""
    is_landed: bool = False
    """Whether the other side's change is on the main checkout's branch."""

    @property
    def summary(self) -> str:
        """Without the path."""
        other = printable(self.other_name)
        if self.kind == BOTH_CHANGED:
            return (
                f"merges cleanly with {other}" if self.merges_cleanly else f"conflicts with {other}"
            )
        if self.conversation:
            return f"read here, changed by {other}"
        return f"changed here, read by {other}"

    @property
    def words(self) -> str:
        path, other = printable(self.path), printable(self.other_name)
        if self.kind == BOTH_CHANGED:
            outcome = "merge cleanly" if self.merges_cleanly else "conflict"
            return f"{other} also changes {path}, and the two would {outcome}"
        if self.conversation:
            return f"{other} changes lines of {path} that this conversation read and built on"
        return f"{other} read and built on lines of {path} that this checkout changes"


class Survey(NamedTuple):
    work: Mapping[str, Work] = {}
    """By root."""
    collisions: Sequence[Collision] = ()
    problems: Mapping[str, str] = {}
    """By root, why a checkout could not be looked at."""
