"""Syncs the hub in the background, and shows where it stands."""

from __future__ import annotations

import asyncio
import contextlib
import json
import subprocess
from pathlib import Path

from cltree.app.background import start_command
from cltree.app.desk import Desk
from cltree.core.errors import CltreeError

FIRST_LOOK_SECONDS = 1.0
LOOK_SECONDS = 5.0


class HubController:
    def __init__(self, desk: Desk, root: Path) -> None:
        self._desk, self._root = desk, root
        self._process: subprocess.Popen[bytes] | None = None
        self._task: asyncio.Task[None] | None = None
        desk.actions["sync_hub"] = self._sync

    def start(self) -> None:
        self._task = self._desk.spawn(self._watch(FIRST_LOOK_SECONDS))

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
        if self._process:  # The next sync mends one that was cut short.
            self._process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(2)
            self._process.kill()

    def _sync(self) -> None:
        if self._process:
            return
        self.stop()
        self._process = start_command(self._root, "hub", "sync")
        self._desk.set_fact("hub", "hub: syncing…")
        self._task = self._desk.spawn(self._finish(self._process))

    async def _finish(self, process: subprocess.Popen[bytes]) -> None:
        output, _ = await asyncio.to_thread(process.communicate)
        self._process = None
        try:
            result = json.loads(output)
        except ValueError:
            result = {"error": f"the sync ended with status {process.returncode}"}
        if trouble := result.get("error") or next(iter(result.get("warnings", ())), ""):
            self._desk.notify(f"Hub: {trouble}", warning=True)
        await self._watch(0)

    async def _watch(self, delay: float) -> None:
        """Only while there is a hub: commits and other syncs happen outside the app."""
        await asyncio.sleep(delay)
        while standing := await asyncio.to_thread(self._standing):
            is_bad = standing not in ("in step", "behind")
            self._desk.set_fact("hub", f"hub: {standing}", is_warning=is_bad)
            await asyncio.sleep(LOOK_SECONDS)
        self._desk.set_fact("hub", "")

    def _standing(self) -> str:
        from cltree.hub.api import standing  # Not needed for the first paint.

        try:
            return standing(self._root)
        except CltreeError:
            return ""
