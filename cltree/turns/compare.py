"""What changed between two snapshots, and whether Claude did it."""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from cltree.claude.ledger import open_ledger
from cltree.claude.picture import FOR_EVER, Spans, relative
from cltree.git import split_paths
from cltree.turns.model import ABSENT, IGNORED, Change, Version, folders_of
from cltree.turns.records import Entry
from cltree.turns.snapshot import Snapshot
from cltree.turns.store import Store

_CLOCK_TICK = 10**7
"""File times come from a coarser clock, which runs up to this much behind."""


def changes_in(
    store: Store, entry: Entry, before: Snapshot, after: Snapshot, *, is_abandoned: bool
) -> list[Change]:
    changes = _differences(store, before, after)
    if not changes:
        return []
    blame, found = _Blame(store.root, entry, changes, is_abandoned), []
    for change in _spare_moved(store.root, entry, before, changes):
        if IGNORED in (change.old.why_unsaved, change.new.why_unsaved) and blame.is_old(change):
            continue  # Only the rules changed.
        moment = blame.moment(change)
        if blame.is_claudes(change, moment):
            found.append(change)
        elif not any(start < moment < end for start, end in entry.pauses):
            found.append(change._replace(is_outside=True))
    return found


def _spare_moved(root: str, entry: Entry, before: Snapshot, changes: list[Change]) -> list[Change]:
    """A new name with an old date may be the only copy of an unsaved file that has gone."""
    unsaved = (*before.ignored, *before.unsaved)
    if all(change.old != ABSENT for change in changes) or all(
        os.path.lexists(os.path.join(root, path)) for path in unsaved
    ):
        return changes
    saved = {change.old.blob for change in changes if change.old.blob}

    def may_be_moved(change: Change) -> bool:
        with suppress(OSError):
            modified = os.lstat(os.path.join(root, change.path)).st_mtime_ns
            return modified < entry.started - _CLOCK_TICK and change.new.blob not in saved
        return False

    moved = Version(why_unsaved="it may have been moved from a file that was not saved")
    return [
        change._replace(old=moved) if change.old == ABSENT and may_be_moved(change) else change
        for change in changes
    ]


def _differences(store: Store, before: Snapshot, after: Snapshot) -> list[Change]:
    changes = {}
    if before.tree != after.tree:
        fields = split_paths(store.git("diff-tree", "-r", "-z", before.tree, after.tree))
        for line, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = line[1:].split()
            old = before.version(path, int(old_mode, 8), old_blob)
            changes[path] = Change(path, old, after.version(path, int(new_mode, 8), new_blob))
    for path in {*before.unsaved, *after.unsaved} - changes.keys():
        if before.unsaved.get(path) != after.unsaved.get(path):
            changes[path] = Change(path, before.version(path, 0, ""), after.version(path, 0, ""))
    if chmodded := {path for path, _ in before.modes.items() ^ after.modes.items()} - {*changes}:
        for line in split_paths(store.git("ls-tree", "-r", "-z", after.tree)):
            details, _, path = line.partition("\t")
            if path in chmodded:
                mode, _, blob = details.split()
                old, new = (side.version(path, int(mode, 8), blob) for side in (before, after))
                changes[path] = Change(path, old, new)
    return [
        change for change in changes.values() if change.old != change.new or not change.is_saved
    ]


class _Blame:
    def __init__(self, root: str, entry: Entry, changes: list[Change], is_abandoned: bool) -> None:
        self._root, self._started = root, entry.started - _CLOCK_TICK
        # Nobody knows when an abandoned turn's last tool ended, so nothing is put down to it.
        unfinished = 0 if is_abandoned else FOR_EVER
        with open_ledger(root, writes=False) as ledger:
            found = ledger.run(
                "SELECT conversation = ?,"
                " path, started, coalesce(ended, ?), file_changed FROM tools"
                " WHERE coalesce(ended > max(started, ?), started > ?)",
                *(entry.conversation, unfinished, entry.started, self._started),
            ).fetchall()
        tools: list[Any] = [
            (own, key and relative(Path(root), key), *rest) for own, key, *rest in found
        ]
        rows = [tool[1:4] for tool in tools if tool[0] and tool[3]]
        self._spans = Spans(rows)
        self._others = Spans(tool[1:4] for tool in tools if not tool[0] and tool[1])
        self._shared = {
            path
            for own, path, _, _, changed in tools
            if own and changed and changed > entry.started and not self._spans.cover(path, changed)
        }
        """Files that someone else had changed in this turn before Claude edited them."""
        self._first_command = min((row[1] for row in rows if row[0] is None), default=FOR_EVER)
        self._written: dict[str, list[str]] = defaultdict(list)
        for change in changes:
            if change.new != ABSENT:
                self._written[os.path.dirname(change.path)].append(change.path)
        self._hidden: dict[str, bool] = {}

    def is_old(self, change: Change) -> bool:
        return 0 < self._change_time(change.path) < self._started

    def moment(self, change: Change) -> int:
        """A file that was deleted, or moved with its folder, shows only in a folder's time."""
        paths = ["", *folders_of(change.path), change.path][: -1 if change.new == ABSENT else None]
        times = map(self._change_time, reversed(paths))
        return next((moment for moment in times if moment >= self._started), 0)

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
                if folder in ("", parent) or parent.startswith(f"{folder}/")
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
