"""What is known of a call's effects. It is stored with the step, so it holds plain values only."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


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

    @property
    def may_write(self) -> bool:
        return bool(self.writes) or self.may_write_more

    def names(self, path: str) -> bool:
        path = path.removesuffix("/")
        return any(
            path == written
            or (path.startswith(f"{written}/") and (not endings or path.endswith(tuple(endings))))
            for written, endings in self.writes
        )


class Shown(NamedTuple):
    """Lines of a file that the model knows once a command has run."""

    path: str
    lines: Sequence[tuple[int, int]] | None
    """Sorted, inclusive and counted from 1, in the file as it is now. None is all of it."""
    is_written: bool = False
    """The model wrote them out itself, and did not read them."""
