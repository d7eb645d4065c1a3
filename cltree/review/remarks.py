"""What the user has said of a file: comments, acceptances and rejections."""

from __future__ import annotations

import json
import os
from typing import Any, NamedTuple

from cltree.turns.model import ABSENT, Version
from cltree.turns.records import Records, pack, unpack

COMMENT, ACCEPTANCE, REJECTION = "comment", "acceptance", "rejection"
ALARM = "alarm"


class Remark(NamedTuple):
    kind: str
    path: str
    details: dict[str, Any]
    text: str = ""
    version: Version = ABSENT
    closed: int | None = None
    """Pruning goes by this time, so what is never open has the time that it was made."""
    id: int = 0


def find_remarks(records: Records, kind: str, where: str = "1", *values: object) -> list[Remark]:
    query = f"SELECT path, details, text, version, closed, id FROM remarks WHERE {records.own}"
    rows = records.database.run(f"{query} AND kind = ? AND {where} ORDER BY id", kind, *values)
    return [
        Remark(kind, os.fsdecode(path), json.loads(details), text, unpack(version), closed, key)
        for path, details, text, version, closed, key in rows
    ]


def add_remark(records: Records, remark: Remark) -> int:
    return records.database.insert(
        "remarks",
        checkout=records.checkout.id,
        kind=remark.kind,
        path=os.fsencode(remark.path),
        version=pack(remark.version),
        details=json.dumps(remark.details),
        text=remark.text.encode(errors="replace").decode(),
        closed=remark.closed,
    )


def drop_remark(records: Records, key: int) -> None:
    records.database.run("DELETE FROM remarks WHERE id = ?", key)
