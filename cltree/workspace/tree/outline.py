"""The open folders' listings as one flat list of rows."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from cltree.workspace.tree.model import ROOT, Kind, Listing, Mark, Status, join, split


class OutlineRow(NamedTuple):
    path: str
    kind: Kind
    mark: Mark
    is_open: bool
    branches: tuple[bool, ...]
    """For the row and each folder above it, outermost first: whether a sibling follows."""
    status: Status = Status.CLEAN


class _Run(NamedTuple):
    """Rows that are neighbours both on screen and in one listing."""

    row: int
    folder: str
    start: int
    stop: int
    branches: tuple[bool, ...]


class Outline:
    """Rows are made when asked for, so the cost follows the open folders, not their size."""

    def __init__(self, listings: Mapping[str, Listing], open_folders: Collection[str]) -> None:
        self._listings = {path: listings[path] for path in open_folders if path in listings}
        self._open_names: dict[str, list[str]] = defaultdict(list)
        for path in self._listings:
            folder, name = split(path)
            self._open_names[folder].append(name)
        self._runs: list[_Run] = []
        self._length = 0
        self._lay_out(ROOT, ())

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, row: int) -> OutlineRow:
        if not 0 <= row < self._length:
            raise IndexError(row)
        run = self._runs[bisect_right(self._runs, row, key=lambda run: run.row) - 1]
        listing = self._listings[run.folder]
        place = run.start + row - run.row
        path, kind = join(run.folder, listing.names[place]), Kind(listing.kinds[place])
        is_open = kind != Kind.FILE and path in self._listings
        branches = (*run.branches, place + 1 < len(listing.names))
        status = Status(listing.statuses[place]) if listing.statuses else Status.CLEAN
        return OutlineRow(path, kind, Mark(listing.marks[place]), is_open, branches, status)

    def find(self, path: str) -> int | None:
        folder, name = split(path)
        place = self._place(folder, name)
        if place is None:
            return None
        for run in self._runs:
            if run.folder == folder and run.start <= place < run.stop:
                return run.row + place - run.start
        return None

    def _place(self, folder: str, name: str) -> int | None:
        try:
            return self._listings[folder].names.index(name)
        except (KeyError, ValueError):
            return None

    def _lay_out(self, folder: str, branches: tuple[bool, ...]) -> None:
        listing = self._listings[folder]
        places = (self._place(folder, name) for name in self._open_names[folder])
        start = 0
        for place in sorted(place for place in places if place is not None):
            if listing.kinds[place] != Kind.FILE:
                self._add_run(folder, start, place + 1, branches)
                start = place + 1
                inner = join(folder, listing.names[place])
                self._lay_out(inner, (*branches, start < len(listing.names)))
        self._add_run(folder, start, len(listing.names), branches)

    def _add_run(self, folder: str, start: int, stop: int, branches: tuple[bool, ...]) -> None:
        if start < stop:
            self._runs.append(_Run(self._length, folder, start, stop, branches))
            self._length += stop - start
