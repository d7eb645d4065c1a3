"""Saves the child's output, for ``cltree replay`` and bug reports."""

from __future__ import annotations

import os

from cltree.errors import CltreeError


class Recorder:
    def __init__(self, path: str) -> None:
        self.path = path
        self.failure = ""
        try:
            # Private, as it holds the conversation; new, so that a slip overwrites no work.
            self._fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except FileExistsError:
            self._fd = self._open_if_empty()
        except OSError as error:
            raise CltreeError(f"cannot record to {path}: {error.strerror}") from None

    def write(self, data: bytes) -> None:
        try:
            while data and not self.failure:
                data = data[os.write(self._fd, data) :]
        except OSError as error:
            self.failure = f"the recording in {self.path} is cut short: {error.strerror}"

    def _open_if_empty(self) -> int:
        try:
            if os.path.isfile(self.path) and os.path.getsize(self.path):
                raise CltreeError(f"cannot record to {self.path}: it exists and is not empty")
            return os.open(self.path, os.O_WRONLY | os.O_NONBLOCK)
        except OSError as error:
            raise CltreeError(f"cannot record to {self.path}: {error.strerror}") from None
