"""Packs what the records name, and removes the rest. The store is locked only for the removal."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from cltree.core.git import GitError
from cltree.turns.records import unpack
from cltree.workspace.object_files import (
    YOUNG_SECONDS,
    checked,
    note_checked,
    object_files,
    stamp,
)
from cltree.workspace.object_store import ObjectStore, lines
from cltree.workspace.repository import Repository

_PACKED = "packed"
"""Its time is that of the last repack's start."""
_WALK = ("rev-list", "--objects", "--missing=allow-any", "--stdin")


def usage(store: ObjectStore) -> tuple[int, int, int]:
    """Loose bytes that the last repack did not see, packed bytes, and the number of packs."""
    since = 0
    with suppress(FileNotFoundError):
        since = os.stat(store.path(_PACKED)).st_mtime_ns
    loose, packed, packs = 0, 0, 0
    for name, status in object_files(store).items():
        if name.startswith("pack/"):
            packed, packs = packed + status.st_size, packs + name.endswith(".pack")
        elif status.st_mtime_ns > since:
            loose += status.st_blocks * 512
    return loose, packed, packs


def repack(repository: Repository) -> None:
    """Only one may run at a time."""
    store, started = repository.store, time.time_ns()
    old = object_files(store).keys()
    roots: set[str] = set()
    packed: set[str] = set()
    new: dict[str, str] = {}
    while True:
        seen, wanted = _last_snapshot(repository), _named(repository)
        with store.locked(is_shared=True):
            new |= _pack(store, wanted - roots, packed)
        roots |= wanted
        with store.locked():
            # A snapshot taken meanwhile may rest on an object that only an old file has.
            if _last_snapshot(repository) == seen:
                _remove(store, old - new.keys(), packed, new)
                break
    with open(store.path(_PACKED), "w") as file:
        os.utime(file.name, ns=(started, started))


def _last_snapshot(repository: Repository) -> object:
    with repository.database() as database:
        return database.run("SELECT max(id) FROM snapshots").fetchone()


def _named(repository: Repository) -> set[str]:
    with repository.database() as database:
        trees = database.run("SELECT DISTINCT tree FROM snapshots").fetchall()
        versions = database.run(
            "SELECT old FROM changes UNION SELECT new FROM changes"
            " UNION SELECT original FROM baselines UNION SELECT latest FROM baselines"
            " UNION SELECT version FROM baselines UNION SELECT version FROM remarks"
        ).fetchall()
    return {tree for (tree,) in trees} | {unpack(text).blob for (text,) in versions} - {""}


def _pack(store: ObjectStore, roots: set[str], packed: set[str]) -> dict[str, str]:
    """Adds to `packed`. Returns the stamps of the files that it wrote."""
    try:
        found = store.git(*_WALK, stdin=lines(_trees_first(store, roots))).splitlines(keepends=True)
        if not (found := [line for line in found if line[:40].decode() not in packed]):
            return {}
        arguments = ("pack-objects", "-q", "--delta-base-offset", store.path("objects/pack/pack"))
        name = store.git(*arguments, stdin=b"".join(found)).decode().strip()
    except GitError:
        store.doubt()
        raise
    packed.update(line[:40].decode() for line in found)
    files = (f"pack/pack-{name}.{ending}" for ending in ("pack", "idx"))
    return {file: stamp(os.stat(store.path(f"objects/{file}"))) for file in files}


def _trees_first(store: ObjectStore, names: Iterable[str]) -> list[str]:
    """Those that are there. A tree's paths tell git which blobs are versions of one file."""
    rows = store.git("cat-file", "--batch-check=%(objecttype) %(objectname)", stdin=lines(names))
    present = (row for row in rows.decode().splitlines() if not row.endswith(" missing"))
    return [row[-40:] for row in sorted(present, reverse=True)]


def _remove(store: ObjectStore, names: set[str], packed: set[str], new: dict[str, str]) -> None:
    stamps, oldest = checked(store), time.time() - YOUNG_SECONDS
    if stamps is not None:  # First, or after a kill they would seem lost.
        note_checked(store, {name: stamps[name] for name in stamps.keys() - names} | new)
    for name in sorted(names):  # An index goes before its pack.
        path = store.path(f"objects/{name}")
        with suppress(FileNotFoundError):
            is_spare = name.startswith("pack/") or name.replace("/", "") in packed
            if is_spare or os.stat(path).st_mtime < oldest:
                os.unlink(path)
            if name.endswith(".pack"):
                os.unlink(path.removesuffix("pack") + "rev")  # Newer gits write one.
