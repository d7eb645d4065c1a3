"""What changed between two snapshots."""

from __future__ import annotations

import os

from cltree.core.git import split_paths
from cltree.turns.model import ABSENT, GENERATED, STASH, STORAGE, Change, change_time
from cltree.turns.snapshots.snapshot import Snapshot
from cltree.workspace.checkout import Checkout


def differences(checkout: Checkout, before: Snapshot, after: Snapshot, since: int) -> list[Change]:
    """`since` is the time of the first."""
    store = checkout.repository.store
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
    return [
        change
        for change in changes.values()
        if _matters(change, left) and not _only_rules_changed(checkout.root, change, since)
    ]


def _only_rules_changed(root: str, change: Change, since: int) -> bool:
    has_flipped = change.old.is_ignored != change.new.is_ignored and change.kind == "modified"
    return has_flipped and abs(change_time(os.path.join(root, change.path))) < since


def _matters(change: Change, left: set[tuple[int, int]]) -> bool:
    path, old, new = change[:3]
    if change.is_saved:
        return not old.matches(new)
    if old.blob or new.blob:
        return True
    if old == ABSENT:
        return (new.inode, new.size) in left or new.why_unsaved not in (GENERATED, STORAGE)
    if GENERATED in (old.why_unsaved, new.why_unsaved) or not old.why_unsaved:
        return False
    if (path.endswith("/") or path == STASH) and new != ABSENT:
        return bool(new.why_unsaved) and new.size < old.size
    return True
