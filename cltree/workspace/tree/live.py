"""Keeps the index in step with the disk, a short slice of work at a time."""

from __future__ import annotations

import os
import time
from collections import defaultdict, deque
from collections.abc import Collection, Iterable

from cltree.workspace.tree.audit import Audit
from cltree.workspace.tree.ignores import Ignores
from cltree.workspace.tree.index import Index
from cltree.workspace.tree.journal import Journal
from cltree.workspace.tree.model import ROOT, SYSTEM_FOLDERS, ancestors, split
from cltree.workspace.tree.statuses import Statuses
from cltree.workspace.tree.uncommitted import Uncommitted
from cltree.workspace.tree.watcher import Watcher, WatchLostError, is_text

REPOSITORY_LIMIT = 2_000_000
PLAIN_FOLDER_LIMIT = 200_000
POLL_SECONDS = 1.0
_SLICE_ENTRIES = 4000
_BURST_EVENTS = 4000  # The kernel's queue may have overflowed, which watchfiles does not report.
_FLURRY_EVENTS = 20  # watchfiles drops an event that comes just as it hands over the others.
_IDLE_SECONDS = 0.25
_QUIET_SECONDS = 0.5


class LiveIndex:
    def __init__(
        self, root: str, since_ns: int, *, limit: int | None = None, watcher: Watcher | None = None
    ) -> None:
        self.index = Index(root, Ignores(root), since_ns)
        self.statuses = Statuses(self.index)
        self.uncommitted = Uncommitted(self.index, self.statuses)
        self._journal = Journal(self.index)
        self.last_event = time.monotonic()
        in_repository = self.index.ignores.repository_of(ROOT) is not None
        self._limit = limit or (REPOSITORY_LIMIT if in_repository else PLAIN_FOLDER_LIMIT)
        self._is_partial = False
        self._watcher = watcher or Watcher(root)
        self.audit = Audit(self.index, self._watcher.unwatched)
        self._has_contents = False
        self._unsettled: set[str] = set()
        self._queue: deque[str] = deque()
        self._poll_queue: list[str] = []
        self._slice_folders = 16
        self._next_poll = 0.0
        self._burst = 0
        self._is_untidy = False

    @property
    def is_indexed(self) -> bool:
        return self._is_read and self._has_contents and not self.index.contents.waiting

    @property
    def _is_read(self) -> bool:
        return not self._queue and not self.index.waiting

    @property
    def is_busy(self) -> bool:
        return not self.is_indexed or bool(self._poll_queue)

    @property
    def limitation(self) -> str:
        if self._is_partial:
            return f"search and marks are partial past {self._limit:,} files"
        if self._watcher.was_refused and self._watcher.unwatched:
            return "watch limit reached: polling"
        if self.audit.found_silence:
            return "this mount sends no events: polling"
        return ""

    def reach(self, folders: Iterable[str]) -> None:
        """Read these folders ahead of their turn."""
        for folder in folders:
            for path in reversed([folder, *ancestors(folder)]):
                found = self.index.folders.get(path)
                if found and not found.was_read:
                    self.index.read({path: None})
                    self.index.waiting[path] = None

    def files_written(self, since: int) -> list[str] | None:
        """None unless the watcher is known to have missed nothing."""
        try:
            has_passed = self._is_read and self._watcher.pass_barrier()
            self._follow_events()
        except (WatchLostError, OSError):
            self.refresh()
            return None
        is_whole = has_passed and self._is_read and not self.limitation
        return self._journal.files_written(since) if is_whole else None

    def clear_marks(self) -> None:
        self.index.clear_marks()
        self._has_contents = False

    def refresh(self) -> None:
        self._watcher.close()
        self._journal.break_off()
        self.audit.forget()
        self._queue.clear()
        self.index.waiting.clear()
        self.index.ignores.forget_tracked()
        self.index.renew(ROOT)
        self.statuses.refresh()

    def step(self) -> None:
        try:
            self._follow_events()
            if not self._is_read:
                self._index_a_slice()
                self._journal.break_off()
            elif not self._has_contents:
                self._has_contents = True
                if not self._is_partial:  # A home folder's files are not cltree's to read.
                    self.index.remember_contents()
            elif self.index.contents.waiting:
                self.index.contents.read_a_slice()
            elif self._poll_queue:
                self._poll_a_slice()
            else:
                self._rest()
        except WatchLostError:
            self.refresh()
        self.statuses.step()
        self.uncommitted.step(self._is_read)

    @property
    def idle_seconds(self) -> float:
        """For how long it is enough to ask ``has_events``, which costs less than a step."""
        is_settled = self.statuses.is_settled and self.uncommitted.is_settled
        return _IDLE_SECONDS if is_settled and not (self.is_busy or self._is_untidy) else 0

    def has_events(self) -> bool:
        try:
            return self._watcher.has_events()
        except WatchLostError:
            self.refresh()
            return True

    def close(self) -> None:
        self.statuses.close()
        self._watcher.close()

    def _follow_events(self) -> None:
        folders = self.index.folders
        wanted: dict[str, set[str]] = defaultdict(set)
        self._journal.add(events := self._watcher.take())
        for path, came_or_went in events.items():
            parent, name = split(path)
            if name and parent in folders and folders[parent].was_read:
                wanted[parent].add(name)
            if path in folders:
                wanted.setdefault(path, set())  # Its permissions may have changed.
                if came_or_went:
                    self.index.renew(path)
        if wanted:
            self.last_event = time.monotonic()
            self._is_untidy = True
            self._unsettled.update(wanted)
            self._burst += sum(map(len, wanted.values()))
            # A folder that is stale will be read whole, once it is watched.
            self.index.read({path: wanted[path] for path in wanted if not folders[path].is_stale})

    def _index_a_slice(self) -> None:
        if not self._queue:
            # Watch first and read second, so that nothing can happen unseen in between.
            waiting, self.index.waiting = self.index.waiting, {}
            self._queue.extend(filter(self._is_within_limits, waiting))
            if self._queue:
                self._is_untidy = True
                self._watcher.add(self._queue, polled=[*filter(self._has_raw_name, self._queue)])
        count = min(self._slice_folders, len(self._queue))
        self._read_slice([self._queue.popleft() for _ in range(count)])

    def _poll_a_slice(self) -> None:
        started = time.monotonic()
        paths = self._poll_queue[-self._slice_folders :]
        del self._poll_queue[-len(paths) :]
        self._read_slice(paths)
        self._next_poll += 20 * (time.monotonic() - started)  # Keeps polling to 5% of a core.

    def _read_slice(self, paths: Collection[str]) -> None:
        self.index.read(dict.fromkeys(filter(self._is_within_limits, paths)))
        folders = self.index.folders
        entries = sum(len(folders[path].stamps) for path in paths if path in folders)
        fitting = _SLICE_ENTRIES * len(paths) // (entries + 1)
        self._slice_folders = max(4, min(fitting, 2 * self._slice_folders, 512))

    def _rest(self) -> None:
        now = time.monotonic()
        if now >= self._next_poll:
            self._next_poll = now + POLL_SECONDS
            self._poll_queue = list(self._watcher.unwatched.union(self.audit.silent_folders()))
        self.audit.step(now)
        if self._is_untidy and now - self.last_event > _QUIET_SECONDS:
            burst, self._burst = self._burst, 0
            unsettled, self._unsettled = self._unsettled, set()
            if burst >= _BURST_EVENTS:
                self.index.renew(ROOT)
            elif burst >= _FLURRY_EVENTS:
                self._poll_queue += unsettled
            else:
                self._is_untidy = False
                self._watcher.tidy(self.index.folders.keys())

    def _has_raw_name(self, path: str) -> bool:
        """Any event that names an entry that is not UTF-8, even opening it, ends a watch."""
        folder = self.index.folders[path]
        return not is_text("".join([*folder.stamps, *folder.ignored]))

    def _is_within_limits(self, path: str) -> bool:
        folder = self.index.folders.get(path)
        if folder is None or folder.was_read:
            return folder is not None
        if self.index.size >= self._limit:
            self._is_partial = True
            return False
        return os.path.join(self.index.root, path) not in SYSTEM_FOLDERS
