"""The process that indexes, watches and searches, so that none of it delays the pane."""

from __future__ import annotations

import gc
import os
import signal
import socket
import sys
import time
from contextlib import suppress

from cltree.workspace.channel import Channel
from cltree.workspace.live import LiveIndex
from cltree.workspace.model import Hit, Listing, Update, View
from cltree.workspace.search import Search

_ALERT_TICK = 0.015
_IDLE_TICK = 0.1
_ALERT_SECONDS = 5.0
_SEARCH_INTERVAL = 0.25


class Presenter:
    """Works out what the app has yet to hear, given its view."""

    def __init__(self, live: LiveIndex) -> None:
        self._live = live
        self._view: View | None = None
        self._serial = 0
        self._listings: dict[str, Listing] = {}
        self._search: Search | None = None
        self._hits: list[Hit] | None = None
        self._hits_are_stale = False
        self._searched_at = 0.0
        self._told: tuple[int, bool, str] | None = None

    def take(self, serial: int, view: View) -> None:
        before, self._view, self._serial = self._view or view, view, serial
        if view.clears != before.clears:
            self._live.index.clear_marks()
        if view.refreshes != before.refreshes:
            self._live.refresh()
            self._live.index.read(dict.fromkeys(view.folders))
        if view.show_hidden != before.show_hidden:
            self._listings.clear()
        if view != before:
            self._hits = None
        self._live.reach(view.folders)

    def update(self) -> Update | None:
        view, index = self._view, self._live.index
        if view is None:
            return None
        changed = index.changed_folders | index.marks.changed_folders
        index.changed_folders.clear()
        index.marks.changed_folders.clear()
        self._hits_are_stale |= bool(changed)
        listings = self._changed_listings(view, changed)
        hits = self._changed_hits(view)
        notices, index.ignores.notices = index.ignores.notices, []
        state = self._serial, self._live.is_indexed, self._live.limitation
        if not listings and hits is None and not notices and state == self._told:
            return None
        self._told = state
        return Update(self._serial, listings, hits, state[1], state[2], notices)

    def _changed_listings(self, view: View, changed: set[str]) -> dict[str, Listing]:
        known = {path: self._listings[path] for path in view.folders if path in self._listings}
        fresh = {
            path: listing
            for path in view.folders
            if (path in changed or path not in known)
            and (listing := self._live.index.listing(path, view.show_hidden)) != known.get(path)
        }
        self._listings = known | fresh
        return fresh

    def _changed_hits(self, view: View) -> list[Hit] | None:
        if view.query is None:
            return None
        is_due = self._live.is_indexed or time.monotonic() > self._searched_at + _SEARCH_INTERVAL
        if self._hits is not None and not (self._hits_are_stale and is_due):
            return None
        if self._search is None or self._search.scope != (view.show_hidden, view.depth):
            self._search = Search(self._live.index, show_hidden=view.show_hidden, depth=view.depth)
        before, self._hits = self._hits, self._search.find(view.query)
        self._hits_are_stale, self._searched_at = False, time.monotonic()
        return self._hits if self._hits != before else None


def serve(channel: Channel, live: LiveIndex) -> None:
    presenter = Presenter(live)
    while True:
        is_alert = time.monotonic() < live.last_event + _ALERT_SECONDS
        tick = 0 if live.is_busy else _ALERT_TICK if is_alert else _IDLE_TICK
        if requests := channel.receive(tick):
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
        os._exit(0)  # Freeing a million entries one by one would only keep the user waiting.


if __name__ == "__main__":
    main()
