"""Opening and closing turns, and scanning for them. It is slow, so the app runs it in a worker."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cltree.claude.ledger import notifier
from cltree.core.errors import CltreeError
from cltree.core.git import GitError
from cltree.core.worker import is_alive
from cltree.turns.git_changes import with_git_set_apart
from cltree.turns.mend import mend
from cltree.turns.model import Change
from cltree.turns.recording.background import process_space
from cltree.turns.recording.calls import end_unreported
from cltree.turns.recording.observer import Observer
from cltree.turns.records import Records, TurnRecord, open_records
from cltree.turns.reflogs import Marks, Move, marks_of, moves_between, start_of
from cltree.turns.snapshots.differences import differences
from cltree.turns.snapshots.index import locked
from cltree.turns.snapshots.scan import take_snapshot
from cltree.turns.snapshots.snapshot import Snapshot, load_snapshot
from cltree.turns.steps import FOR_EVER, RUNNING, find_steps, shown_steps
from cltree.workspace.checkout import Checkout


@contextmanager
def scanning(
    checkout: Checkout, *, joining: int = 0, is_first: bool = False, is_quick: bool = False
) -> Iterator[tuple[Records, Observer, Snapshot]]:
    """Takes a snapshot for the turns that are listening, and then gives their transaction.

    The `joining` turn listens from here on, and takes in nothing older.
    """
    with locked(checkout) as index:
        began = time.time_ns()
        snapshot = take_snapshot(checkout, index, is_quick=is_quick)
        with open_records(checkout) as records:
            if is_first and records.turn(joining).latest:
                joining = 0  # Another hook has let it join meanwhile.
            listening = [turn for turn in listening_turns(records) if turn.number != joining]
            keys = {
                turn.latest for turn in listening if turn.latest and turn.latest != snapshot.key
            }
            earlier = {key: load_snapshot(records, key) for key in keys}
        found = {
            turn.number: _findings(checkout, turn, earlier.get(turn.latest or 0), snapshot)
            for turn in listening
            if turn.latest
        }
        start = start_of(checkout.root) if joining else {}
        with open_records(checkout, writes=True) as records:
            observer = Observer(records)
            for turn in (turn for turn in listening if turn.latest):
                changes, heads, moves = found[turn.number]
                observer.take_in(turn, changes, snapshot)
                _note_heads(records, turn, heads, moves)
                records.note(turn.number, looked=began)
            if joining:
                is_new = not records.turn(joining).latest
                records.note(joining, **start if is_new else {"heads": start["heads"]})
                records.note(joining, looked=began)
                records.update(joining, latest=snapshot.key, scanned=observer.now)
            yield records, observer, snapshot
            observer.settle()


def record(
    checkout: Checkout,
    *,
    closing: Sequence[int] = (),
    opening: int = 0,
    is_first: bool = False,
    starting_run: str = "",
    is_abandoned: bool = False,
    drops_idle: bool = False,
) -> None:
    """Take one snapshot, as the end of some turns, and the start of another or of a run."""
    try:
        if opening:  # While the files still hold what a damaged object did.
            mend(checkout)
        with scanning(checkout, joining=opening, is_first=is_first) as (
            records,
            observer,
            snapshot,
        ):
            if starting_run:
                records.start_run(starting_run, snapshot.key)
            if opening and (turn := records.turn(opening)).ended is None and not turn.snapshot:
                is_in_time = not find_steps(records, "turn = ?", opening)
                records.update(opening, snapshot=snapshot.key, is_complete=is_in_time)
            _close(records, observer, closing, is_whole=not is_abandoned, is_gone=is_abandoned)
            for number in closing if drops_idle else ():  # Its work was done in another checkout.
                if not (shown_steps(records, number) or records.shown(records.changes(number))):
                    records.drop(number)
        mend(checkout, is_quick=True, closed=closing)
    except (CltreeError, OSError):
        with open_records(checkout, writes=True) as records:
            # A checkout that has been removed has nothing more to show.
            is_whole = not os.path.exists(checkout.root)
            _close(records, Observer(records), closing, is_whole=is_whole, is_gone=is_abandoned)
        if not is_whole:
            raise
    if starting_run and not opening:
        checkout.note_first_commit()


def finish_opening(checkout: Checkout, number: int) -> None:
    """Wait for the snapshot that the prompt began, or take it if that has failed."""
    with locked(checkout), open_records(checkout) as records:
        turn = records.turn(number)
    if not turn.latest:
        record(checkout, opening=number, starting_run=turn.run, is_first=True)


def catch_up(checkout: Checkout) -> None:
    """No hook fires when a closed turn's background task writes."""
    with open_records(checkout) as records:
        is_due = any(turn.ended for turn in listening_turns(records))
    if is_due and os.access(checkout.state_folder, os.W_OK) and os.path.isdir(checkout.root):
        look_now(checkout)


def look_now(checkout: Checkout) -> None:
    with scanning(checkout, is_quick=True):
        pass


def close_turns(root: str, numbers: list[int]) -> None:
    record(Checkout(root), closing=numbers)


def abandoned(records: Records) -> list[int]:
    """Turns whose Claude has gone without a word. From inside a sandbox, that cannot be told."""
    return [
        turn.number
        for turn in listening_turns(records)
        if turn.details.get("processes", process_space()) == process_space()
        and not is_alive(turn.process)
    ]


def _changes(checkout: Checkout, turn: TurnRecord, old: Snapshot, new: Snapshot) -> list[Change]:
    """A tree that is lost costs this turn its changes, and must not stop every later scan."""
    try:
        return differences(checkout, old, new, turn.scanned)
    except GitError:
        checkout.repository.store.doubt()
        with open_records(checkout, writes=True) as records:
            records.update(turn.number, is_complete=False)
        return []


def _findings(
    checkout: Checkout, turn: TurnRecord, before: Snapshot | None, after: Snapshot
) -> tuple[list[Change], Marks, list[Move]]:
    """With the reflogs as they are now, and where the checkout's own HEAD has gone."""
    changes = _changes(checkout, turn, before, after) if before else []
    earlier = turn.details.get("heads", {})
    heads = marks_of(checkout.root, [*earlier, *(change.path for change in changes)])
    moves = moves_between(checkout.root, earlier, heads, turn.scanned)
    own = [move for move in moves.get("", ()) if not move.is_under_way]
    return with_git_set_apart(checkout, changes, moves, turn), heads, own


def _note_heads(records: Records, turn: TurnRecord, heads: Marks, moves: Sequence[Move]) -> None:
    if heads == turn.details.get("heads"):
        return
    steps = find_steps(records, "turn = ? AND state = ?", turn.number, RUNNING)
    is_claudes = any(step.effects.may_write_more for step in steps)
    commits = [
        (move.new, move.subject) for move in moves if move.is_written is not False and is_claudes
    ]
    records.note(
        turn.number,
        heads=heads,
        moves=[*turn.details.get("moves", ()), *(move[:2] for move in moves)],
        commits=[*turn.details.get("commits", ()), *commits],
    )


def listening_turns(records: Records) -> list[TurnRecord]:
    """Those that are open, and those that have work going on in the background."""
    unfinished = f"SELECT turn FROM steps WHERE {records.own} AND finished = {FOR_EVER}"
    return records.turns(f"ended IS NULL OR number IN ({unfinished})")


def _close(
    records: Records, observer: Observer, numbers: Sequence[int], *, is_whole: bool, is_gone: bool
) -> None:
    for turn in map(records.turn, numbers):
        steps = find_steps(records, "turn = ? AND finished = ?", turn.number, FOR_EVER)
        steps = [step for step in steps if is_gone or (step.state == RUNNING and not step.agent)]
        end_unreported(records, observer, steps, is_gone=is_gone)
        if turn.ended is None:
            records.update(turn.number, ended=observer.now, is_complete=turn.is_complete & is_whole)
        notifier.notify(turn.run)
    observer.settle()
