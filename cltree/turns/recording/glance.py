"""A look that costs what has changed, as the running watcher says which few files to read.

It serves only where files were just written. For anything else, such as a deletion, a move, a new
folder or a commit, a scan knows more.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from cltree.core.lock import LockBusyError
from cltree.turns.authorship import has_own_clock
from cltree.turns.checked_out import checked_out
from cltree.turns.model import Change
from cltree.turns.recording.observer import Observer
from cltree.turns.recording.recorder import listening_turns
from cltree.turns.records import Records, TurnRecord, open_records
from cltree.turns.reflogs import marks_of
from cltree.turns.snapshots.index import locked
from cltree.turns.snapshots.scan import is_inventory_current
from cltree.turns.snapshots.snapshot import Snapshot, load_snapshot
from cltree.turns.vcs import Storage
from cltree.workspace.checkout import Checkout
from cltree.workspace.writes import files_written, watcher_socket

_CLOCK_TICK_NS = 10**8


def glance(checkout: Checkout, act: Callable[[Records, Observer], None]) -> bool:
    """False, with nothing done, if it takes a scan. What another machine writes sends no event."""
    root = checkout.root
    if not (os.path.exists(watcher_socket(root)) and has_own_clock(root)):
        return False
    with suppress(LockBusyError), locked(checkout, timeout=0) as index:
        with open_records(checkout) as records:
            turns = listening_turns(records)
        if len(looks := {(turn.latest, turn.details.get("looked")) for turn in turns}) != 1:
            return False
        key, since = looks.pop()
        if not (key and since and (answer := files_written(root, since))):
            return False
        snapshot = _snapshot(root, key, turns[0].started)
        has_moved = any(marks_of(root, t.details["heads"]) != t.details["heads"] for t in turns)
        if has_moved or not is_inventory_current(index, root, snapshot):
            return False
        with open_records(checkout, writes=True) as records:
            observer = Observer(records)
            found = [_changes(records, observer, turn, snapshot, answer[1]) for turn in turns]
            if None in found:
                return False
            for turn, changes in zip(turns, found, strict=True):
                observer.take_in(turn, (), snapshot)
                observer.follow(turn, changes or ())
                records.note(turn.number, looked=answer[0])
            act(records, observer)
            observer.settle()
        return True
    return False


def _changes(
    records: Records, observer: Observer, turn: TurnRecord, snapshot: Snapshot, paths: list[str]
) -> list[Change] | None:
    """To the files that the turn does not follow yet."""
    root, changes = records.checkout.root, []
    for path in paths:
        try:
            status = os.lstat(os.path.join(root, path))
        except OSError:
            return None
        # An older file may have been moved in, and a linked one has other names.
        is_fresh = status.st_mtime_ns > turn.details["looked"] - _CLOCK_TICK_NS
        if not is_fresh or status.st_nlink > 1 or Storage(root).holds(path):
            return None
        if observer.known(turn.number, path) is None:
            old, new = (
                snapshot.look_up(records.checkout.repository.store, path),
                observer.save(path),
            )
            if old.why_unsaved or not stat.S_ISREG(new.mode):
                return None
            changes += [Change(path, old, new)] * (not old.matches(new))
    return None if checked_out(records.checkout, changes, turn.scanned) else changes


@lru_cache(maxsize=2)
def _snapshot(root: str, key: int, started: int) -> Snapshot:
    """The turn's start tells one database's keys from another's."""
    with open_records(Checkout(root)) as records:
        return load_snapshot(records, key)
