"""The listings that a view asks for: whole or narrowed, with or without what is ignored."""

from __future__ import annotations

import os
import stat
import time
from collections import defaultdict
from collections.abc import Collection

from cltree.workspace.tree.disk import kinds_in
from cltree.workspace.tree.git_status import Signature, sign
from cltree.workspace.tree.ignores import GIT_FOLDER
from cltree.workspace.tree.index import Index
from cltree.workspace.tree.model import (
    ROOT,
    Kind,
    Listing,
    Mark,
    Status,
    View,
    ancestors,
    join,
    make_listing,
    split,
)
from cltree.workspace.tree.statuses import Statuses

_RECHECK_SECONDS = 1.0


class Listings:
    def __init__(self, index: Index, statuses: Statuses) -> None:
        self._index = index
        self._statuses = statuses
        self._unwatched: dict[str, Signature] = {}
        self._next_recheck = 0.0
        self.targets: dict[str, str] = {}
        """For a folder that is shown through a link, the indexed one that it is."""

    def outdated(self, shown: Collection[str]) -> set[str]:
        """The shown folders that changed without an event, as ignored ones do."""
        if not self._unwatched or time.monotonic() < self._next_recheck:
            return set()
        self._next_recheck = time.monotonic() + _RECHECK_SECONDS
        self._unwatched = {path: seen for path, seen in self._unwatched.items() if path in shown}
        return {path for path, seen in self._unwatched.items() if sign(seen) != seen}

    def whole(self, path: str, view: View) -> Listing:
        self._unwatched.pop(path, None)
        self.targets.pop(path, None)
        where = os.path.join(self._index.root, path)
        if path and path not in self._index.folders and (real := os.path.realpath(where)) != where:
            return self._linked(path, real, view)
        if view.show_ignored and self._index.is_ignored(path):
            listing = self._unindexed(path, where, view.show_hidden)
            return listing._replace(statuses=bytes([Status.IGNORED]) * len(listing.names))
        listing = self._index.listing(path, view.show_hidden, show_ignored=view.show_ignored)
        return self._with_statuses(path, listing, view.show_ignored)

    def narrowed(self, view: View) -> dict[str, Listing]:
        marks = self._index.marks
        kinds: dict[str, dict[str, int]] = defaultdict(dict, {ROOT: {}})
        missing = set()
        wanted = dict(marks.everything()) if view.changed_only else {}
        self._unwatched.clear()
        for path in view.only or ():
            if _is_inside(path):
                kind = self._kind_of(path)
                if kind is None:
                    missing.add(path)
                wanted[path] = wanted.get(path, Kind.FILE) if kind is None else kind
        for path, kind in wanted.items():
            folder, name = split(path)
            kinds[folder].setdefault(name, kind)
            while folder and kinds[(step := split(folder))[0]].get(step[1]) != Kind.FOLDER:
                folder, name = step
                kinds[folder][name] = Kind.FOLDER
        listings, waiting = {}, [ROOT]
        while waiting:
            folder = waiting.pop()
            shown = marks.shown_in(folder, kinds[folder])
            for name, shown_kind in kinds[folder].items():
                path = join(folder, name)
                if path in missing:
                    shown[name] = Mark.DELETED
                if shown_kind == Kind.FOLDER and path not in view.closed:
                    waiting.append(path)
            listing = make_listing(kinds[folder], shown, show_hidden=True)
            listings[folder] = self._with_statuses(folder, listing, with_ignored=True)
        return listings

    def _kind_of(self, path: str) -> Kind | None:
        if (kind := self._index.kind_of(path)) is not None:
            return kind
        where = os.path.join(self._index.root, path)
        self._unwatched.setdefault(ROOT, {}).update(sign([where]))
        try:
            mode = os.lstat(where).st_mode
        except OSError:
            return None
        return Kind.FOLDER if stat.S_ISDIR(mode) else Kind.LINK if stat.S_ISLNK(mode) else Kind.FILE

    def _linked(self, path: str, real: str, view: View) -> Listing:
        """The index never follows a link, so that nothing is marked or found twice."""
        root = self._index.root
        self._unwatched[path] = sign([os.path.join(root, path)])
        if any(os.path.realpath(os.path.join(root, above)) == real for above in ancestors(path)):
            return Listing(problem="the link leads back to a folder above it")
        if (target := os.path.relpath(real, root)) not in self._index.folders:
            return self._unindexed(path, real, view.show_hidden)
        self.targets[path] = target
        return self.whole(target, view)

    def _unindexed(self, path: str, real: str, show_hidden: bool) -> Listing:
        self._unwatched[path] = sign([os.path.join(self._index.root, path)])
        try:
            kinds = kinds_in(real)
        except OSError as error:
            return Listing(problem=error.strerror or "unreadable")
        kinds.pop(GIT_FOLDER, None)
        return make_listing(kinds, {}, show_hidden)

    def _with_statuses(self, path: str, listing: Listing, with_ignored: bool) -> Listing:
        listed, usual = self._statuses.listed_in(path), self._statuses.usual_in(path)
        if with_ignored and self._index.is_ignored(path):
            listed, usual = {}, Status.IGNORED
        elif with_ignored and path in self._index.folders:
            listed = listed | dict.fromkeys(self._index.folders[path].ignored, Status.IGNORED)
        if not listed and not usual:
            return listing
        statuses = bytes([listed.get(name, usual) for name in listing.names])
        return listing._replace(statuses=statuses if any(statuses) else b"")


def _is_inside(path: str) -> bool:
    return "\0" not in path and not {"", ".", ".."} & set(path.split("/"))
