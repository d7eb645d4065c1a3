"""The process that indexes, watches and searches, so that none of it delays the pane."""

from __future__ import annotations

import gc
import select
import time
from multiprocessing.connection import Connection

from cltree.workspace.tree.live import LiveIndex
from cltree.workspace.tree.presenter import Presenter

_ALERT_TICK = 0.015
_IDLE_TICK = 0.04
_ALERT_SECONDS = 5.0


def _has_request(app: Connection, live: LiveIndex) -> bool:
    """Wait for a request or for work. watchfiles has no descriptor to wait on, hence the ticks."""
    now = time.monotonic()
    is_alert = now < live.last_event + _ALERT_SECONDS
    tick = 0 if live.is_busy else _ALERT_TICK if is_alert else _IDLE_TICK
    deadline = now + live.idle_seconds
    # The connection's own poll builds a selector each time, which an idle tree would pay for.
    while not select.select([app], [], [], tick)[0]:
        if time.monotonic() >= deadline or live.has_events():
            return False
    return True


def serve(app: Connection, root: str, since_ns: int) -> None:
    gc.set_threshold(100_000)  # The index is large, long-lived and free of cycles.
    live = LiveIndex(root, since_ns)
    presenter = Presenter(live)
    while True:
        if _has_request(app, live):
            presenter.take(*app.recv())
        else:
            live.step()
        if update := presenter.update():
            app.send(update)
