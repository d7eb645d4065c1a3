"""Saves the child's output, for ``cltree replay`` and bug reports."""

from __future__ import annotations

import os
import stat

from cltree.core.errors import CltreeError


class Recorder:
    def __init__(self, path: str) -> None:
        self.path = path
        self.failure = ""
        try:
            self._fd = _open_privately(path)
        except OSError as error:
            raise CltreeError(f"cannot record to {path}: {error.strerror}") from None

    def write(self, data: bytes) -> None:
        try:
            while data and not self.failure:
                data = data[os.write(self._fd, data) :]
        except OSError as error:
            self.failure = f"the recording in {self.path} is cut short: {error.strerror}"


def _open_privately(path: str) -> int:
    """Private, as it holds the conversation; empty, so that a slip overwrites no work."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NONBLOCK, 0o600)
    try:
        found = os.fstat(descriptor)
        if stat.S_ISREG(found.st_mode):  # A pipe or a device keeps nothing, and is not ours.
            if found.st_size:
                raise CltreeError(f"cannot record to {path}: it exists and is not empty")
            if found.st_uid != os.geteuid():
                raise CltreeError(f"cannot record to {path}: it belongs to another user")
            os.fchmod(descriptor, 0o600)
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor
