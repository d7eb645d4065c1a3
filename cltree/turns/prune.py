"""Dropping old turns, and packing the store."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from cltree.turns.records import Entry, Records, open_records, unpack
from cltree.turns.store import LONGEST_JOB_SECONDS, Store, lines

KEPT_DAYS = 30
LARGEST_STORE = 1_000_000_000
ALWAYS_KEPT = 10
"""So many of the latest turns stay, whatever their size and whatever the clock says."""
_DAY = 86_400 * 10**9
_MOST_LOOSE_BYTES, _MOST_PACKS = 10_000_000, 30


def prune(root: str, *, largest: int = LARGEST_STORE) -> None:
    store, oldest = Store(root), time.time_ns() - KEPT_DAYS * _DAY
    with open_records(root) as records:
        # A day's slack, or every turn would be followed by a repack.
        has_old = any(entry.started < oldest - _DAY for entry in _droppable(records))
    _drop_old_indexes(store)
    loose, packed, packs = _usage(store)
    is_untidy = loose > max(_MOST_LOOSE_BYTES, packed // 10) or packs > _MOST_PACKS
    if has_old or is_untidy:
        with store.locked():
            with open_records(root) as records:
                old = [entry for entry in _droppable(records) if entry.started < oldest]
            _drop(store, old, oldest)
    while sum(_usage(store)[:2]) > largest:
        with store.locked():
            with open_records(root) as records:
                entries = _droppable(records)
            if not entries:
                return
            older_half = entries[: (len(entries) + ALWAYS_KEPT + 1) // 2]
            _drop(store, older_half, older_half[-1].started)


def _droppable(records: Records) -> list[Entry]:
    """Restores do not count among the latest turns, or a few would push every turn out."""
    latest = "SELECT number FROM entries WHERE conversation != '' ORDER BY number DESC LIMIT ?"
    where = f"ended IS NOT NULL AND number < (SELECT min(number) FROM ({latest}))"
    return records.entries(where, ALWAYS_KEPT)


def _drop_old_indexes(store: Store) -> None:
    """Git drops them only as it writes a new one. It touches the one in use at every read."""
    with suppress(FileNotFoundError):
        used = {path: path.stat().st_mtime for path in Path(store.folder).glob("sharedindex.*")}
        for path, moment in used.items():
            if moment < max(used.values()) - LONGEST_JOB_SECONDS:
                path.unlink()


def _usage(store: Store) -> tuple[int, int, int]:
    """Loose bytes, packed bytes and the number of packs."""
    rows = store.git("count-objects", "-v").decode().splitlines()
    counts = dict(row.split(": ", 1) for row in rows)
    return int(counts["size"]) * 1024, int(counts["size-pack"]) * 1024, int(counts["packs"])


def _drop(store: Store, entries: list[Entry], moment: int) -> None:
    with open_records(store.root, writes=True) as records:
        records.run_each("DELETE FROM entries WHERE number = ?", [[e.number] for e in entries])
        records.run(
            "DELETE FROM runs WHERE started < ? AND run NOT IN (SELECT run FROM entries)", moment
        )
        records.run("DELETE FROM changes WHERE entry NOT IN (SELECT number FROM entries)")
        records.run(
            "DELETE FROM snapshots WHERE id NOT IN"
            " (SELECT snapshot FROM entries WHERE snapshot UNION SELECT snapshot FROM runs)"
        )
        records.run(
            "DELETE FROM notes WHERE until AND NOT EXISTS"
            " (SELECT 1 FROM snapshots WHERE id >= since AND id < until)"
        )
        trees = records.run("SELECT DISTINCT tree FROM snapshots").fetchall()
        versions = records.run("SELECT old FROM changes UNION SELECT new FROM changes")
        blobs = {unpack(text).blob for (text,) in versions} - {""}
        kept = [f"040000 tree {name}\t{name}" for (name,) in trees]
        kept += [f"100644 blob {name}\t{name}" for name in blobs]
    # One tree names all that the records do, so git can tell what is still needed.
    root = store.git("mktree", stdin=lines(kept)).decode().strip()
    store.discard("refs/kept.lock")
    store.git("update-ref", "refs/kept", root)
    store.git("repack", "-a", "-d", "-q", "-n")
    store.git("prune", "--expire=now")
