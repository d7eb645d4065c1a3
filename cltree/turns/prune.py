"""Dropping old turns, and packing the store."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from cltree.turns.records import unpack
from cltree.workspace.checkout import Checkout
from cltree.workspace.object_store import LONGEST_JOB_SECONDS, ObjectStore, lines
from cltree.workspace.repository import Repository

KEPT_DAYS = 30
LARGEST_STORE = 1_000_000_000
ALWAYS_KEPT = 10
"""So many of the latest turns stay, whatever their size and whatever the clock says."""
_DAY = 86_400 * 10**9
_MOST_LOOSE_BYTES, _MOST_PACKS = 10_000_000, 30


def prune(checkout: Checkout, *, largest: int = LARGEST_STORE) -> None:
    """For all the checkouts of its repository, which share the store."""
    repository, oldest = checkout.repository, time.time_ns() - KEPT_DAYS * _DAY
    store = repository.store
    _drop_old_indexes(checkout.state_folder)
    # A day's slack, or every turn would be followed by a repack.
    has_old = any(started < oldest - _DAY for started, _, _ in _droppable(repository))
    loose, packed, packs = _usage(store)
    if has_old or loose > max(_MOST_LOOSE_BYTES, packed // 10) or packs > _MOST_PACKS:
        with store.locked():
            _drop(repository, [turn for turn in _droppable(repository) if turn[0] < oldest], oldest)
    while sum(_usage(store)[:2]) > largest:
        with store.locked():
            if not (turns := _droppable(repository)):
                return
            older_half = turns[: (len(turns) + ALWAYS_KEPT + 1) // 2]
            _drop(repository, older_half, older_half[-1][0])


def _droppable(repository: Repository) -> list[tuple[int, int, int]]:
    """Each one's start, checkout and number, oldest first. Restores push no turn out."""
    with repository.database() as database:
        return database.run(
            "SELECT started, checkout, number FROM turns t WHERE ended IS NOT NULL AND number <"
            " (SELECT min(number) FROM (SELECT number FROM turns WHERE checkout = t.checkout"
            " AND conversation != '' ORDER BY number DESC LIMIT ?)) ORDER BY 1",
            ALWAYS_KEPT,
        ).fetchall()


def _drop_old_indexes(folder: str) -> None:
    """Git drops them only as it writes a new one. It touches the one in use at every read."""
    with suppress(FileNotFoundError):
        used = {path: path.stat().st_mtime for path in Path(folder).glob("sharedindex.*")}
        for path, moment in used.items():
            if moment < max(used.values()) - LONGEST_JOB_SECONDS:
                path.unlink()


def _usage(store: ObjectStore) -> tuple[int, int, int]:
    """Loose bytes, packed bytes and the number of packs."""
    rows = store.git("count-objects", "-v").decode().splitlines()
    counts = dict(row.split(": ", 1) for row in rows)
    return int(counts["size"]) * 1024, int(counts["size-pack"]) * 1024, int(counts["packs"])


def _drop(repository: Repository, turns: list[tuple[int, int, int]], moment: int) -> None:
    store = repository.store
    with repository.database(writes=True) as database:
        for table, column in (("turns", "number"), ("steps", "turn"), ("changes", "turn")):
            statement = f"DELETE FROM {table} WHERE checkout = ? AND {column} = ?"
            database.run_each(statement, [turn[1:] for turn in turns])
        database.run("DELETE FROM steps WHERE turn = 0 AND announced < ?", moment)
        database.run(
            "DELETE FROM runs WHERE started < ? AND run NOT IN (SELECT run FROM turns)", moment
        )
        # The last one is what a checkout's index holds.
        database.run(
            "DELETE FROM snapshots WHERE id NOT IN (SELECT snapshot FROM turns WHERE snapshot"
            " UNION SELECT latest FROM turns WHERE latest UNION SELECT snapshot FROM runs"
            " UNION SELECT max(id) FROM snapshots GROUP BY checkout)"
        )
        database.run(
            "DELETE FROM notes WHERE until AND NOT EXISTS (SELECT 1 FROM snapshots"
            " WHERE checkout = notes.checkout AND id >= since AND id < until)"
        )
        trees = database.run("SELECT DISTINCT tree FROM snapshots").fetchall()
        versions = database.run(
            "SELECT old FROM changes UNION SELECT new FROM changes"
            " UNION SELECT version FROM baselines UNION SELECT version FROM remarks"
        )
        blobs = {unpack(text).blob for (text,) in versions} - {""}
        kept = [f"040000 tree {name}\t{name}" for (name,) in trees]
        kept += [f"100644 blob {name}\t{name}" for name in blobs]
    # One tree names all that the records do, so git can tell what is still needed.
    root = store.git("mktree", stdin=lines(kept)).decode().strip()
    store.discard("refs/kept.lock")
    store.git("update-ref", "refs/kept", root)
    store.git("repack", "-a", "-d", "-q", "-n")
    store.git("prune", "--expire=now")
