"""The numbered turns, their files and their snapshots, in SQLite. Times are in nanoseconds."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.secrets import mask_tokens
from cltree.core.state import is_known_project, project_dir
from cltree.turns.model import Change, Version
from cltree.turns.vcs import without_storage

FORMAT_VERSION = 2
"""Of the records and the object store together."""
_FILE = "turns.sqlite"
_TITLE_CHARACTERS = 200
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
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    is_outside INTEGER NOT NULL,
    PRIMARY KEY (entry, path)
) WITHOUT ROWID;
CREATE TABLE runs (run TEXT PRIMARY KEY, started INTEGER NOT NULL, snapshot INTEGER NOT NULL);
CREATE TABLE snapshots (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    tree TEXT NOT NULL,
    taken INTEGER NOT NULL,
    umask INTEGER NOT NULL,          -- with the owner, what a file with no note has
    owner TEXT NOT NULL
);
CREATE TABLE notes (
    path BLOB NOT NULL,
    since INTEGER NOT NULL,          -- the first snapshot that it holds for
    until INTEGER,                   -- the first that it does not
    version TEXT NOT NULL,
    PRIMARY KEY (path, since)
) WITHOUT ROWID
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
    def __init__(self, root: str, database: sqlite3.Connection) -> None:
        self.root, self._database = root, database

    def run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._database.execute(statement, values)

    def run_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._database.executemany(statement, rows)

    def entries(self, where: str = "1", *values: object) -> list[Entry]:
        rows = self.run(f"SELECT * FROM entries WHERE {where} ORDER BY number", *values)
        return [
            Entry._make((number, prompt.decode(), *middle, bool(complete), key, json.loads(pauses)))
            for number, prompt, *middle, complete, key, pauses in rows
        ]

    def entry(self, number: int) -> Entry:
        if 0 < number < 1 << 63 and (found := self.entries("number = ?", number)):
            return found[0]
        (last,) = self.run("SELECT max(seq) FROM sqlite_sequence WHERE name = 'entries'").fetchone()
        was_pruned = 0 < number <= (last or 0)
        raise CltreeError(f"turn {number} was pruned" if was_pruned else f"no turn {number}")

    def add(self, prompt: str, run: str, conversation: str = "", process: int = 0) -> int:
        title = title_of(prompt).encode(errors="replace")
        cursor = self.run(
            "INSERT INTO entries (prompt, run, conversation, process, started)"
            " VALUES (?, ?, ?, ?, ?)",
            *(title, run, conversation, process, time.time_ns()),
        )
        return cursor.lastrowid or 0

    def update(self, number: int, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.run(f"UPDATE entries SET {assignments} WHERE number = ?", *columns.values(), number)

    def changes(self, number: int) -> list[Change]:
        """With plain folders, and with storage that was lost."""
        rows = self.run("SELECT * FROM changes WHERE entry = ? ORDER BY path", number)
        return [
            Change(os.fsdecode(path), unpack(old), unpack(new), bool(is_outside))
            for _, path, old, new, is_outside in rows
        ]

    def files(self, number: int) -> list[Change]:
        """The changes that are shown."""
        changes = self.changes(number)
        return [each for each in without_storage(self.root, changes) if not each.is_plain_folder]

    def close(self, number: int, changes: Iterable[Change]) -> None:
        self.run("DELETE FROM changes WHERE entry = ?", number)
        rows = ((number, os.fsencode(path), pack(a), pack(b), flag) for path, a, b, flag in changes)
        self.run_each("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", rows)
        self.update(number, ended=time.time_ns())


def title_of(prompt: str) -> str:
    """What is stored of a prompt. It is masked before it is cut, as half a token would pass."""
    line = prompt.strip().partition("\n")[0].rstrip()
    return mask_tokens(line[: 50 * _TITLE_CHARACTERS])[:_TITLE_CHARACTERS]


def pack(version: Version) -> str:
    fields = {name: value for name, value in version._asdict().items() if value}
    return json.dumps(fields, separators=(",", ":"))


@lru_cache(maxsize=256)  # Most folders have the same note.
def unpack(text: str) -> Version:
    return Version(**json.loads(text))


@contextmanager
def open_records(root: str, *, writes: bool = False) -> Iterator[Records]:
    """One transaction. Reading a project that has no records creates nothing."""
    is_stored = writes or is_known_project(root)
    path = os.path.join(project_dir(root), _FILE) if is_stored else ""
    if not (writes or os.path.exists(path)):
        path = ":memory:"
    try:
        with closing(sqlite3.connect(path, timeout=3, isolation_level=None)) as database:
            records = Records(root, database)
            is_current = _version(records) >= FORMAT_VERSION
            records.run("BEGIN IMMEDIATE" if writes or not is_current else "BEGIN")
            if (version := _version(records)) > FORMAT_VERSION:
                raise CltreeError(f"{path} has format {version}, and needs a newer cltree")
            if version < FORMAT_VERSION:
                from cltree.turns.migration import upgrade

                upgrade(records, version, _SCHEMA.split(";"))
                records.run(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield records
            database.commit()
    except sqlite3.Error as error:
        raise CltreeError(f"cannot use the list of turns {path}: {error}") from None


def _version(records: Records) -> int:
    return int(records.run("PRAGMA user_version").fetchone()[0])
