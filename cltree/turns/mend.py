"""Finds damaged objects while the files on disk can still replace them, and owns up to the rest."""

from __future__ import annotations

import os
from collections.abc import Collection

from cltree.core.lock import Lock
from cltree.turns.records import unpack
from cltree.turns.snapshots.index import locked
from cltree.turns.snapshots.scan import take_snapshot
from cltree.workspace.checkout import Checkout
from cltree.workspace.object_files import (
    checked,
    is_damaged,
    note_checked,
    object_files,
    set_aside,
    stamp,
)
from cltree.workspace.object_store import BUSY, LONGEST_JOB_SECONDS, ObjectStore, lines
from cltree.workspace.repository import Repository

_LARGEST_READ_QUICKLY = 16 << 20


def mend(checkout: Checkout, *, is_quick: bool = False, closed: Collection[int] = ()) -> None:
    """Reads the files that are new or have changed. A quick one leaves large ones for the next.

    Turns that have just `closed` may rest on files that came and went since the last look.
    """
    checkout.register()
    store = checkout.repository.store
    alone = Lock(store.path("mend.lock"), timeout=LONGEST_JOB_SECONDS, busy=BUSY)
    with store.locked(is_shared=True), alone:
        known, stamps, damaged = checked(store), {}, []
        for name, status in object_files(store).items():
            before = (known or {}).get(name, "")
            if before == stamp(status):
                stamps[name] = before
            elif is_quick and known is not None and status.st_size > _LARGEST_READ_QUICKLY:
                stamps[name] = ""
            elif is_damaged(store, name):
                damaged.append(name)
            else:
                stamps[name] = stamp(status)
        damaged += (known or {}).keys() - stamps.keys() - set(damaged)
        own = f"checkout = {checkout.id} AND turn IN ({', '.join(map(str, closed))})"
        if closed and not damaged and _lacking_blobs(checkout.repository, own):
            known = None
        if damaged or known is None:
            store.doubt()  # So that after a kill, the next one starts again.
            for name in sorted(damaged):  # Packs last: they may hold a loose object too.
                set_aside(store, name)
            _replace_lost(checkout)
            _mark_incomplete(checkout.repository)
            stamps = {name: stamps.get(name, "") for name in object_files(store)}
        if damaged or stamps != known:
            note_checked(store, stamps)


def _replace_lost(checkout: Checkout) -> None:
    """With no index, a snapshot saves every file again. Other checkouts do so at their next."""
    store = checkout.repository.store
    with checkout.database() as database:
        newest = "SELECT checkout, tree, max(id) FROM snapshots GROUP BY checkout"
        rows = database.run(newest).fetchall()
    for key, tree, _ in rows:
        if not _is_whole(store, tree):
            folder = os.path.join(os.path.dirname(checkout.state_folder), f"{key:x}")
            with (other := store.index_for(folder, folder)).locked():
                other.discard("index")
            if key == checkout.id and os.path.isdir(checkout.root):
                with locked(checkout) as index:
                    take_snapshot(checkout, index)


def _mark_incomplete(repository: Repository) -> None:
    store = repository.store
    with repository.database() as database:
        trees = "SELECT t.checkout, number, tree FROM turns t JOIN snapshots s ON s.id ="
        starts = database.run(f"{trees} snapshot").fetchall()
        awaited = database.run(f"{trees} latest WHERE ended IS NULL").fetchall()
    lost = _lacking(store, starts) | _lacking_blobs(repository, "1")
    # An open turn may yet change any file.
    lost |= {row[:2] for row in awaited if not _is_whole(store, row[2])}
    if lost:
        with repository.database(writes=True) as database:
            statement = "UPDATE turns SET is_complete = 0 WHERE checkout = ? AND number = ?"
            database.run_each(statement, lost)


def _lacking_blobs(repository: Repository, where: str) -> set[tuple[int, int]]:
    with repository.database() as database:
        rows = database.run(f"SELECT checkout, turn, old, new FROM changes WHERE {where}")
        needs = [(key, turn, unpack(text).blob) for key, turn, *both in rows for text in both]
    return _lacking(repository.store, [need for need in needs if need[2]])


def _lacking(store: ObjectStore, needs: Collection[tuple[int, int, str]]) -> set[tuple[int, int]]:
    """Each need is a checkout, a turn and an object."""
    present = store.sizes({need[2] for need in needs}) if needs else {}
    return {need[:2] for need in needs if need[2] not in present}


def _is_whole(store: ObjectStore, tree: str) -> bool:
    walk = ("rev-list", "--objects", "--missing=print", "--quiet", "--stdin")
    return bool(store.sizes([tree])) and not store.git(*walk, stdin=lines([tree]))
