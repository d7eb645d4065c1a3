"""Syncs take turns, and refuse while the hub is in use. The kernel frees a dead holder's lock."""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from cltree.core.errors import CltreeError
from cltree.hub.place import Place

_TIMEOUT_SECONDS = 600


class HubInUseError(CltreeError):
    """A command or the app is running in the hub."""


@contextmanager
def turn(place: Place, notify: Callable[[str], None]) -> Iterator[int]:
    """Wait for other syncs. Yields the lock's descriptor."""
    with _opened(place, "sync.lock") as descriptor:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        if not _take(descriptor):
            notify("waiting for another sync of this hub")
            while not _take(descriptor):
                if time.monotonic() > deadline:
                    raise CltreeError(f"another sync has held the hub for {_TIMEOUT_SECONDS} s")
                time.sleep(0.02)
        yield descriptor


@contextmanager
def alone(place: Place) -> Iterator[None]:
    with _opened(place, "use.lock") as descriptor:
        if not _take(descriptor):
            raise HubInUseError("the hub is in use by cltree hub run or cltree --hub")
        yield


@contextmanager
def shared(place: Place) -> Iterator[None]:
    """Use the hub, once any sync that is under way has ended."""
    with _opened(place, "use.lock") as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield


@contextmanager
def _opened(place: Place, name: str) -> Iterator[int]:
    try:
        descriptor = os.open(place.folder / name, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise CltreeError(f"cannot lock {place.folder / name}: {error.strerror}") from None
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _take(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
