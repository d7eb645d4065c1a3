"""The numbered turns, their files and their snapshots, in SQLite. Times are in nanoseconds."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from cltree.errors import CltreeError
from cltree.state import is_known_project, project_dir
from cltree.turns.model import Change, Version

FORMAT_VERSION = 1
"""Of the records and the object store together."""
_FILE = "turns.sqlite"
_SCHEMA = """
CREATE TABLE entries (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    prompt BLOB NOT NULL,
    run TEXT NOT NULL,
    conversation TEXT NOT NULL,      -- empty for a restore
    process INTEGER NOT NULL,        -- Claude's
    started INTEGER NOT NULL,
    ended INTEGER,
    is_complete INTEGER NOT NULL DEFAULT 0,
    snapshot INTEGER,                -- of its start
    pauses TEXT NOT NULL DEFAULT '[]'
);
CREATE TABLE changes (
    entry INTEGER NOT NULL,
    path BLOB NOT NULL,
    old_mode INTEGER, old_blob TEXT, old_why_unsaved TEXT,
    new_mode INTEGER, new_blob TEXT, new_why_unsaved TEXT,
    is_outside INTEGER NOT NULL,
    PRIMARY KEY (entry, path)
) WITHOUT ROWID;
CREATE TABLE runs (run TEXT PRIMARY KEY, started INTEGER NOT NULL, snapshot INTEGER NOT NULL);
CREATE TABLE snapshots (id INTEGER PRIMARY KEY, tree TEXT NOT NULL, notes INTEGER NOT NULL);
CREATE TABLE notes (id INTEGER PRIMARY KEY, json TEXT NOT NULL)
"""


class Entry(NamedTuple):
    """A turn or a restore."""

    number: int
    prompt: str
    run: str
    conversation: str
    process: int
    started: int
    ended: int | None
    is_complete: bool
    snapshot: int | None
    pauses: list[list[int]]
    """From each Stop to the report of a background task that took the turn up again."""

    @property
    def is_restore(self) -> bool:
        return not self.conversation


class Records:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._database.execute(statement, values)

    def entries(self, where: str = "1", *values: object) -> list[Entry]:
        rows = self.run(f"SELECT * FROM entries WHERE {where} ORDER BY number", *values)
        return [
            Entry._make((number, prompt.decode(), *middle, bool(complete), key, json.loads(pauses)))
            for number, prompt, *middle, complete, key, pauses in rows
        ]

    def entry(self, number: int) -> Entry:
        if 0 < number < 1 << 63 and (found := self.entries("number = ?", number)):
            return found[0]
        (last,) = self.run("SELECT max(seq) FROM sqlite_sequence").fetchone()
        was_pruned = 0 < number <= (last or 0)
        raise CltreeError(f"turn {number} was pruned" if was_pruned else f"no turn {number}")

    def add(self, prompt: str, run: str, conversation: str = "", process: int = 0) -> int:
        cursor = self.run(
            "INSERT INTO entries (prompt, run, conversation, process, started)"
            " VALUES (?, ?, ?, ?, ?)",
            *(prompt.encode(errors="replace"), run, conversation, process, time.time_ns()),
        )
        return cursor.lastrowid or 0

    def update(self, number: int, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.run(f"UPDATE entries SET {assignments} WHERE number = ?", *columns.values(), number)

    def changes(self, number: int) -> list[Change]:
        rows = self.run("SELECT * FROM changes WHERE entry = ? ORDER BY path", number)
        return [
            Change(os.fsdecode(row[1]), Version(*row[2:5]), Version(*row[5:8]), bool(row[8]))
            for row in rows
        ]

    def close(self, number: int, changes: Iterable[Change]) -> None:
        self.run("DELETE FROM changes WHERE entry = ?", number)
        self._database.executemany(
            "INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            ((number, os.fsencode(path), *old, *new, flag) for path, old, new, flag in changes),
        )
        self.update(number, ended=time.time_ns())

    def add_snapshot(self, tree: str, notes: str) -> int:
        # Notes seldom change, and can be long.
        row = self.run("SELECT id FROM notes WHERE json = ? ORDER BY id DESC", notes).fetchone()
        key = row[0] if row else self.run("INSERT INTO notes VALUES (NULL, ?)", notes).lastrowid
        return self.run("INSERT INTO snapshots VALUES (NULL, ?, ?)", tree, key).lastrowid or 0

    def snapshot(self, key: int) -> tuple[str, str]:
        """Its tree and its notes."""
        statement = "SELECT tree, json FROM snapshots s, notes n WHERE s.id = ? AND n.id = s.notes"
        tree, notes = self.run(statement, key).fetchone()
        return tree, notes


@contextmanager
def open_records(root: str, *, writes: bool = False) -> Iterator[Records]:
    """One transaction. Reading a project that has no records creates nothing."""
    is_stored = writes or is_known_project(root)
    path = os.path.join(project_dir(root), _FILE) if is_stored else ""
    if not (writes or os.path.exists(path)):
        path = ":memory:"
    try:
        with closing(sqlite3.connect(path, timeout=3, isolation_level=None)) as database:
            records = Records(database)
            records.run("BEGIN IMMEDIATE" if writes or not _version(records) else "BEGIN")
            if (version := _version(records)) > FORMAT_VERSION:
                raise CltreeError(f"{path} has format {version}, and needs a newer cltree")
            if not version:
                for statement in (*_SCHEMA.split(";"), f"PRAGMA user_version = {FORMAT_VERSION}"):
                    records.run(statement)
            yield records
            database.commit()
    except sqlite3.Error as error:
        raise CltreeError(f"cannot use the list of turns {path}: {error}") from None


def _version(records: Records) -> int:
    return int(records.run("PRAGMA user_version").fetchone()[0])
