"""For each file that Claude changed: what it is compared with, as the database holds that."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.review.contents import is_same
from cltree.turns.model import Version
from cltree.turns.records import Records, open_records, pack, unpack
from cltree.workspace.checkout import Checkout


class Summary(NamedTuple):
    added: int = 0
    removed: int = 0
    hunks: int = 0
    """Those still to be judged."""
    accepted: int = 0
    flags: tuple[str, ...] = ()


class Baseline(NamedTuple):
    """From `original` to `version` is accepted, and from there to `latest` is pending."""

    path: str
    branch: str
    original: Version
    version: Version
    latest: Version
    is_parked: bool = False
    changed: int = 0
    summary: Summary | None = None

    @property
    def key(self) -> tuple[str, str, bool]:
        return self.path, self.branch, self.is_parked

    @property
    def is_pending(self) -> bool:
        return not is_same(self.version, self.latest)

    @property
    def is_needed(self) -> bool:
        return self.is_pending or not is_same(self.original, self.version)


def load_baselines(records: Records) -> list[Baseline]:
    columns = "path, branch, original, version, latest, is_parked, changed, summary"
    rows = records.database.run(f"SELECT {columns} FROM baselines WHERE {records.own}")
    return [
        Baseline(
            *(os.fsdecode(path), os.fsdecode(branch), unpack(original), unpack(version)),
            *(unpack(latest), bool(is_parked), changed, _summary(summary)),
        )
        for path, branch, original, version, latest, is_parked, changed, summary in rows
    ]


def baseline_of(checkout: Checkout, path: str) -> Version:
    with open_records(checkout) as records:
        query = f"SELECT version FROM baselines WHERE {records.own} AND path = ? AND NOT is_parked"
        row = records.database.run(query, os.fsencode(path)).fetchone()
    if reason := unpack(row[0]).why_unsaved if row else "nothing of it is pending":
        raise CltreeError(reason)
    return unpack(row[0])


def replace_baselines(records: Records, old: Iterable[Baseline], new: Iterable[Baseline]) -> None:
    def key(each: Baseline) -> tuple[object, ...]:
        return records.checkout.id, os.fsencode(each.path), os.fsencode(each.branch), each.is_parked

    where = "checkout = ? AND path = ? AND branch = ? AND is_parked = ?"
    records.database.run_each(f"DELETE FROM baselines WHERE {where}", map(key, old))
    rows = ((*key(e), *map(pack, e[2:5]), e.changed, json.dumps(e.summary)) for e in new)
    records.database.run_each(f"REPLACE INTO baselines VALUES ({'?, ' * 8}?)", rows)


def _summary(text: str) -> Summary | None:
    fields = json.loads(text)
    return Summary._make((*fields[:-1], tuple(fields[-1]))) if fields else None
