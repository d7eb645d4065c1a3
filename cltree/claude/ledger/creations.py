"""Files that a conversation made without naming them, as a script does. Only its turns know."""

import json
import os

from cltree.claude.ledger.fingerprints import fingerprint
from cltree.core.database import Database
from cltree.workspace.checkout import Checkout


def is_own_creation(ledger: Database, checkout: Checkout, conversation: str, key: bytes) -> bool:
    """Whether it made the file in its latest turn, just as it is now, and not by moving one."""
    query = "SELECT max(number) FROM turns WHERE checkout = ? AND conversation = ?"
    turn = checkout.id, ledger.run(query, checkout.id, conversation).fetchone()[0]
    changes = "FROM changes WHERE checkout = ? AND turn = ?"
    name = key.removeprefix(os.fsencode(os.path.join(checkout.root, "")))
    query = f"SELECT old, new, author {changes} AND path = ? ORDER BY rowid"
    rows = ledger.run(query, *turn, name).fetchall()
    if not rows or rows[0][0] != "{}" or any(author != "claude" for _, _, author in rows):
        return False
    from cltree.workspace.object_store import blob_name

    data, (first, last) = fingerprint(key).data, (json.loads(rows[at][1]) for at in (0, -1))
    if data is None or last.get("blob") != blob_name(data):
        return False
    query = f"SELECT 1 {changes} AND path != ? AND instr(old, ?)"
    return not ledger.run(query, *turn, name, first.get("blob", "")).fetchone()
