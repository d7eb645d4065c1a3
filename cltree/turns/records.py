"""One checkout's numbered turns and their files, in its repository's database."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from cltree.core.database import Database
from cltree.core.errors import CltreeError
from cltree.core.secrets import mask_tokens
from cltree.turns.model import Change, Version
from cltree.turns.vcs import without_storage
from cltree.workspace.checkout import Checkout

_TITLE_CHARACTERS = 200


class TurnRecord(NamedTuple):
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
    def __init__(self, checkout: Checkout, database: Database) -> None:
        self.checkout, self.database = checkout, database
        self.own = f"checkout = {checkout.id}"
        """The condition that picks this checkout's rows."""

    def turns(self, where: str = "1", *values: object) -> list[TurnRecord]:
        columns = ", ".join(TurnRecord._fields)
        statement = f"SELECT {columns} FROM turns WHERE {self.own} AND ({where}) ORDER BY number"
        return [
            TurnRecord._make((number, text.decode(), *middle, bool(whole), key, json.loads(pauses)))
            for number, text, *middle, whole, key, pauses in self.database.run(statement, *values)
        ]

    def numbers(self) -> list[int]:
        """Newest first."""
        rows = self.database.run(f"SELECT number FROM turns WHERE {self.own} ORDER BY 1 DESC")
        return [number for (number,) in rows]

    def turn(self, number: int) -> TurnRecord:
        if 0 < number < 1 << 63 and (found := self.turns("number = ?", number)):
            return found[0]
        was_pruned = 0 < number <= self._last_number()
        raise CltreeError(f"turn {number} was pruned" if was_pruned else f"no turn {number}")

    def add(self, prompt: str, run: str, conversation: str = "", process: int = 0) -> int:
        number, checkout = self._last_number() + 1, self.checkout.id
        self.database.run("INSERT OR IGNORE INTO checkouts (id) VALUES (?)", checkout)
        self.database.run("UPDATE checkouts SET last_turn = ? WHERE id = ?", number, checkout)
        self.database.run(
            "INSERT INTO turns (checkout, number, prompt, run, conversation, process, started)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            *(checkout, number, _title_of(prompt), run, conversation, process, time.time_ns()),
        )
        return number

    def update(self, number: int, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        statement = f"UPDATE turns SET {assignments} WHERE {self.own} AND number = ?"
        self.database.run(statement, *columns.values(), number)

    def start_of_run(self, run: str) -> int | None:
        """The key of its snapshot."""
        statement = f"SELECT snapshot FROM runs WHERE {self.own} AND run = ?"
        return next((key for (key,) in self.database.run(statement, run)), None)

    def start_run(self, run: str, snapshot: int) -> None:
        statement = "INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?)"
        self.database.run(statement, self.checkout.id, run, time.time_ns(), snapshot)

    def changes(self, number: int) -> list[Change]:
        """With plain folders, and with storage that was lost."""
        statement = f"SELECT path, old, new, author FROM changes WHERE {self.own} AND turn = ?"
        return [
            Change(os.fsdecode(path), unpack(old), unpack(new), author == "outside")
            for path, old, new, author in self.database.run(f"{statement} ORDER BY path", number)
        ]

    def files(self, number: int) -> list[Change]:
        """The changes that are shown."""
        changes = without_storage(self.checkout.root, self.changes(number))
        return [change for change in changes if not change.is_plain_folder]

    def close(self, number: int, changes: Iterable[Change]) -> None:
        self.database.run(f"DELETE FROM changes WHERE {self.own} AND turn = ?", number)
        self.database.run_each(
            f"INSERT INTO changes VALUES ({self.checkout.id}, {number}, ?, ?, ?, ?, NULL)",
            (
                (os.fsencode(path), pack(old), pack(new), "outside" if is_outside else "claude")
                for path, old, new, is_outside in changes
            ),
        )
        self.update(number, ended=time.time_ns())

    def _last_number(self) -> int:
        rows = self.database.run("SELECT last_turn FROM checkouts WHERE id = ?", self.checkout.id)
        return next((number for (number,) in rows), 0)


@contextmanager
def open_records(checkout: Checkout, *, writes: bool = False) -> Iterator[Records]:
    with checkout.database(writes=writes) as database:
        yield Records(checkout, database)


def pack(version: Version) -> str:
    fields = {name: value for name, value in version._asdict().items() if value}
    return json.dumps(fields, separators=(",", ":"))


@lru_cache(maxsize=256)  # Most folders have the same note.
def unpack(text: str) -> Version:
    return Version(**json.loads(text))


def _title_of(prompt: str) -> bytes:
    """What is stored of a prompt. It is masked before it is cut, as half a token would pass."""
    line = prompt.strip().partition("\n")[0].rstrip()[: 50 * _TITLE_CHARACTERS]
    return mask_tokens(line)[:_TITLE_CHARACTERS].encode(errors="replace")
