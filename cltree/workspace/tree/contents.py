"""Remembers what some files held, to tell a change from a touch.

Reading a whole monorepo would cost too much. Past the budget, git's status decides.
"""

from __future__ import annotations

import os
import stat
from collections import deque
from collections.abc import Iterable
from hashlib import blake2b
from itertools import islice

from cltree.workspace.tree.disk import SIZE_BITS, stamp_of

MOST_FILES = 2000
_MOST_BYTES = 32 << 20
_LARGEST_FILE = 1 << 20
_SLICE_FILES = 50


class Contents:
    def __init__(self, root: str) -> None:
        self.waiting: deque[tuple[str, int]] = deque()
        self._root = root
        self._digests: dict[str, tuple[int, bytes]] = {}
        self._bytes_left = _MOST_BYTES

    def start_over(self, files: Iterable[tuple[str, int]]) -> None:
        """Take these paths, with these stamps, as what later states are compared with."""
        self.waiting = deque(islice(files, MOST_FILES))
        self._digests.clear()
        self._bytes_left = _MOST_BYTES

    def read_a_slice(self) -> None:
        for _ in range(min(_SLICE_FILES, len(self.waiting))):
            path, stamp = self.waiting.popleft()
            if self._bytes_left > 0 and (data := self._read(path, stamp)) is not None:
                self._digests[path] = stamp, _digest(data)
                self._bytes_left -= len(data)

    def is_unchanged(self, path: str, stamp: int) -> bool | None:
        """None if the file's first contents are not known."""
        if path not in self._digests:
            return None
        first_stamp, digest = self._digests[path]
        data = None if (stamp ^ first_stamp) & SIZE_BITS else self._read(path, stamp)
        return data is not None and _digest(data) == digest

    def _read(self, path: str, stamp: int) -> bytes | None:
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
        try:
            descriptor = os.open(os.path.join(self._root, path), flags)
        except OSError:
            return None
        try:
            status = os.fstat(descriptor)
            # Reading a file that has no blocks yet would make a cloud drive download it.
            is_here = status.st_blocks or not status.st_size
            if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_FILE or not is_here:
                return None
            data = os.read(descriptor, status.st_size)
            is_whole = len(data) == status.st_size and stamp_of(os.fstat(descriptor)) == stamp
            return data if is_whole else None
        except OSError:
            return None
        finally:
            os.close(descriptor)


def _digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()
