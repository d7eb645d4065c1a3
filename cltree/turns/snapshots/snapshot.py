"""The project at one moment: a git tree, and notes on what a tree cannot hold.

A note is a `Version` with no blob. There is one for each folder, each file that is not saved, and
each saved file that is unusual. A note is stored once, with the snapshots that it holds for.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cltree.core.git import split_paths
from cltree.turns.model import ABSENT, GENERATED, UNLISTED, Version, folders_of
from cltree.turns.records import Records, pack, unpack
from cltree.turns.snapshots.attributes import usual_mode
from cltree.workspace.object_store import ObjectStore

_NEXT = "(SELECT coalesce(max(seq), 0) + 1 FROM sqlite_sequence WHERE name = 'snapshots')"


class Snapshot(NamedTuple):
    key: int
    tree: str
    umask: int
    owner: str
    notes: Mapping[str, Version]

    def version(self, path: str, git_mode: int = 0, blob: str = "") -> Version:
        """Completes what the tree says. A mode of 0 means that the path is not in it."""
        note = self.notes.get(path)
        if git_mode:
            usual = Version(usual_mode(git_mode, self.umask), owner=self.owner)
            return (note if note and note.mode else usual)._replace(blob=blob)
        if note:
            return note if note.why_unsaved or path.endswith("/") else ABSENT
        for folder in folders_of(path):
            if (reason := self.notes.get(folder, ABSENT).why_unsaved) in (GENERATED, UNLISTED):
                return Version(why_unsaved=reason)
        return ABSENT

    def look_up(self, store: ObjectStore, path: str) -> Version:
        fields = store.git("ls-tree", "-z", self.tree, "--", path).split(None, 3)
        if fields and fields[1] == b"blob":
            return self.version(path, int(fields[0], 8), fields[2].decode())
        return self.version(path)

    def files(self, store: ObjectStore) -> Iterator[tuple[str, int, str]]:
        """Each saved file, with git's mode and its blob."""
        for line in split_paths(store.git("ls-tree", "-r", "-z", self.tree)):
            details, _, path = line.partition("\t")
            yield path, int(details[:6], 8), details[12:]


def load_snapshot(records: Records, key: int) -> Snapshot:
    statement = "SELECT tree, umask, owner FROM snapshots WHERE id = ?"
    row = records.database.run(statement, key).fetchone()
    notes = _notes(records, "since <= ?1 AND coalesce(until > ?1, 1)", key)
    return Snapshot(key, row[0], row[1], row[2], notes)


def newest(records: Records) -> tuple[int, str]:
    """Its key and its tree."""
    statement = f"SELECT id, tree FROM snapshots WHERE {records.own} ORDER BY id DESC"
    return records.database.run(statement).fetchone() or (0, "")


def add_snapshot(records: Records, tree: str, umask: int, owner: str) -> int:
    """If nothing has changed, that is the last one again."""
    key, last_tree = newest(records)
    newer_notes = f"SELECT 1 FROM notes WHERE {records.own} AND (since > ?1 OR until > ?1)"
    if tree == last_tree and not records.database.run(newer_notes, key).fetchone():
        return key
    statement = "INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?)"
    return records.database.run(statement, records.checkout.id, tree, umask, owner).lastrowid or 0


def current_notes(records: Records) -> dict[str, Version]:
    return _notes(records, "until IS NULL")


def replace_notes(records: Records, old: Mapping[str, Version], new: Mapping[str, Version]) -> None:
    """They hold from the next snapshot on."""
    ended = [(os.fsencode(path),) for path, note in old.items() if new.get(path) != note]
    begun = [(os.fsencode(path), pack(note)) for path, note in new.items() if old.get(path) != note]
    ending = f"UPDATE notes SET until = {_NEXT} WHERE {records.own} AND path = ? AND until IS NULL"
    records.database.run_each(ending, ended)
    beginning = f"REPLACE INTO notes VALUES ({records.checkout.id}, ?, {_NEXT}, NULL, ?)"
    records.database.run_each(beginning, begun)


def _notes(records: Records, where: str, *values: object) -> dict[str, Version]:
    statement = f"SELECT path, version FROM notes WHERE {records.own} AND {where}"
    rows = records.database.run(statement, *values)
    return {os.fsdecode(path): unpack(text) for path, text in rows}
