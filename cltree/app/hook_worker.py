"""Runs the worker that hooks hand their events to. Without it they only take longer."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress

from cltree.app.feature import Feature
from cltree.core.local_socket import socket_path
from cltree.core.worker import Worker


class HookWorker(Feature):
    _running: tuple[Worker, str] | None = None

    def start(self) -> None:
        if self.conversation.launch.has_hooks:
            asyncio.get_running_loop().call_later(0.1, self._start)  # The first paint comes first.

    def _start(self) -> None:
        self._running = worker, path = Worker("hooks"), socket_path(self.conversation.launch.run_id)
        with suppress(OSError):
            worker.connect("cltree.hooks.server:serve", path)

    def stop(self) -> None:
        if self._running:
            self._running[0].stop()
            with suppress(OSError):
                os.unlink(self._running[1])
