"""Takes reads back, as /rewind does, and hands them on, as a fork does."""

from cltree.core.database import Database

_STATE = (
    "path, stamp, digest, aware_digest, read_digest, read_text_digest, read_mtime, read_at,"
    " lines, doubted_since, is_memory"
)
_MAIN = "conversation = ? AND agent = ''"


def keep_earlier(ledger: Database, conversation: str, key: bytes, at: int) -> None:
    """Before the main agent's row for a file is replaced."""
    kept = ledger.run(
        f"INSERT INTO earlier_reads SELECT conversation, ?, {_STATE} FROM reads"
        f" WHERE {_MAIN} AND path = ?",
        *(at, conversation, key),
    )
    if not kept.rowcount:
        ledger.insert("earlier_reads", conversation=conversation, until=at, path=key)


def withdraw_mentions(
    ledger: Database, conversation: str, *, before: int = 1 << 62, key: bytes | None = None
) -> None:
    """Those that the transcript has not borne out."""
    query = f"SELECT path, doubted_since FROM reads WHERE {_MAIN} AND doubted_since < ?"
    query += " AND path = ?" if key else ""
    for path, since in ledger.run(query, conversation, before, *filter(None, [key])).fetchall():
        _take_back(ledger, conversation, path, since)


def rewind(ledger: Database, conversation: str, start: int, end: int) -> None:
    """Drop what was read between two times. A file that was read again since then stays."""
    withdraw_mentions(ledger, conversation)
    query = f"SELECT path FROM reads WHERE {_MAIN} AND read_at BETWEEN ? AND ? AND NOT is_memory"
    for (path,) in ledger.run(query, conversation, start, end).fetchall():
        _take_back(ledger, conversation, path, start)


def inherit(ledger: Database, conversation: str, origin: str) -> None:
    ledger.run("UPDATE conversations SET origin = ? WHERE id = ?", origin, conversation)
    for table, columns in (
        ("reads", f"agent, {_STATE}"),
        ("earlier_reads", f"until, {_STATE}"),
        ("prompts", "parent, id, sent"),
    ):
        statement = f"INSERT OR IGNORE INTO {table} SELECT ?, {columns} FROM {table}"
        ledger.run(f"{statement} WHERE conversation = ?", conversation, origin)


def hand_to_subagent(ledger: Database, conversation: str, agent: str, *, is_fork: bool) -> None:
    """A fork has all that its parent has. Another is given only the memory files."""
    ledger.run(
        f"INSERT OR IGNORE INTO reads SELECT conversation, ?, {_STATE} FROM reads"
        f" WHERE {_MAIN} AND (? OR is_memory)",
        *(agent, conversation, is_fork),
    )


def _take_back(ledger: Database, conversation: str, key: bytes, since: int) -> None:
    later = "FROM earlier_reads WHERE conversation = ? AND path = ? AND until >= ?"
    row = ledger.run(f"SELECT {_STATE} {later} ORDER BY rowid", conversation, key, since).fetchone()
    ledger.run(f"DELETE {later}", conversation, key, since)
    ledger.run(f"DELETE FROM reads WHERE {_MAIN} AND path = ?", conversation, key)
    if row and row[1] is not None:
        ledger.run(f"INSERT INTO reads VALUES (?, ''{', ?' * len(row)})", conversation, *row)
