"""The app's end of the index: it supervises the worker and holds the open folders' listings."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from multiprocessing.connection import Connection
from pathlib import Path

from cltree.core.state import log
from cltree.core.worker import Worker
from cltree.workspace.tree.disk import FOLDER_STAMP, KIND_BITS, read_folder, stamp_of
from cltree.workspace.tree.ignores import GIT_FOLDER, Ignores
from cltree.workspace.tree.model import ROOT, Delta, Hit, Listing, Update, View, make_listing

MOST_RESTARTS = 3
_SERVE = "cltree.workspace.tree.worker:serve"
_HEALTHY_SECONDS = 60


class IndexClient:
    """Has no thread or timer. Call ``receive`` whenever the descriptor it announces is readable."""

    def __init__(self, root: Path, view: View) -> None:
        self.view = view
        self.hits: Sequence[Hit] = ()
        self.is_indexed = False
        self.limitation = ""
        self.branch = ""
        self.moments: dict[str, tuple[int, int]] = {}
        """When each marked path changed: the first time, and the last."""
        self.disk_changes = 0
        self.last_changed = ""
        self.uncommitted: dict[str, Delta] = {}
        self.uncommitted_version = 0
        self.notices: list[str] = []
        self._root = os.path.realpath(root)
        self.since_ns = time.time_ns()
        """A worker that starts marks what has changed since then."""
        self.on_connect: Callable[[int], object] = lambda descriptor: None
        self.on_disconnect: Callable[[int], object] = lambda descriptor: None
        self._worker: Worker | None = None
        self._connection: Connection | None = None
        self._serial, self._sent, self._answered = 1, 0, 0
        self._restarts = 0
        self._started_at = 0.0
        self._failure = ""

    @cached_property
    def listings(self) -> dict[str, Listing]:
        return {ROOT: _glance(self._root, self.view.show_hidden)}

    @property
    def is_current(self) -> bool:
        """Whether the listings and hits answer the latest view."""
        return self._answered == self._serial

    @property
    def open_folders(self) -> Collection[str]:
        return self.listings.keys() if self.view.is_narrowed else self.view.folders

    @property
    def pid(self) -> int | None:
        return self._worker.pid if self._worker else None

    def start(self) -> None:
        if self._worker:
            return
        self._worker = Worker("index", niceness=10)
        try:
            self._connection = self._worker.connect(_SERVE, self._root, self.since_ns)
        except OSError as error:
            self.stop()
            self._give_up(str(error))
            return
        self._started_at = time.monotonic()
        self._sent, self._answered, self.is_indexed, self._failure = 0, 0, False, ""
        self.on_connect(self._connection.fileno())
        self._send()

    def stop(self) -> None:
        if self._connection:
            self.on_disconnect(self._connection.fileno())
        if self._worker:
            self._worker.stop()
        self._worker = self._connection = None

    def show(self, view: View) -> None:
        if view != self.view:
            if view.clears != self.view.clears:
                self.since_ns = time.time_ns()
                self.moments.clear()
            self.view = view
            self._serial += 1
            self._send()

    def receive(self, timeout: float = 0) -> None:
        try:
            if not self._connection or not self._connection.poll(timeout):
                return
            message = self._connection.recv()
        except (EOFError, OSError):
            self._restart()
            return
        if isinstance(message, Update):
            self._apply(message)
        else:
            self._failure = str(message)
            log(f"the tree's worker: {message}")
        self._send()

    def wait(self, timeout: float, *, indexed: bool = False) -> bool:
        """Block until the view is answered, and if asked, until the whole project is read."""
        deadline = time.monotonic() + timeout
        while not self.is_current or (indexed and not self.is_indexed):
            remaining = deadline - time.monotonic()
            if self._connection is None or remaining <= 0:
                return False
            self.receive(remaining)
        return True

    def _send(self) -> None:
        # One view in flight at a time: a busy worker then skips to the latest.
        if self._connection and self._sent == self._answered != self._serial:
            self._sent = self._serial
            try:
                self._connection.send((self._serial, self.view))
            except OSError:
                self._restart()

    def _apply(self, update: Update) -> None:
        is_first, self._answered = not self._answered, update.serial
        self.is_indexed, self.limitation = update.indexed, update.limitation
        self.notices += update.notices
        if update.hits is not None:
            self.hits = update.hits
        self.branch = update.branch
        self.disk_changes += len(update.moments)
        for path, moment in update.moments.items():
            first, _ = self.moments.pop(path, (moment, 0))
            if moment:
                self.moments[path] = first, moment
                self.last_changed = self.last_changed if path.endswith("/") else path
        if is_first and self.uncommitted:
            self.uncommitted_version += 1
            self.uncommitted.clear()
        for path, delta in update.uncommitted.items():
            self.uncommitted_version += 1
            self.uncommitted.pop(path, None)
            if delta:
                self.uncommitted[path] = delta
        # A new worker sends every listing, and does not know which ones the last had sent.
        self.listings = {**({} if is_first else self.listings), **update.listings}
        for path in update.dropped:
            self.listings.pop(path, None)

    def _restart(self) -> None:
        self.stop()
        if time.monotonic() - self._started_at > _HEALTHY_SECONDS:
            self._restarts = 0
        self._restarts += 1
        if self._restarts <= MOST_RESTARTS:
            self.start()
        else:
            self._restarts = 0
            self._give_up(self._failure or "its process keeps ending")

    def _give_up(self, cause: str) -> None:
        self.limitation = "the tree is not live"
        self.notices.append(f"The tree stopped: {cause}")


def _glance(root: str, show_hidden: bool) -> Listing:
    """The root's entries for the first paint, at a cost that no subfolder can raise."""
    try:
        stamps = {name: stamp_of(status) for name, status in read_folder(root).items()}
    except OSError as error:
        return Listing(problem=error.strerror or "unreadable")
    names = {name: stamp == FOLDER_STAMP for name, stamp in stamps.items()}
    ignored = Ignores(root, spare_tracked=False).among({ROOT: names}) | {GIT_FOLDER}
    kinds = {name: stamp & KIND_BITS for name, stamp in stamps.items() if name not in ignored}
    return make_listing(kinds, {}, show_hidden)
