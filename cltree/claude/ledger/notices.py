"""What the user did that Claude is to hear of once, at its next prompt: an undo, a rejection."""

import json
from collections.abc import Iterable, Sequence

from cltree.claude.ledger.reads import Reads
from cltree.core.database import Database
from cltree.core.wording import printable

LONGEST_NOTICES = 6000
_MOST_NAMED = 1500


def add_notice(ledger: Database, conversation: str, text: str, paths: Sequence[str] = ()) -> None:
    """`paths` are whole. The notice stands for their change, which is then not told again."""
    text = text[:LONGEST_NOTICES].encode(errors="replace").decode()
    ledger.insert("notices", conversation=conversation, text=text, paths=json.dumps(paths))


def take_notices(ledger: Database, conversation: str, reads: Reads) -> str:
    """The oldest first. What does not fit waits for the prompt after."""
    origin = "(SELECT origin FROM conversations WHERE id = ?1)"
    query = f"SELECT rowid, text, paths FROM notices WHERE conversation IN (?1, {origin})"
    texts: list[str] = []
    for key, text, paths in ledger.run(f"{query} ORDER BY rowid", conversation).fetchall():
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
