"""The process that indexes, watches and searches, so that none of it delays the pane."""

from __future__ import annotations

import gc
import json
import os
import select
import time
from _socket import socket
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import Any

from cltree.core.errors import CltreeError
from cltree.core.local_socket import accept, listen
from cltree.core.state import make_private
from cltree.workspace.tree.live import LiveIndex
from cltree.workspace.tree.presenter import Presenter
from cltree.workspace.tree.watcher import Watcher
from cltree.workspace.writes import watcher_socket

_ALERT_TICK = 0.015
_IDLE_TICK = 0.04
_ALERT_SECONDS, _REQUEST_SECONDS = 5.0, 0.2


def _wait(sources: list[Any], live: LiveIndex) -> list[Any]:
    """Wait for a request or for work. watchfiles has no descriptor to wait on, hence the ticks."""
    now = time.monotonic()
    is_alert = now < live.last_event + _ALERT_SECONDS
    tick = 0 if live.is_busy else _ALERT_TICK if is_alert else _IDLE_TICK
    deadline = now + live.idle_seconds
    # The connection's own poll builds a selector each time, which an idle tree would pay for.
    while not (ready := select.select(sources, [], [], tick)[0]):
        if time.monotonic() >= deadline or live.has_events():
            break
    return ready


def _answer_hook(listener: socket, live: LiveIndex) -> None:
    with suppress(OSError, ValueError), closing(accept(listener)) as hook:
        hook.settimeout(_REQUEST_SECONDS)
        root, since = json.loads(hook.recv(1 << 16))
        paths = live.files_written(since) if root == live.index.root else None
        hook.sendall(json.dumps(paths is not None and [time.time_ns(), paths]).encode())


def serve(app: Connection, root: str, since_ns: int) -> None:
    gc.set_threshold(100_000)  # The index is large, long-lived and free of cycles.
    watcher, listeners = Watcher(root), []
    with suppress(OSError, CltreeError):  # Hooks can do without.
        make_private(barriers := os.path.join(os.path.dirname(watcher_socket(root)), "barriers"))
        watcher.watch_for_barriers(barriers)
        listeners.append(listen(watcher_socket(root)))
    live = LiveIndex(root, since_ns, watcher=watcher)
    presenter = Presenter(live)
    while True:
        if listeners and not os.path.exists(watcher_socket(root)):
            with suppress(OSError, CltreeError):
                listeners[0], gone = listen(watcher_socket(root)), listeners[0]
                gone.close()
        ready = _wait([app, *listeners], live)
        if ready and ready[-1] is not app:
            _answer_hook(ready[-1], live)
        elif ready:
            presenter.take(*app.recv())
        else:
            live.step()
        if update := presenter.update():
            app.send(update)
