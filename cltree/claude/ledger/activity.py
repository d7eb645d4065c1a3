"""Which conversations the ledger knows, and where each was last seen."""

import time

from cltree.core.database import Database

KEPT_DAYS = 30


def note_activity(ledger: Database, conversation: str, **columns: object) -> None:
    now = time.time_ns()
    ledger.run("INSERT OR IGNORE INTO conversations (id, seen) VALUES (?, ?)", conversation, now)
    assignments = "".join(f", {name} = ?" for name in columns)
    statement = f"UPDATE conversations SET seen = ?{assignments} WHERE id = ?"
    ledger.run(statement, now, *columns.values(), conversation)


def prune(ledger: Database) -> None:
    """Goes by the last event, as a conversation that was killed never says that it ended."""
    oldest = time.time_ns() - KEPT_DAYS * 86_400 * 10**9
    old = "SELECT id FROM conversations WHERE seen < ?"
    reads = "reads", "earlier_reads", "compacted_reads"
    for table in (*reads, "prompts", "shell_calls", "notices", "told_collisions"):
        ledger.run(f"DELETE FROM {table} WHERE conversation IN ({old})", oldest)
    ledger.run("DELETE FROM conversations WHERE seen < ?", oldest)
