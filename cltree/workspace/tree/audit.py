"""Finds mounts that send no events, by noticing changes that none announced. It writes nothing."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Iterable
from itertools import islice

from cltree.workspace.tree.disk import read_folder, stamp_of
from cltree.workspace.tree.ignores import GIT_FOLDER
from cltree.workspace.tree.index import Index

AUDIT_SECONDS = 2.0
_SAMPLE_ENTRIES = 30
_SAMPLE_FOLDERS = 4


class Audit:
    def __init__(self, index: Index, polled: Collection[str]) -> None:
        self.open_folders: Collection[str] = ()
        self._index = index
        self._polled = polled
        self._silent_devices: set[int] = set()
        self._suspects: dict[str, dict[str, int | None]] = {}
        self._rounds: tuple[list[str], list[str]] = [], []
        self._offsets: dict[str, int] = {}
        self._next = time.monotonic() + AUDIT_SECONDS

    @property
    def found_silence(self) -> bool:
        return bool(self._silent_devices)

    def silent_folders(self) -> list[str]:
        folders = self._index.folders if self._silent_devices else {}
        return [path for path in folders if self._device(path) in self._silent_devices]

    def forget(self) -> None:
        self._silent_devices.clear()
        self._suspects.clear()

    def step(self, now: float) -> None:
        """Look at a small sample of the open folders, and another of all."""
        if now < self._next:
            return
        self._next = now + AUDIT_SECONDS
        suspects, self._suspects = self._suspects, {}
        # An event would have had these put right by now.
        missed = {
            path: names
            for path, known in suspects.items()
            if (names := {name for name, _ in self._differing(path, known).items() & known.items()})
        }
        if missed:
            self._silent_devices.update(filter(None, map(self._device, missed)))
            self._index.read(missed)
        for waiting, folders in zip(
            self._rounds, (self.open_folders, self._index.folders), strict=True
        ):
            if not waiting:
                waiting.extend(folders)
            self._sample(waiting)

    def _sample(self, waiting: list[str]) -> None:
        room = _SAMPLE_ENTRIES
        for _ in range(_SAMPLE_FOLDERS):
            if not waiting or room <= 0:
                return
            path = waiting.pop()
            folder = self._index.folders.get(path)
            if folder is None or not folder.was_read or path in self._polled:
                continue
            # A large folder gives a different part each time round.
            start = self._offsets.pop(path, 0)
            names = set(islice(folder.stamps, start, start + _SAMPLE_ENTRIES))
            if start + _SAMPLE_ENTRIES < len(folder.stamps):
                self._offsets[path] = start + _SAMPLE_ENTRIES
            room -= len(names)
            try:
                where = os.path.join(self._index.root, path)
                if (changed_ns := os.stat(where).st_mtime_ns) != folder.listed_ns:
                    names |= (folder.stamps.keys() ^ os.listdir(where)) - folder.ignored.keys()
                    folder.listed_ns = changed_ns
            except OSError:
                continue
            if differing := self._differing(path, names - {GIT_FOLDER}):
                self._suspects[path] = differing

    def _differing(self, path: str, names: Iterable[str]) -> dict[str, int | None]:
        """The stamps that the index has wrong."""
        folder = self._index.folders.get(path)
        if folder is None:
            return {}
        names = [name for name in names if name not in folder.ignored]
        try:
            found = read_folder(os.path.join(self._index.root, path), names)
        except OSError:
            return {}
        stamps = {name: stamp_of(status) for name, status in found.items()}
        known = {name: folder.stamps.get(name) for name in names}
        return {name: stamp for name, stamp in known.items() if stamps.get(name) != stamp}

    def _device(self, path: str) -> int | None:
        try:
            return os.stat(os.path.join(self._index.root, path)).st_dev
        except OSError:
            return None
