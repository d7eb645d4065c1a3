"""What the user did that Claude is to hear of once, at its next prompt: an undo, a rejection."""

import json
from collections.abc import Iterable, Sequence

from cltree.claude.ledger.reads import Reads
from cltree.core.database import Database
from cltree.core.wording import printable

LONGEST_NOTICES = 6000
_MOST_NAMED = 1500


def add_notice(
    ledger: Database, conversation: str, restore: tuple[int, int], text: str, paths: Sequence[str]
) -> None:
    """`restore` is its checkout and number. It stands for the change of these whole `paths`."""
    text = text[:LONGEST_NOTICES].encode(errors="replace").decode()
    row = conversation, *restore, text, json.dumps(paths)
    ledger.run("INSERT INTO notices VALUES (?, ?, ?, ?, ?)", *row)


def withdraw_notices(ledger: Database, restore: tuple[int, int]) -> bool:
    """Whether any was still untold."""
    statement = "DELETE FROM notices WHERE checkout = ? AND turn = ?"
    return bool(ledger.run(statement, *restore).rowcount)


def take_notices(ledger: Database, conversation: str, checkout: int, reads: Reads) -> str:
    """The oldest first. What does not fit waits for the prompt after."""
    origin = "(SELECT origin FROM conversations WHERE id = ?1)"
    where = f"conversation IN (?1, {origin}) OR (conversation = '' AND checkout = ?2)"
    query = f"SELECT rowid, text, paths FROM notices WHERE {where}"
    texts: list[str] = []
    for key, text, paths in ledger.run(
        f"{query} ORDER BY rowid", conversation, checkout
    ).fetchall():
        if sum(map(len, texts)) + len(text) > LONGEST_NOTICES:
            break
        texts.append(text)
        ledger.run("DELETE FROM notices WHERE rowid = ?", key)
        for path in json.loads(paths):
            reads.note_told(path)
    return "\n\n".join(texts)


def fitting(paths: Iterable[str]) -> list[str]:
    """As many of the paths as a notice has room for."""
    named, room = [], _MOST_NAMED
    for path in paths:
        if (room := room - len(printable(path)) - 3) < 0:
            break
        named.append(path)
    return named
