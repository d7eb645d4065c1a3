"""Shows drift and an active handoff in the status line, and marks the files that cltree manages."""

from __future__ import annotations

import asyncio
import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

from cltree.app.background import start_command
from cltree.app.desk import Desk
from cltree.app.tree.controller import TreeController

FIRST_LOOK_SECONDS = 1.0
_PAUSE_FACTOR = 5  # A look reads the whole project, so it gets a sixth of a core at most.


class ContextController:
    def __init__(self, desk: Desk, root: Path, tree: TreeController) -> None:
        self._desk, self._root, self._tree = desk, root, tree
        self._is_due = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._process: subprocess.Popen[bytes] | None = None
        tree.on_disk_change.append(self._is_due.set)

    def start(self) -> None:
        self._is_due.set()
        self._task = self._desk.spawn(self._watch())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
        if self._process:
            self._process.kill()

    async def _watch(self) -> None:
        await asyncio.sleep(FIRST_LOOK_SECONDS)
        while await self._is_due.wait():
            self._is_due.clear()
            started = time.monotonic()
            is_used = os.path.exists(self._root / ".cltree/manifest.json")
            self._show(await self._status() if is_used else {})
            await asyncio.sleep(FIRST_LOOK_SECONDS + _PAUSE_FACTOR * (time.monotonic() - started))

    async def _status(self) -> dict[str, Any]:
        self._process = start_command(self._root, "context", "status")
        output, _ = await asyncio.to_thread(self._process.communicate)
        try:
            return dict(json.loads(output))
        except ValueError:
            return {"is_broken": True}

    def _show(self, status: dict[str, Any]) -> None:
        drift = "context drift" if status.get("drift") else ""
        self._desk.set_fact("context", "context fault" if status.get("is_broken") else drift)
        handoff = {"active": "handoff", "stale": "stale handoff"}.get(status.get("handoff") or "")
        self._desk.set_fact("handoff", handoff or "")
        self._tree.show_managed(frozenset(status.get("managed", ())))
