"""Which of a turn's files may hold the only copy of something older. A restore leaves those."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Container, Mapping
from contextlib import suppress
from functools import cached_property

from cltree.core.file_times import birth_ns
from cltree.turns.disk import Disk
from cltree.turns.model import ABSENT, STASH, STORAGE, UNLISTED, Change, folders_of
from cltree.turns.snapshots.snapshot import Snapshot
from cltree.workspace.object_store import ObjectStore, blob_name

ONLY_COPY = "it may be the only copy of"
_ARCHIVES = (b"\x1f\x8b", b"PK\x03\x04", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")
_MOST_COPIES_TRIED = 20
_EMPTY = blob_name(b"")


class Copies:
    def __init__(
        self,
        disk: Disk,
        store: ObjectStore,
        changes: list[Change],
        before: Snapshot,
        started: int,
        only_copied: Container[str],
    ) -> None:
        """Nothing was moved since `only_copied` were written, so an old date there is no sign."""
        self._only_copied = only_copied
        self._disk, self._store = disk, store
        self._changes, self._before, self._started = changes, before, started

    def doubt(self, change: Change, returning: Collection[str], *, is_named: bool) -> str:
        """Why not to take a change back, given the blobs that the restore brings back."""
        if change.new.blob in ("", change.old.blob, _EMPTY) or change.new.blob in returning:
            return ""
        if source := self._left.get(change.new.blob):
            is_safe = is_named or self._has_copy(change)  # That one can still be restored.
            return "" if is_safe else f"{ONLY_COPY} {source}, which is not restored"
        if self._is_older_than_the_turn(change) and not self._has_copy(change):
            source = self._moved.get(change.new.inode, "a file from before the turn")
            return f"{ONLY_COPY} {source}"
        if source := self._lost_source(change):
            return "" if self._has_copy(change) else f"{ONLY_COPY} {source}, which was not saved"
        return ""

    def split_repository(self, path: str) -> str:
        """A repository's files must stay with its storage, which is never moved back."""
        for old, new in self._moved_repositories:
            if path.startswith((old, new)):
                return f"its repository was moved from {old} to {new}; move that back yourself"
        return ""

    @cached_property
    def _moved_repositories(self) -> list[tuple[str, str]]:
        return [
            (old[-1], new[-1])
            for path, _, now, *_ in self._changes
            if now.why_unsaved == STORAGE
            and (old := folders_of(self._moved.get(now.inode, "")))
            and (new := folders_of(path))
        ]

    def _is_older_than_the_turn(self, change: Change) -> bool:
        if self._before.owner:
            return change.new.arrived > change.old.arrived and change.path not in self._only_copied
        with suppress(OSError):  # Version 1 noted no arrivals.
            status = os.lstat(whole := os.path.join(self._disk.root, change.path))
            origin = min(birth_ns(whole, status) or status.st_mtime_ns, status.st_mtime_ns)
            return change.old == ABSENT and origin < self._started
        return False

    def _lost_source(self, change: Change) -> str:
        if change.old == ABSENT and self._lost:
            return min(self._lost)
        if not (self._lost or self._altered):
            return ""
        (new,) = self._store.read([change.new.blob])
        if new.startswith(_ARCHIVES) or new[257:262] == b"ustar":
            return min(self._lost or self._altered.values())
        if change.old == ABSENT or not (self._lost and change.old.blob):
            return self._altered.get(len(new), "") if change.old == ABSENT or b"\0" in new else ""
        (old,) = self._store.read([change.old.blob])
        added = Counter(new.splitlines(keepends=True)) - Counter(old.splitlines(keepends=True))
        size = sum(len(line) * count for line, count in added.items())
        # Text holds it at its full size, but another form may hold it in any.
        fitting = (path for path, lost in self._lost.items() if size >= lost or b"\0" in new)
        return min(fitting, default="")

    @cached_property
    def _left(self) -> dict[str, str]:
        """Saved files that the turn deleted, by their blobs."""
        return {c.old.blob: c.path for c in self._changes if c.old.blob and c.new == ABSENT}

    @cached_property
    def _moved(self) -> dict[int, str]:
        """Unsaved files that only have another name now, by their inodes."""
        found = {(c.new.inode, c.new.size) for c in self._changes if c.new.inode != c.old.inode}
        return {
            old.inode: path
            for path, old, *_ in self._changes
            if old.why_unsaved and old.inode and (old.inode, old.size) in found
        }

    @cached_property
    def _lost(self) -> dict[str, int]:
        """Unsaved files that the turn deleted or cut, each with how many bytes went."""
        lost = {}
        for path, old, new, *_ in self._changes:
            is_empty = old.modified and old.inode and not old.size
            # A database that shrinks a little has not vanished.
            is_cut = new.why_unsaved and (new.size * 2 < old.size or path.endswith("/"))
            if path == STASH:
                lost["git's stash"] = 0
            elif old.why_unsaved and (new == ABSENT or is_cut) and not is_empty:
                lost[path] = old.size - new.size
        moved = set(self._moved.values())
        return {path: size for path, size in lost.items() if path not in moved}

    @cached_property
    def _altered(self) -> Mapping[int, str]:
        """What was not saved and may no longer be as it was, by its old size."""
        altered = {}
        for path, note in self._before.notes.items():
            if note.why_unsaved not in ("", STORAGE) and note.inode not in self._moved:
                with suppress(OSError):
                    status = os.lstat(os.path.join(self._disk.root, path))
                    is_same = note.modified in (0, status.st_mtime_ns, status.st_ctime_ns)
                    if is_same and note.why_unsaved != UNLISTED:
                        continue
                altered[note.size] = path
        return altered

    def _has_copy(self, change: Change) -> bool:
        """In a file that the turn left alone."""
        paths = self._unchanged.get(change.new.blob, [])[:_MOST_COPIES_TRIED]
        return any(self._disk.version(path).blob == change.new.blob for path in paths)

    @cached_property
    def _unchanged(self) -> dict[str, list[str]]:
        changed, wanted = {c.path for c in self._changes}, {c.new.blob for c in self._changes}
        paths: dict[str, list[str]] = {}
        for path, _, blob in self._before.files(self._store):
            if blob in wanted and path not in changed:
                paths.setdefault(blob, []).append(path)
        return paths
