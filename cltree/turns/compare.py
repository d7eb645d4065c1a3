"""What changed between two snapshots, and whether Claude did it."""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import suppress
from typing import Any

from cltree.claude.ledger.read_state import FOR_EVER, Spans, relative
from cltree.core.git import split_paths
from cltree.turns.model import ABSENT, GENERATED, STASH, STORAGE, Change, folders_of
from cltree.turns.records import TurnRecord
from cltree.turns.snapshots.snapshot import Snapshot
from cltree.workspace.checkout import Checkout
from cltree.workspace.object_store import ObjectStore

_CLOCK_TICK = 10**7
"""File times come from a coarser clock, which runs up to this much behind."""


def changes_in(
    checkout: Checkout, turn: TurnRecord, before: Snapshot, after: Snapshot, *, is_abandoned: bool
) -> list[Change]:
    changes = _differences(checkout.repository.store, before, after)
    if not changes:
        return []
    blame, found = _Blame(checkout, turn, changes, is_abandoned), []
    for change in changes:
        has_flipped = change.old.is_ignored != change.new.is_ignored and change.kind == "modified"
        if has_flipped and blame.is_old(change):
            continue  # Only the rules changed.
        moment = blame.moment(change)
        if blame.is_claudes(change, moment):
            found.append(change)
        elif not any(start < moment < end for start, end in turn.pauses):
            found.append(change._replace(is_outside=True))
    return found


def _differences(store: ObjectStore, before: Snapshot, after: Snapshot) -> list[Change]:
    changes = {}
    if before.tree != after.tree:
        fields = split_paths(store.git("diff-tree", "-r", "-z", before.tree, after.tree))
        for line, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = line[1:].split()
            old = before.version(path, int(old_mode, 8), old_blob)
            changes[path] = Change(path, old, after.version(path, int(new_mode, 8), new_blob))
    noted = {path for path, _ in before.notes.items() ^ after.notes.items()} - changes.keys() - {""}
    saved = set()
    for path in noted:
        change = Change(path, before.version(path), after.version(path))
        if change.is_saved and not path.endswith("/"):
            saved.add(path)
        elif "" in before.notes or not change.is_plain_folder:  # Version 1 noted no folders.
            changes[path] = change
    for path, mode, blob in after.files(store) if saved else ():
        if path in saved:
            old, new = (side.version(path, mode, blob) for side in (before, after))
            changes[path] = Change(path, old, new)
    left = {(change.old.inode, change.old.size) for change in changes.values() if change.old.inode}
    return [change for change in changes.values() if _matters(change, left)]


def _matters(change: Change, left: set[tuple[int, int]]) -> bool:
    path, old, new, _ = change
    if change.is_saved:
        return not old.matches(new)
    if old.blob or new.blob:
        return True
    if old == ABSENT:  # What is made and ignored is nobody's loss.
        return (new.inode, new.size) in left or not (new.is_ignored or new.why_unsaved == STORAGE)
    if GENERATED in (old.why_unsaved, new.why_unsaved) or not old.why_unsaved:
        return False
    if (path.endswith("/") or path == STASH) and new != ABSENT:
        return bool(new.why_unsaved) and new.size < old.size
    return True


class _Blame:
    def __init__(
        self, checkout: Checkout, turn: TurnRecord, changes: list[Change], is_abandoned: bool
    ) -> None:
        self._root, self._started = checkout.root, turn.started - _CLOCK_TICK
        # Nobody knows when an abandoned turn's last tool ended, so nothing is put down to it.
        unfinished = 0 if is_abandoned else FOR_EVER
        with checkout.database() as ledger:
            found = ledger.run(
                "SELECT conversation = ?,"
                " path, started, coalesce(ended, ?), file_changed FROM tools"
                " WHERE coalesce(ended > max(started, ?), started > ?)",
                *(turn.conversation, unfinished, turn.started, self._started),
            ).fetchall()
        tools: list[Any] = [
            (own, key and relative(checkout.path, key), *rest) for own, key, *rest in found
        ]
        rows = [tool[1:4] for tool in tools if tool[0] and tool[3]]
        self._spans = Spans(rows)
        self._others = Spans(tool[1:4] for tool in tools if not tool[0] and tool[1])
        self._shared = {
            path
            for own, path, _, _, changed in tools
            if own and changed and changed > turn.started and not self._spans.cover(path, changed)
        }
        """Files that someone else had changed in this turn before Claude edited them."""
        self._first_command = min((row[1] for row in rows if row[0] is None), default=FOR_EVER)
        self._written: dict[str, list[str]] = defaultdict(list)
        for change in changes:
            if change.new != ABSENT:
                self._written[["", *folders_of(change.path)][-1]].append(change.path)
        self._hidden: dict[str, bool] = {}

    def is_old(self, change: Change) -> bool:
        return 0 < self._change_time(change.path) < self._started

    def moment(self, change: Change) -> int:
        """A file that was deleted, or moved with its folder, shows only in a folder's time."""
        paths = ["", *folders_of(change.path), change.path][: -1 if change.new == ABSENT else None]
        times = [*map(self._change_time, reversed(paths))]
        starts = self._started + _CLOCK_TICK, self._started
        return next((moment for start in starts for moment in times if moment >= start), 0)

    def is_claudes(self, change: Change, moment: int) -> bool:
        if change.path in self._shared or self._others.cover(change.path, moment):
            return False
        if self._spans.cover(change.path, moment):
            return True
        if change.new != ABSENT or self._first_command > moment:
            return False
        # A later write to the folder hides when the file went. A command could have removed it.
        folders = reversed(["", *folders_of(change.path)])
        folder = next((path for path in folders if self._change_time(path) == moment), "")
        if folder not in self._hidden:
            written = [
                path
                for parent, paths in self._written.items()
                if parent.startswith(folder)
                for path in paths
            ]
            self._hidden[folder] = any(
                self._spans.cover(path, moment)
                or abs(self._change_time(path) - moment) <= _CLOCK_TICK
                for path in written
            )
        return self._hidden[folder]

    def _change_time(self, path: str) -> int:
        with suppress(OSError):
            return os.lstat(os.path.join(self._root, path)).st_ctime_ns
        return 0
