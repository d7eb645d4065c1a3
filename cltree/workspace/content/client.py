"""The app's end of a content search."""

from __future__ import annotations

import time
from contextlib import suppress

from cltree.core.errors import CltreeError
from cltree.core.worker import Worker
from cltree.workspace.content.model import Found, LineHit, Query


class ContentSearch:
    """Has no thread. Call ``receive`` whenever its connection is readable."""

    def __init__(self, root: str) -> None:
        self.worker = Worker("search", niceness=10)
        try:
            self.connection = self.worker.connect("cltree.workspace.content.worker:serve", root)
        except OSError as error:
            raise CltreeError(f"Cannot search: {error}") from None
        self.query, self.latest = Query(), Found(0, is_done=True)
        self.hits: list[LineHit] = []
        self.has_ended = False

    def ask(self, query: Query) -> None:
        """Cancels the search under way."""
        if query != self.query and not self.has_ended:
            self.query, self.hits, self.latest = query, [], Found(self.latest.serial + 1)
            with suppress(OSError):  # The next `receive` says so.
                self.connection.send((self.latest.serial, query))

    def receive(self, timeout: float = 0) -> None:
        try:
            if self.has_ended or not self.connection.poll(timeout):
                return
            message = self.connection.recv()
        except (EOFError, OSError):
            message = "its process has ended"
        if not isinstance(message, Found):
            self.has_ended = True
            self.latest = Found(self.latest.serial, (), True, problem=f"Cannot search: {message}")
        elif message.serial == self.latest.serial:
            self.latest = message
            self.hits += message.hits

    def wait(self, timeout: float, hits: int) -> None:
        """Block until there are so many hits, or no more will come."""
        deadline = time.monotonic() + timeout
        while len(self.hits) < hits and not self.latest.is_done:
            if (left := deadline - time.monotonic()) <= 0:
                raise CltreeError("The search has not finished")
            self.receive(left)
