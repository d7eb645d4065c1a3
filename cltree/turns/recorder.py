"""Opening and closing turns. This scans the project, so the app runs it in a worker."""

from __future__ import annotations

import time
from collections.abc import Sequence

from cltree.claude.ledger import notifier
from cltree.core.errors import CltreeError
from cltree.core.worker import is_alive
from cltree.turns.records import Records, open_records
from cltree.turns.snapshots.index import locked
from cltree.turns.snapshots.scan import take_snapshot
from cltree.turns.snapshots.snapshot import Snapshot, load_snapshot
from cltree.workspace.checkout import Checkout


def record(
    checkout: Checkout,
    *,
    closing: Sequence[int] = (),
    opening: int | None = None,
    in_time_until: float = float("inf"),
    starting_run: str = "",
    is_abandoned: bool = False,
) -> None:
    """Take one snapshot, as the end of some turns, and the start of another or of a run."""
    try:
        with locked(checkout) as index:
            snapshot = take_snapshot(checkout, index)
            is_in_time = time.monotonic() < in_time_until
            with open_records(checkout, writes=True) as records:
                if starting_run:
                    records.start_run(starting_run, snapshot.key)
                if opening and records.turn(opening).ended is None:
                    records.update(opening, snapshot=snapshot.key, is_complete=is_in_time)
            for number in closing:
                _close(checkout, number, snapshot, is_abandoned)
    except (CltreeError, OSError):
        with open_records(checkout, writes=True) as records:
            for turn in map(records.turn, closing):
                if turn.ended is None:
                    records.update(turn.number, ended=time.time_ns(), is_complete=False)
        raise
    if starting_run:
        checkout.note_first_commit()


def close_turns(root: str, numbers: list[int]) -> None:
    record(Checkout(root), closing=numbers)


def abandoned(records: Records) -> list[int]:
    """Open turns whose Claude has gone without a Stop."""
    turns = records.turns("ended IS NULL")
    return [turn.number for turn in turns if not is_alive(turn.process)]


def _close(checkout: Checkout, number: int, after: Snapshot, is_abandoned: bool) -> None:
    from cltree.turns.compare import changes_in

    with open_records(checkout) as records:
        turn = records.turn(number)
        before = turn.snapshot and load_snapshot(records, turn.snapshot)
    if turn.ended is None:
        changes = (
            changes_in(checkout, turn, before, after, is_abandoned=is_abandoned) if before else []
        )
        with open_records(checkout, writes=True) as records:
            records.close(number, changes)
            if is_abandoned:
                records.update(number, is_complete=False)
        notifier.notify(turn.run)
