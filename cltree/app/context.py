"""Shows drift and an active handoff in the status line, and marks the files that cltree manages."""

from __future__ import annotations

import asyncio
import os
import time
from typing import Any

from cltree.app.feature import Feature, Services
from cltree.app.tree.controller import TreeController
from cltree.core.errors import CltreeError
from cltree.core.worker import run_in_worker

FIRST_LOOK_SECONDS = 1.0
_SUMMARISE = "cltree.context.commands.status:summary_for_app"
_PAUSE_FACTOR = 5  # A look reads the whole project, so it gets a sixth of a core at most.


class ContextController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._tree = services.get(TreeController)
        self._is_due = asyncio.Event()
        self._tree.on_disk_change.append(self._is_due.set)

    def follow(self) -> None:
        self._is_due.set()
        self.spawn(self._watch())

    async def _watch(self) -> None:
        await asyncio.sleep(FIRST_LOOK_SECONDS)
        while await self._is_due.wait():
            self._is_due.clear()
            started = time.monotonic()
            is_used = os.path.exists(self.checkout.path / ".cltree/manifest.json")
            self._show(await self._status() if is_used else {})
            await asyncio.sleep(FIRST_LOOK_SECONDS + _PAUSE_FACTOR * (time.monotonic() - started))

    async def _status(self) -> dict[str, Any]:
        try:
            return dict(await run_in_worker(_SUMMARISE, self.checkout.path))
        except CltreeError:
            return {"is_broken": True}

    def _show(self, status: dict[str, Any]) -> None:
        drift = "context drift" if status.get("drift") else ""
        self.status.show("context", "context fault" if status.get("is_broken") else drift)
        handoff = {"active": "handoff", "stale": "stale handoff"}.get(status.get("handoff") or "")
        self.status.show("handoff", handoff or "")
        self._tree.show_managed(frozenset(status.get("managed", ())))
