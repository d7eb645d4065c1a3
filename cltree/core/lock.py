"""The one lock between processes. The kernel frees it when its holder dies."""

from __future__ import annotations

import errno
import fcntl
import os
import time

from cltree.core.errors import CltreeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_RETRY_SECONDS = 0.01


class LockBusyError(CltreeError):
    """Another process held the lock for too long."""


class Lock:
    """A context manager over a file, which is created, or a folder. It gives the descriptor."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        timeout: float = float("inf"),
        busy: str = "",
        error: type[LockBusyError] = LockBusyError,
        is_shared: bool = False,
        on_wait: Callable[[], object] | None = None,
    ) -> None:
        self._path, self._timeout, self._on_wait = path, timeout, on_wait
        self._busy = error(busy or f"{path} is locked")
        self._kind = (fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX) | fcntl.LOCK_NB

    def __enter__(self) -> int:
        flags = os.O_RDONLY if os.path.isdir(self._path) else os.O_RDWR | os.O_CREAT
        try:
            self._descriptor = os.open(self._path, flags, 0o600)
        except OSError as error:
            raise CltreeError(f"cannot lock {self._path}: {error.strerror}") from None
        deadline = time.monotonic() + self._timeout
        try:
            while not self._take():
                if time.monotonic() >= deadline:
                    raise self._busy
                if self._on_wait:
                    self._on_wait()
                    self._on_wait = None
                time.sleep(_RETRY_SECONDS)
        except BaseException:
            os.close(self._descriptor)
            raise
        return self._descriptor

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

    def _take(self) -> bool:
        try:
            fcntl.flock(self._descriptor, self._kind)
        except OSError as error:  # Some network file systems cannot lock at all.
            return error.errno != errno.EWOULDBLOCK
        return True
