"""Looks at the files, and adds what has changed to the turns that are listening.

A scan sees everything that is not ignored. A look at files by name sees those too that are, and
those outside the checkout, and runs no git. A turn goes on following the files that it has named.
"""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from cltree.core.errors import CltreeError
from cltree.turns.authorship import Sighting, follows_from_hooks, has_own_clock, judge
from cltree.turns.disk import Disk
from cltree.turns.model import (
    ABSENT,
    CLAUDE,
    GENERATED,
    GIT,
    NOBODY,
    OUTSIDE,
    UNSURE,
    Change,
    Version,
    change_time,
    without_layout,
)
from cltree.turns.records import Records, TurnRecord, unpack
from cltree.turns.steps import FOR_EVER, Step, find_steps
from cltree.turns.vcs import Storage

if TYPE_CHECKING:
    from cltree.turns.snapshots.snapshot import Snapshot

_SETTLED_NS = 3 * 10**9
_MOST_READ_AGAIN = 200
# The ledger has yet to hear of the step, so it still says what Claude went by.
_SETTLE = """UPDATE changes SET author = ?, step = ?, knew = coalesce((
    SELECT read_digest || ' ' || coalesce(lines, 'all') FROM reads
    WHERE conversation = ? AND agent = ? AND path = ?), '') WHERE id = ?"""


class Observer:
    def __init__(self, records: Records) -> None:
        self._records, self._checkout = records, records.checkout
        self._disk = Disk(records.checkout.root)
        self.now = time.time_ns()

    def take_in(self, turn: TurnRecord, changes: Iterable[Change], snapshot: Snapshot) -> None:
        """`changes` lead from the turn's latest snapshot to this one."""
        followed = self._followed(turn.number)
        scanned = {}
        for change in changes:
            scanned[path := change.path] = change
            if path not in followed:
                self._add(turn.number, change, turn.scanned)
            elif change.author == GIT and followed[path][0].content == change.old.content:
                self._add(turn.number, change, turn.scanned, is_followed=True)
                followed[path] = change.new, turn.scanned, 0
        for path, (known, seen, changed) in followed.items():
            is_settled = 0 < changed < seen - _SETTLED_NS and changed == self._change_time(path)
            if known == ABSENT and snapshot.version(path).why_unsaved == GENERATED:
                continue  # A log, say, that a redirection made.
            if not is_settled:
                self._compare(turn.number, path, known, max(seen, turn.scanned), scanned.get(path))
        self._records.update(turn.number, latest=snapshot.key, scanned=self.now)

    def follow(self, turn: TurnRecord, changes: Iterable[Change]) -> None:
        """The latest snapshot lacks these, so the turn keeps track of their files itself."""
        for change in changes:
            self._add(turn.number, change, turn.scanned, is_followed=True)

    def look_at(self, turn: TurnRecord, paths: Collection[str]) -> None:
        """Paths are from the root, or absolute outside it."""
        followed, storage = self._followed(turn.number), Storage(self._checkout.root)
        for path in paths:
            if path in followed:
                known, seen, _ = followed[path]
                self._compare(turn.number, path, known, max(seen, turn.scanned), None)
            elif not storage.holds(path) and not (now := self.save(path)).why_unsaved:
                self._add(turn.number, Change(path, now, now, NOBODY), self.now, is_followed=True)

    def look_again(self, step: Step, named: Collection[str]) -> None:
        """At the files that a step has named or changed. What has happened to them is its work."""
        statement = "SELECT path, new, author, step FROM changes WHERE turn = ? AND seen >= ?"
        rows = self._records.database.run(
            f"{statement} AND {self._records.own} ORDER BY id", step.turn, step.announced
        )
        last = {os.fsdecode(path): rest for path, *rest in rows}
        for path, (new, author, owner) in islice(last.items(), _MOST_READ_AGAIN):
            if (owner == step.lead or path in named) and not path.endswith("/"):
                known, now = unpack(new), self.save(path)
                if known.blob and now.content != known.content:
                    author = CLAUDE if path in named else author
                    changed, is_local = abs(self._change_time(path)), has_own_clock(self._disk.root)
                    if not follows_from_hooks(step, changed, self.now, is_local=is_local):
                        author = UNSURE
                    change = Change(
                        path, known, now._replace(arrived=known.arrived), author, step.lead
                    )
                    self._add(step.turn, change, step.finished, is_followed=True)

    def known(self, turn: int, path: str) -> Version | None:
        found = self._followed(turn).get(path)
        return found[0] if found else None

    def interpose(self, turn: int, change: Change) -> None:
        """Adds a version that a tool says it replaced, though no look saw it."""
        before = self.now - 1  # What follows it is then still within the step.
        self._records.add_change(turn, change, since=before, seen=before, is_followed=True)

    def save(self, path: str) -> Version:
        version, data = self._disk.read(path)
        if version.blob:
            self._checkout.repository.store.save(data)
        return version

    def settle(self) -> None:
        """Give an author to each change that no running step may own."""
        records = self._records
        columns = "id, turn, path, since, seen, changed, old, new"
        pending = records.database.run(
            f"SELECT {columns} FROM changes WHERE {records.own} AND author = ''"
        ).fetchall()
        if not pending:
            return
        steps = find_steps(records, "finished > ?", min(row[3] for row in pending))
        restored = self._restored(min(row[3] for row in pending))
        root, agents = self._checkout.root, {step.id: step.agent for step in steps}
        is_local = has_own_clock(root)
        for number in {row[1] for row in pending}:
            record = records.turn(number)
            ended, who = record.ended or FOR_EVER, record.conversation
            own, others = ([s for s in steps if (s.turn == number) == side] for side in (1, 0))
            for key, turn, path, since, seen, changed, old, new in pending:
                if turn != number:
                    continue
                before, after = unpack(old), unpack(new)
                content = before == ABSENT, partial(self._is_only_layout, before, after)
                whole = os.path.join(root, os.fsdecode(path))
                change = Sighting(whole, since, seen, changed, *content)
                author, step, is_elsewhere = judge(change, own, others, who, is_local=is_local)
                if since < restored.get((path, before.blob, after.blob), 0):
                    author, step = OUTSIDE, None
                if is_elsewhere or (seen > ended and author not in ("", CLAUDE, UNSURE)):
                    author = NOBODY
                reader = who, agents.get(step or 0, ""), os.fsencode(change.path)
                records.database.run(_SETTLE, author, step, *reader, key)
            unwanted = f"{records.own} AND turn = ? AND author = ? AND NOT is_followed"
            records.database.run(f"DELETE FROM changes WHERE {unwanted}", number, NOBODY)

    def _is_only_layout(self, old: Version, new: Version) -> bool:
        if not (old.blob and new.blob):
            return False
        with suppress(CltreeError):
            before, after = self._checkout.repository.store.read([old.blob, new.blob])
            return without_layout(before) == without_layout(after)
        return False

    def _restored(self, since: int) -> dict[tuple[bytes, str, str], int]:
        """When a restore took each path from one blob to another. No step made that change."""
        turns = f"SELECT number FROM turns WHERE {self._records.own} AND conversation = ''"
        rows = self._records.database.run(
            f"SELECT path, old, new, seen FROM changes WHERE {self._records.own}"
            f" AND turn IN ({turns} AND ended > ?) AND seen ORDER BY id",
            since,
        )
        return {(path, unpack(old).blob, unpack(new).blob): seen for path, old, new, seen in rows}

    def _followed(self, turn: int) -> dict[str, tuple[Version, int, int]]:
        """Each file's last known version, when that was seen, and its change time then."""
        statement = "SELECT path, new, seen, changed FROM changes WHERE is_followed AND turn = ?"
        rows = self._records.database.run(f"{statement} AND {self._records.own} ORDER BY id", turn)
        return {
            os.fsdecode(path): (unpack(new), seen, changed) for path, new, seen, changed in rows
        }

    def _compare(
        self, turn: int, path: str, known: Version, since: int, scanned: Change | None
    ) -> None:
        now = self.save(path)
        if scanned and scanned.new.content == now.content:
            now = scanned.new  # It also knows whether the file was moved in.
        elif now != ABSENT:
            now = now._replace(arrived=known.arrived)
        if not known.matches(now):
            is_same = scanned and scanned.new.content == now.content
            author = scanned.author if scanned and is_same else ""
            self._add(turn, Change(path, known, now, author), since, True)

    def _add(self, turn: int, change: Change, since: int, is_followed: bool = False) -> None:
        self._records.add_change(
            turn,
            change,
            since=since,
            seen=self.now,
            changed=self._change_time(change.path),
            is_followed=is_followed,
        )

    def _change_time(self, path: str) -> int:
        return change_time(os.path.join(self._checkout.root, path))
