"""What the files are compared with: what is pending, a turn, the run, or a commit."""

from __future__ import annotations

import os
import re

from cltree.core.errors import CltreeError
from cltree.review.baselines import Summary
from cltree.review.contents import Contents, is_same
from cltree.review.files import ChangedFile, Sides, counts_of, kind_of
from cltree.review.pending import Pending, open_pending
from cltree.review.summaries import Pairs, renames, summaries
from cltree.turns.history import History
from cltree.turns.model import Version
from cltree.turns.records import open_records
from cltree.turns.snapshots.differences import differences
from cltree.turns.snapshots.index import locked
from cltree.turns.snapshots.scan import take_snapshot
from cltree.turns.snapshots.snapshot import load_snapshot
from cltree.workspace.checkout import Checkout

PENDING = "pending"
NAMED = (PENDING, "turn", "run", "head", "branch")


class Base:
    name = title = ""
    until = 0
    """The last turn whose work it shows, if not all."""

    def __init__(self, checkout: Checkout, contents: Contents) -> None:
        self.checkout, self.contents = checkout, contents
        self._pairs: Pairs = {}

    def files(self) -> list[ChangedFile]:
        raise NotImplementedError

    def sides(self, file: ChangedFile) -> Sides:
        old = self._pairs[file.old_path or file.path][0]
        return Sides(file, old, self._new(file.path), self.contents)

    def _new(self, path: str) -> Version:
        now = self.contents.on_disk(path)
        return self._pairs[path][1] if now.why_unsaved else now

    def _rows(self, pairs: Pairs, known: dict[str, Summary]) -> list[ChangedFile]:
        self._pairs = pairs
        moved = renames(self.contents, pairs)
        missing = {path: pair for path, pair in pairs.items() if path not in known}
        missing |= {new: (pairs[old][0], pairs[new][1]) for new, old in moved.items()}
        known |= summaries(self.checkout, self.contents, missing, self.until)
        left = set(moved.values())
        return [
            ChangedFile(p, "renamed" if p in moved else kind_of(*pair), known[p], moved.get(p, ""))
            for p, pair in pairs.items()
            if p not in left
        ]


class PendingBase(Base):
    name = title = PENDING

    def files(self) -> list[ChangedFile]:
        """Those that are accepted, and wait for a commit, have no hunks."""
        with open_pending(self.checkout, self.contents) as pending:
            return self.rows_of(pending)

    def rows_of(self, pending: Pending) -> list[ChangedFile]:
        files, contents = pending.files, self.contents
        due = {path: (e.version, e.latest) for path, e in files.items() if not e.summary}
        for path, summary in summaries(self.checkout, contents, due):
            entry, accepted = files[path], 0
            if not is_same(entry.original, entry.version):
                diff = contents.diff(entry.original, entry.version)
                accepted = len(diff.hunks() if diff else ()) or 1
                summary = summary if entry.is_pending else Summary(*counts_of(diff))
            files[path] = entry._replace(summary=summary._replace(accepted=accepted))
        known = {path: entry.summary for path, entry in files.items() if entry.summary}
        done = [entry for entry in files.values() if not entry.is_pending]
        rows = self._rows({p: e[3:5] for p, e in files.items() if e.is_pending}, known)
        self._pairs = {**self._pairs, **{entry.path: entry[2:4] for entry in done}}
        return rows + [ChangedFile(e.path, kind_of(*e[2:4]), known[e.path]) for e in done]


class TurnBase(Base):
    """Both its sides are stored, so it shows that turn's work whatever came after."""

    def __init__(
        self, checkout: Checkout, contents: Contents, number: int, step: int | None
    ) -> None:
        super().__init__(checkout, contents)
        with open_records(checkout) as records:
            closed = [] if number else records.turns("ended AND conversation != ''")
        if not (number or closed):
            raise CltreeError(f"no closed turn in {checkout.root}")
        self.until, self._step = number or closed[-1].number, step
        self.name = f"turn:{self.until}" + f".{step}" * bool(step)
        self.title = f"step {step} of " * bool(step) + f"turn {self.until}"

    def files(self) -> list[ChangedFile]:
        changes = History(self.checkout).changes(self.until, self._step)
        with open_records(self.checkout) as records:
            is_restore = records.turn(self.until).is_restore
        shown = (each for each in changes if is_restore or not each.is_outside)
        return self._rows({change.path: change[1:3] for change in shown}, {})

    def _new(self, path: str) -> Version:
        return self._pairs[path][1]


class RunBase(Base):
    name, title = "run", "the run"

    def __init__(self, checkout: Checkout, contents: Contents, run: str) -> None:
        super().__init__(checkout, contents)
        self._run = run

    def files(self) -> list[ChangedFile]:
        checkout = self.checkout
        with open_records(checkout) as records:
            query = f"SELECT snapshot, started FROM runs WHERE {records.own} AND ?1 IN (run, '')"
            row = records.database.run(f"{query} ORDER BY started DESC", self._run).fetchone()
            if not row:
                raise CltreeError("there is no snapshot of the start of the run")
            start = load_snapshot(records, row[0])
        if not os.access(checkout.state_folder, os.W_OK):
            raise CltreeError("comparing with the run takes a snapshot, and the state is read-only")
        with locked(checkout) as index:
            changes = differences(checkout, start, take_snapshot(checkout, index), row[1])
        with open_records(checkout) as records:
            shown = [each for each in records.shown(changes) if not is_same(each.old, each.new)]
        return self._rows({change.path: change[1:3] for change in shown}, {})


def open_base(checkout: Checkout, contents: Contents, name: str, run: str = "") -> Base:
    """`turn:3.2` is a step. A branch that has one of these names is `heads/NAME`."""
    from cltree.review.git_base import GitBase

    if name == PENDING:
        return PendingBase(checkout, contents)
    if name == "run":
        return RunBase(checkout, contents, run)
    if turn := re.fullmatch(r"turn(?::(\d{1,18})(?:\.(\d{1,9}))?)?", name):
        return TurnBase(checkout, contents, int(turn[1] or 0), int(turn[2]) if turn[2] else None)
    return GitBase(checkout, contents, name)
