"""Every recorded change of a checkout in one order, from its first snapshot to the present.

A turn's rows say what happened in it. What they leave unexplained at the next snapshot happened
outside. Versions here hold only git's mode and the blob.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.git import GitError, split_paths
from cltree.turns.disk import Disk
from cltree.turns.model import ABSENT, NOBODY, OUTSIDE, UNSURE, Change, Version
from cltree.turns.recording.recorder import scanning
from cltree.turns.records import open_records, unpack
from cltree.turns.snapshots.attributes import usual_mode
from cltree.turns.snapshots.snapshot import Snapshot, load_snapshot
from cltree.workspace.checkout import Checkout


class Link(NamedTuple):
    """What leads from one state to the next."""

    turn: int | None
    step: int | None
    """Its id, and not its number in the turn."""
    changes: list[Change]


class _Row(NamedTuple):
    since: int
    seen: int
    turn: int
    change: Change


class Timeline:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout, self._store = checkout, checkout.repository.store
        self.links: list[Link] = []
        self.ignored: dict[str, Version] = {}
        """Those that Claude has edited by name, as they are now."""
        self._last: dict[str, _Row] = {}
        self._first: dict[str, Version] = {}
        """Files that were there from the start, though its snapshot lacks them."""
        with open_records(checkout) as records:
            if not records.turns("snapshot"):
                raise CltreeError(f"no turns in {checkout.root}")
        with scanning(checkout) as (_, _, self.present):
            pass
        starts, rows = self._read()
        self._key, self.tree = starts[0][2:]
        self._scanned_tree, self._notes = self.tree, dict[int, Snapshot]()
        files = self._snapshot().files(self._store)
        self._scanned = {path: Version(mode, blob) for path, mode, blob in files}
        self._state, self._doubtful = dict(self._scanned), set[str]()
        rows = [row for row in rows if row.seen > starts[0][0]]
        place = 0
        for started, turn, key, tree in starts[1:]:
            while place < len(rows) and rows[place].seen <= started:
                self._take_row(rows[place])
                place += 1
            with suppress(GitError):  # The store has lost it, and the next one makes up for that.
                self._take_snapshot(key, tree, [row for row in rows[place:] if row.turn < turn])
        for row in rows[place:]:
            self._take_row(row)
        self._take_snapshot(self.present.key, self.present.tree, ())
        self._take_ignored()

    def files_at(self, state: int) -> dict[str, Version]:
        """Those that may differ from `tree`."""
        changes = (change for link in self.links[:state] for change in link.changes)
        return self._first | {change.path: change.new for change in changes}

    def _read(self) -> tuple[list[tuple[int, int, int, str]], list[_Row]]:
        with open_records(self._checkout) as records:
            starts = records.database.run(
                "SELECT started, number, snapshot, tree FROM turns JOIN snapshots"
                f" ON snapshots.id = snapshot WHERE turns.{records.own} AND snapshot <= ?"
                " ORDER BY number",
                self.present.key,
            ).fetchall()
            # What one look found outside any step came before the step.
            rows = records.database.run(
                "SELECT since, seen, turn, path, old, new, author, step FROM changes"
                f" WHERE {records.own} AND author != ? AND seen ORDER BY seen, step, id",
                NOBODY,
            ).fetchall()
        return starts, [
            _Row(
                since,
                seen,
                turn,
                Change(os.fsdecode(path), unpack(a), unpack(b), who or UNSURE, step),
            )
            for since, seen, turn, path, a, b, who, step in rows
            if not (path.startswith(b"/") or path.endswith(b"/"))
        ]

    def _snapshot(self) -> Snapshot:
        """The last one taken in. Its notes are many, and seldom needed."""
        if self._key not in self._notes:
            with open_records(self._checkout) as records:
                self._notes = {self._key: load_snapshot(records, self._key)}
        return self._notes[self._key]

    def _take_row(self, row: _Row) -> None:
        path, old, new, author, step = row.change
        if new.why_unsaved or _plain(new) == self._state.get(path, ABSENT):
            return  # Turns that overlap may both have seen it.
        if old.blob and path not in self._state and self._snapshot().version(path).why_unsaved:
            self._first[path] = self._state[path] = _plain(old)
        last, self._last[path] = self._last.get(path), row
        is_stale = last and last.turn != row.turn and 0 < row.since < last.seen
        if not (old.why_unsaved or is_stale):
            self._add(path, _plain(old))
        self._add(path, _plain(new), row.turn, step, author)
        self._doubtful.add(path)

    def _take_snapshot(self, key: int, tree: str, late: Sequence[_Row]) -> None:
        """Earlier turns may note, in `late` rows, what this snapshot already holds."""
        if tree != self._scanned_tree:
            fields = split_paths(self._store.git("diff-tree", "-r", "-z", self._scanned_tree, tree))
            for line, path in zip(fields[::2], fields[1::2], strict=True):
                _, mode, _, blob, kind = line.split()
                self._scanned[path] = ABSENT if kind == "D" else Version(int(mode, 8), blob)
                self._doubtful.add(path)
        self._key, self._scanned_tree = key, tree
        coming = {row.change.path: _plain(row.change.new) for row in reversed(late)}
        for path in sorted(self._doubtful):
            version = self._scanned.get(path, ABSENT)
            is_unsaved = version == ABSENT and self._snapshot().version(path).why_unsaved
            if not is_unsaved and coming.get(path) != version:
                self._add(path, version)
                self._doubtful.remove(path)

    def _take_ignored(self) -> None:
        """No snapshot holds the ignored files that Claude has edited by name."""
        disk = Disk(self._checkout.root)
        for path in sorted(self._doubtful):
            version, data = disk.read(path)
            if version.blob:
                self._store.save(data)
            if not version.why_unsaved:
                self.ignored[path] = _plain(version)
                self._add(path, _plain(version))

    def _add(
        self,
        path: str,
        new: Version,
        turn: int | None = None,
        step: int | None = None,
        author: str = OUTSIDE,
    ) -> None:
        if (old := self._state.get(path, ABSENT)) == new:
            return
        self._state[path] = new
        last = self.links[-1] if self.links else None
        if not (last and last[:2] == (turn, step) and (step or last.changes[0].author == author)):
            self.links.append(Link(turn, step, []))
        self.links[-1].changes.append(Change(path, old, new, author))


def _plain(version: Version) -> Version:
    return Version(usual_mode(version.mode, 0o022), version.blob) if version.blob else ABSENT
