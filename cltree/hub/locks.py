"""Syncs wait for one another, and refuse while the hub is in use."""

from __future__ import annotations

from cltree.core.lock import Lock, LockBusyError
from cltree.core.wording import tell
from cltree.hub.place import HubPlace

_TIMEOUT_SECONDS = 600


class HubInUseError(LockBusyError):
    """A command or the app is running in the hub."""


def syncing(place: HubPlace) -> Lock:
    return Lock(
        place.folder / "sync.lock",
        timeout=_TIMEOUT_SECONDS,
        busy=f"another sync has held the hub for {_TIMEOUT_SECONDS} s",
        on_wait=lambda: tell("waiting for another sync of this hub"),
    )


def alone(place: HubPlace) -> Lock:
    busy = "the hub is in use by cltree hub run or cltree --hub"
    return Lock(place.folder / "use.lock", timeout=0, busy=busy, error=HubInUseError)


def shared(place: HubPlace) -> Lock:
    """Use the hub, once any sync that is under way has ended."""
    return Lock(place.folder / "use.lock", is_shared=True)
