"""What the worker tells the app."""

from __future__ import annotations

import time

from cltree.workspace.tree.listings import Listings
from cltree.workspace.tree.live import LiveIndex
from cltree.workspace.tree.model import Hit, Listing, Update, View, ancestors, split
from cltree.workspace.tree.search import Search

_SEARCH_INTERVAL = 0.25
_NARROWING_PAUSE_FACTOR = 3  # Laying out thousands of marks must leave time to find the next.


class Presenter:
    """Works out what the app has yet to hear, given its view."""

    def __init__(self, live: LiveIndex) -> None:
        self._live = live
        self._view: View | None = None
        self._serial = 0
        self._listings: dict[str, Listing] = {}
        self._maker = Listings(live.index, live.statuses)
        self._stale: set[str] = set()
        self._next_narrowing = 0.0
        self._is_new_layout = True
        self._search: Search | None = None
        self._hits: list[Hit] | None = None
        self._hits_are_stale = False
        self._searched_at = 0.0
        self._told: tuple[int, bool, str, str] | None = None

    def take(self, serial: int, view: View) -> None:
        before, self._view, self._serial = self._view or view, view, serial
        if view.clears != before.clears:
            self._live.clear_marks()
        if view.refreshes != before.refreshes:
            self._live.refresh()
            self._live.index.read(dict.fromkeys(view.folders))
        if _layout(view) != _layout(before):
            self._is_new_layout = True
        if view != before:
            self._hits = None
        self._live.audit.open_folders = view.folders
        self._live.reach(view.folders | {split(path)[0] for path in view.only or ()})

    def update(self) -> Update | None:
        view, index = self._view, self._live.index
        if view is None:
            return None
        changed: set[str] = set()
        for source in (index, index.marks, self._live.statuses):
            changed |= source.changed_folders
            source.changed_folders.clear()
        self._hits_are_stale |= bool(changed)
        self._stale |= changed | self._maker.outdated(self._listings)
        before, self._listings = self._listings, self._current_listings(view)
        listings = {
            path: listing
            for path, listing in self._listings.items()
            if listing is not before.get(path) and listing != before.get(path)
        }
        dropped = list(before.keys() - self._listings.keys())
        hits = self._changed_hits(view)
        notices, index.ignores.notices = index.ignores.notices, []
        live = self._live
        state = self._serial, live.is_indexed, live.limitation, live.statuses.branch
        moments, index.marks.moments = index.marks.moments, {}
        live.uncommitted.note_writes(moments)
        deltas = live.uncommitted.take_news()
        has_news = listings or dropped or notices or moments or deltas
        if not has_news and hits is None and state == self._told:
            return None
        self._told = state
        return Update(
            self._serial,
            listings,
            hits,
            state[1],
            state[2],
            notices,
            state[3],
            dropped,
            moments,
            deltas,
        )

    def _current_listings(self, view: View) -> dict[str, Listing]:
        known = {} if self._is_new_layout else self._listings
        if view.is_narrowed:
            started = time.monotonic()
            if known and (not self._stale or started < self._next_narrowing):
                return known
            listings = self._maker.narrowed(view)
            self._next_narrowing = started + _NARROWING_PAUSE_FACTOR * (time.monotonic() - started)
        else:
            listings = {
                path: known[path]
                if path in known and not self._is_stale(path, view)
                else self._maker.whole(path, view)
                for path in view.folders
            }
        self._stale, self._is_new_layout = set(), False
        return listings

    def _is_stale(self, path: str, view: View) -> bool:
        if path in self._stale or self._maker.targets.get(path) in self._stale:
            return True
        # An ignored folder is not indexed, but one above it tells when it comes or goes.
        if view.show_ignored and self._stale and path not in self._live.index.folders:
            return not self._stale.isdisjoint(ancestors(path))
        return False

    def _changed_hits(self, view: View) -> list[Hit] | None:
        # Kept up as the index grows, so that the first key of a search has nothing to load.
        if self._search is None or self._search.scope != (view.show_hidden, view.depth):
            self._search = Search(self._live.index, show_hidden=view.show_hidden, depth=view.depth)
        self._search.catch_up()
        if view.query is None:
            return None
        is_due = self._live.is_indexed or time.monotonic() > self._searched_at + _SEARCH_INTERVAL
        if self._hits is not None and not (self._hits_are_stale and is_due):
            return None
        status_of = self._live.statuses.of
        found = [hit._replace(status=status_of(hit.path)) for hit in self._search.find(view.query)]
        before, self._hits = self._hits, found
        self._hits_are_stale, self._searched_at = False, time.monotonic()
        return self._hits if self._hits != before else None


def _layout(view: View) -> View:
    """The part of a view that decides what each listing holds."""
    return view._replace(folders=frozenset(), query=None)
