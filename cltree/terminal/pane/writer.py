"""Writes to a descriptor without ever waiting for its reader."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable


class Writer:
    def __init__(
        self, loop: asyncio.AbstractEventLoop, fd: int, on_drained: Callable[[], object] = bool
    ) -> None:
        self._loop = loop
        self._fd = fd
        self._on_drained = on_drained
        self._is_waiting = False
        self.backlog = bytearray()

    def write(self, data: bytes) -> None:
        self.backlog += data
        if self.backlog and not self._is_waiting:
            self._send()

    def take_backlog(self) -> bytes:
        data = bytes(self.backlog)
        self.backlog.clear()
        self._send()
        return data

    def _send(self) -> None:
        try:
            if self.backlog:
                del self.backlog[: os.write(self._fd, self.backlog)]
        except BlockingIOError:
            pass
        except OSError:  # The other end is gone, which its reader will report.
            self.backlog.clear()
        if self.backlog and not self._is_waiting:
            self._is_waiting = True
            self._loop.add_writer(self._fd, self._send)
        elif self._is_waiting and not self.backlog:
            self._is_waiting = False
            self._loop.remove_writer(self._fd)
            self._on_drained()
