"""What a conversation is called where only its checkout is known."""

from __future__ import annotations

import os

from cltree.core.database import Database


def name_at(ledger: Database, checkout: int, root: str) -> str:
    """That of the conversation last seen there, or else the folder's."""
    query = "SELECT name FROM conversations WHERE checkout = ? ORDER BY seen DESC"
    (name,) = ledger.run(query, checkout).fetchone() or ("",)
    return str(name) or os.path.basename(root)
