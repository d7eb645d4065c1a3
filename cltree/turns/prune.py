"""Dropping old turns, and deciding when to pack the store. Snapshots go on meanwhile."""

from __future__ import annotations

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from cltree.core.lock import Lock, LockBusyError
from cltree.turns.repack import repack, usage
from cltree.workspace import registry
from cltree.workspace.checkout import Checkout
from cltree.workspace.object_files import sweep
from cltree.workspace.object_store import LONGEST_JOB_SECONDS
from cltree.workspace.repository import Repository

KEPT_DAYS = 30
LARGEST_STORE = 1_000_000_000
ALWAYS_KEPT = 10
"""So many of the latest turns stay, whatever their size and whatever the clock says."""
_DAY = 86_400 * 10**9
_MOST_LOOSE_BYTES, _MOST_PACKS = 10_000_000, 30


def prune(checkout: Checkout, *, largest: int = LARGEST_STORE) -> None:
    """For all the checkouts of its repository, which share the store."""
    repository = checkout.repository
    _drop_old_indexes(checkout.state_folder)
    _drop_indexes_of_the_removed(Path(checkout.state_folder).parent)
    with suppress(LockBusyError), Lock(repository.store.path("prune.lock"), timeout=0):
        sweep(repository.store)
        _prune(repository, largest)


def _prune(repository: Repository, largest: int) -> None:
    store, oldest = repository.store, time.time_ns() - KEPT_DAYS * _DAY
    # A day's slack, or every turn would be followed by a repack.
    has_old = any(started < oldest - _DAY for started, _, _ in _droppable(repository))
    loose, packed, packs = usage(store)
    if has_old or loose > max(_MOST_LOOSE_BYTES, packed // 10) or packs > _MOST_PACKS:
        _drop(repository, [turn for turn in _droppable(repository) if turn[0] < oldest], oldest)
    while sum(usage(store)[:2]) > largest and (turns := _droppable(repository)):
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


def _drop_indexes_of_the_removed(checkouts: Path) -> None:
    """A removed worktree's turns stay, and need no index."""
    for folder in checkouts.glob("*"):
        with suppress(ValueError):  # Not a checkout's folder.
            if (root := registry.root_of(int(folder.name, 16))) and not os.path.lexists(root):
                shutil.rmtree(folder, ignore_errors=True)


def _drop(repository: Repository, turns: list[tuple[int, int, int]], moment: int) -> None:
    with repository.database(writes=True) as database:
        for table, column in (("turns", "number"), ("steps", "turn"), ("changes", "turn")):
            statement = f"DELETE FROM {table} WHERE checkout = ? AND {column} = ?"
            database.run_each(statement, [turn[1:] for turn in turns])
        database.run("DELETE FROM remarks WHERE closed < ?", moment)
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
    repack(repository)
