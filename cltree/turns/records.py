"""One checkout's numbered turns and their files, in its repository's database."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from cltree.core.database import Database
from cltree.core.errors import CltreeError
from cltree.core.secrets import mask_tokens
from cltree.turns.model import NOBODY, UNSURE, Change, Version, change_time, net_changes
from cltree.turns.vcs import without_storage
from cltree.workspace.checkout import Checkout

_TITLE_CHARACTERS = 200
_PASTE = re.compile(r"<pasted_content[^>]*+>.*?(?:</pasted_content[^>]*+>\s*|\Z)", re.DOTALL)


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
    latest: int | None
    """The last snapshot that it has taken in, and next the time of that."""
    scanned: int
    details: dict[str, Any]
    """`prompt_id`, later `prompts`, subagents (`agents`), its first `head` and `branch`, the
    reflogs' marks (`heads`), the `moves` of HEAD, and Claude's `commits` and `closing_words`.
    For a restore, what it `undoes`, whether it `is_redo`, and what it has `staged`."""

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
            TurnRecord._make((number, text.decode(), *middle, json.loads(details)))
            for number, text, *middle, details in self.database.run(statement, *values)
        ]

    def with_commits(self) -> list[TurnRecord]:
        return self.turns("json_array_length(details, '$.commits')")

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
            *(
                checkout,
                number,
                title_of(prompt).encode(),
                run,
                conversation,
                process,
                time.time_ns(),
            ),
        )
        return number

    def update(self, number: int, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        statement = f"UPDATE turns SET {assignments} WHERE {self.own} AND number = ?"
        self.database.run(statement, *columns.values(), number)

    def note(self, number: int, **details: object) -> None:
        self.update(number, details=json.dumps(self.turn(number).details | details))

    def start_of_run(self, run: str) -> int | None:
        """The key of its snapshot."""
        statement = f"SELECT snapshot FROM runs WHERE {self.own} AND run = ?"
        return next((key for (key,) in self.database.run(statement, run)), None)

    def start_run(self, run: str, snapshot: int) -> None:
        statement = "INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?)"
        self.database.run(statement, self.checkout.id, run, time.time_ns(), snapshot)

    def changes(self, number: int) -> list[Change]:
        """In the order that they were made, with plain folders, and with storage that was lost."""
        rows = self.database.run(
            f"SELECT path, old, new, author, step FROM changes WHERE {self.own} AND turn = ?"
            " AND author != ? ORDER BY id",
            *(number, NOBODY),
        )
        return [
            Change(os.fsdecode(path), unpack(old), unpack(new), author or UNSURE, step)
            for path, old, new, author, step in rows
        ]

    def shown(self, changes: Iterable[Change]) -> list[Change]:
        """One for each file."""
        net = without_storage(self.checkout.root, net_changes(changes))
        return [change for change in net if not change.is_plain_folder]

    def add_change(self, number: int, change: Change, **columns: object) -> None:
        self.database.insert(
            "changes",
            checkout=self.checkout.id,
            turn=number,
            path=os.fsencode(change.path),
            old=pack(change.old),
            new=pack(change.new),
            author=change.author,
            step=change.step,
            **columns,
        )

    def note_as_seen(self, number: int) -> None:
        """The disk has just been made to match these changes."""
        statement = f"SELECT id, path FROM changes WHERE {self.own} AND turn = ?"
        rows = [
            (time.time_ns(), change_time(os.path.join(self.checkout.root, os.fsdecode(path))), key)
            for key, path in self.database.run(statement, number).fetchall()
        ]
        self.database.run_each("UPDATE changes SET seen = ?, changed = ? WHERE id = ?", rows)

    def drop(self, number: int) -> None:
        """The last number is given again."""
        for table, column in (("turns", "number"), ("steps", "turn"), ("changes", "turn")):
            self.database.run(f"DELETE FROM {table} WHERE {self.own} AND {column} = ?", number)
        statement = "UPDATE checkouts SET last_turn = ?1 - 1 WHERE id = ?2 AND last_turn = ?1"
        self.database.run(statement, number, self.checkout.id)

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


def title_of(prompt: str) -> str:
    """What is stored of a prompt: the first line that was typed, or else pasted."""
    typed = _PASTE.sub(" ", prompt).strip() or re.sub(r"</?pasted_content[^>]*>", "", prompt)
    return masked_start(typed.strip().partition("\n")[0].rstrip(), _TITLE_CHARACTERS)


def masked_start(text: str, characters: int) -> str:
    """It is masked before it is cut, as half a token would pass."""
    return mask_tokens(text[: characters + 10_000])[:characters].encode(errors="replace").decode()
