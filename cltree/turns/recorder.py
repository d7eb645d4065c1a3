"""Opening and closing turns. This scans the project, so the app runs it as a program."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Sequence

from cltree.claude.ledger import notifier
from cltree.core.errors import CltreeError
from cltree.turns.background import end_with, is_alive
from cltree.turns.records import Records, open_records
from cltree.turns.scan import take_snapshot
from cltree.turns.snapshot import Snapshot, load_snapshot
from cltree.turns.store import Store


def record(
    root: str,
    *,
    closing: Sequence[int] = (),
    opening: int | None = None,
    in_time_until: float = float("inf"),
    starting_run: str = "",
    is_abandoned: bool = False,
) -> None:
    """Take one snapshot, as the end of some turns, and the start of another or of a run."""
    store = Store(root)
    try:
        with store.locked():
            snapshot = take_snapshot(store)
            is_in_time = time.monotonic() < in_time_until
            with open_records(root, writes=True) as records:
                if starting_run:
                    statement = "INSERT OR IGNORE INTO runs VALUES (?, ?, ?)"
                    records.run(statement, starting_run, time.time_ns(), snapshot.key)
                if opening and records.entry(opening).ended is None:
                    records.update(opening, snapshot=snapshot.key, is_complete=is_in_time)
            for number in closing:
                _close(store, number, snapshot, is_abandoned)
    except (CltreeError, OSError):
        with open_records(root, writes=True) as records:
            for entry in map(records.entry, closing):
                if entry.ended is None:
                    records.update(entry.number, ended=time.time_ns(), is_complete=False)
        raise


def abandoned(records: Records) -> list[int]:
    """Open turns whose Claude has gone without a Stop."""
    entries = records.entries("ended IS NULL")
    return [entry.number for entry in entries if not is_alive(entry.process)]


def _close(store: Store, number: int, after: Snapshot, is_abandoned: bool) -> None:
    from cltree.turns.compare import changes_in

    with open_records(store.root) as records:
        entry = records.entry(number)
        before = entry.snapshot and load_snapshot(records, entry.snapshot)
    if entry.ended is None:
        changes = (
            changes_in(store, entry, before, after, is_abandoned=is_abandoned) if before else []
        )
        with open_records(store.root, writes=True) as records:
            records.close(number, changes)
            if is_abandoned:
                records.update(number, is_complete=False)
        notifier.ring(store.root, entry.run)


if __name__ == "__main__":
    end_with(os.getppid())
    try:
        record(sys.argv[1], closing=[int(number) for number in sys.argv[2:]])
    except (CltreeError, OSError) as failure:
        sys.exit(str(failure))
