"""Keeps the notes on folders, which git does not see. Only those that changed are listed again."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from cltree.core.file_times import is_settled
from cltree.turns.model import STORAGE, Version
from cltree.turns.snapshots.attributes import attributes_of
from cltree.turns.vcs import Storage


class Folders:
    def __init__(
        self, root: str, notes: dict[str, Version], stamps: dict[str, int], now: int
    ) -> None:
        self.stamps = stamps
        self.changed: set[str] = set()
        self.gone: set[str] = set()
        self._prefix, self._notes, self._now = os.path.join(root, ""), notes, now

    def find_changes(self) -> None:
        for folder, stamp in self.stamps.items():
            try:
                if os.lstat(self._prefix + folder).st_ctime_ns != stamp:
                    self.changed.add(folder)
            except OSError:
                self.changed.add(folder)
        if not self.stamps:
            self.changed.add("")

    def update(self, ignored: set[str], was_ignored: set[str], storage: Storage) -> None:
        flipped = (path for path in ignored ^ was_ignored if path.endswith("/"))
        listed = self.changed | ({_parent(path) for path in flipped} & self.stamps.keys())
        found: set[str] = set()
        pending = sorted(listed, reverse=True)
        while pending:
            folder = pending.pop()
            if folder and _parent(folder) in listed and folder not in found:
                continue
            inner = [path for path in self._read(folder, storage) if path not in ignored]
            found.update(inner)
            new = [path for path in inner if path not in self.stamps]
            listed.update(new)
            pending += new
        self.changed = listed
        for folder in sorted(self.stamps):
            parent = _parent(folder)
            if folder and (parent in self.gone or (parent in listed and folder not in found)):
                self.gone.add(folder)
                del self.stamps[folder]
                self._notes.pop(folder, None)

    def _read(self, folder: str, storage: Storage) -> list[str]:
        """Notes a folder, and returns those in it."""
        whole = self._prefix + folder[:-1]
        self.stamps[folder] = 0
        with suppress(OSError):
            if not stat.S_ISDIR((status := os.lstat(whole)).st_mode):
                return []
            self.stamps[folder] = status.st_ctime_ns * is_settled(status, self._now)
            is_storage = storage.holds(folder)
            unsaved = Version(why_unsaved=STORAGE, inode=status.st_ino)
            self._notes[folder] = unsaved if is_storage else attributes_of(whole, status)
            with os.scandir(whole) as entries:
                inner = [f"{folder}{e.name}/" for e in entries if e.is_dir(follow_symlinks=False)]
            return [path for path in inner if not (is_storage and storage.holds(path))]
        return []


def _parent(folder: str) -> str:
    return folder[: folder.rfind("/", 0, -1) + 1]
