"""Syncs the hub in the background, and shows where it stands."""

from __future__ import annotations

import asyncio

from cltree.app.feature import Feature, Services
from cltree.core.errors import CltreeError
from cltree.core.worker import run_in_worker
from cltree.workspace.checkout import Checkout

FIRST_LOOK_SECONDS = 1.0
LOOK_SECONDS = 5.0


class HubController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._syncs: dict[Checkout, asyncio.Task[None]] = {}
        self._watching: asyncio.Task[None] | None = None
        self.actions["sync_hub"] = self._begin_sync

    def follow(self, delay: float = FIRST_LOOK_SECONDS) -> None:
        if self._watching:
            self._watching.cancel()
        if self.checkout in self._syncs:
            self.status.show("hub", "hub: syncing…")
        else:
            self._watching = self.spawn(self._watch(delay))

    def stop(self) -> None:
        for task in self._syncs.values():  # The next sync mends one that was cut short.
            task.cancel()

    def _begin_sync(self) -> None:
        if self.checkout not in self._syncs:  # It goes on when another checkout is shown.
            self._syncs[self.checkout] = asyncio.create_task(self._sync(self.checkout))
            self.follow()

    async def _sync(self, checkout: Checkout) -> None:
        try:
            trouble = await run_in_worker("cltree.hub.api:sync_for_app", checkout.path)
        except CltreeError as error:
            trouble = str(error)
        del self._syncs[checkout]
        if trouble:
            name = "Hub" if checkout is self.checkout else f"Hub of {checkout.path.name}"
            self.status.notify(f"{name}: {trouble}", warning=True)
        self.follow(0)

    async def _watch(self, delay: float) -> None:
        """Only while there is a hub: commits and other syncs happen outside the app."""
        await asyncio.sleep(delay)
        while standing := await asyncio.to_thread(_standing, self.checkout):
            is_bad = standing not in ("in step", "behind")
            self.status.show("hub", f"hub: {standing}", warning=is_bad)
            await asyncio.sleep(LOOK_SECONDS)
        self.status.show("hub", "")


def _standing(checkout: Checkout) -> str:
    from cltree.hub.api import standing  # Not needed for the first paint.

    return standing(checkout.path)
