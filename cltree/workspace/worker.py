"""The process that indexes, watches and searches, so that none of it delays the pane."""

from __future__ import annotations

import gc
import os
import signal
import socket
import sys
import time
from contextlib import suppress

from cltree.core.git import end_running_git
from cltree.workspace.channel import Channel
from cltree.workspace.live import LiveIndex
from cltree.workspace.model import View
from cltree.workspace.presenter import Presenter

_ALERT_TICK = 0.015
_IDLE_TICK = 0.04
_ALERT_SECONDS = 5.0


def _wait(channel: Channel, live: LiveIndex) -> list[tuple[int, View]]:
    """Wait for requests or for work. watchfiles has no descriptor to wait on, hence the ticks."""
    now = time.monotonic()
    is_alert = now < live.last_event + _ALERT_SECONDS
    tick = 0 if live.is_busy else _ALERT_TICK if is_alert else _IDLE_TICK
    deadline = now + live.idle_seconds
    while True:
        requests = channel.receive(tick)
        if requests or time.monotonic() >= deadline or live.has_events():
            return requests


def serve(channel: Channel, live: LiveIndex) -> None:
    presenter = Presenter(live)
    while True:
        if requests := _wait(channel, live):
            presenter.take(*requests[-1])
        else:
            live.step()
        if update := presenter.update():
            channel.send(update)


def main() -> None:
    root, since_ns = sys.argv[1:]
    with suppress(OSError):
        os.nice(10)
    gc.set_threshold(100_000)  # The index is large, long-lived and free of cycles.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Unwinding ends a running git too.
    channel = Channel(socket.socket(fileno=sys.stdin.fileno()))
    try:
        serve(channel, LiveIndex(root, int(since_ns)))
    except Exception as error:
        with suppress(OSError):
            channel.send(f"{type(error).__name__}: {error}")
    finally:
        end_running_git()
        os._exit(0)  # Freeing a million entries one by one would only keep the user waiting.


if __name__ == "__main__":
    main()
