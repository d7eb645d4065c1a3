"""The last few paths that had events, so that a hook can be told all that has changed."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Mapping

from cltree.core.rule_files import IGNORE_FILE
from cltree.workspace.tree.index import Index
from cltree.workspace.tree.model import Kind, split

_MOST_EVENTS = 20
"""In a flurry watchfiles may drop one, so more than this are not vouched for."""


class Journal:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._entries: deque[tuple[int, str, bool]] = deque()
        """When each was heard of, and whether the path was known until then."""
        self._whole_since = time.time_ns()

    def break_off(self) -> None:
        """Something may have happened unseen."""
        self._entries.clear()
        self._whole_since = time.time_ns()

    def add(self, events: Mapping[str, bool]) -> None:
        """Before the index has followed them."""
        index, now = self._index, time.time_ns()
        for path, came_or_went in events.items():
            if len(events) > _MOST_EVENTS or path in index.folders:
                self.break_off()
                return
            if came_or_went or not index.is_ignored(path):
                is_known = index.stamp_of(path) is not None or index.is_ignored(path)
                self._entries.append((now, path, is_known))
        while len(self._entries) > 10 * _MOST_EVENTS:
            self._whole_since = self._entries.popleft()[0] + 1

    def files_written(self, since: int) -> list[str] | None:
        """None unless all that happened is that some files were written, and those not ignored."""
        if since <= self._whole_since:
            return None
        index, written = self._index, []
        events = {path: was_known for at, path, was_known in reversed(self._entries) if at >= since}
        for path, was_known in events.items() if len(events) <= _MOST_EVENTS else ():
            if index.kind_of(path) == Kind.FILE and split(path)[1] not in (IGNORE_FILE, ".git"):
                written.append(path)
            elif was_known or os.path.lexists(os.path.join(index.root, path)):
                return None
        return written if len(events) <= _MOST_EVENTS else None
