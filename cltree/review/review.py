"""One review against one base. The app and the commands share it."""

from __future__ import annotations

import os
from typing import NamedTuple

from cltree.core.task import Task
from cltree.review.bases import PENDING, open_base
from cltree.review.contents import Contents
from cltree.review.files import ChangedFile, Sides
from cltree.review.flags import FLAGS, Provenance
from cltree.review.remarks import ACCEPTANCE, find_remarks
from cltree.review.staging import committed_hunks, staged_hunks
from cltree.turns.records import open_records
from cltree.turns.staging import staged
from cltree.workspace.checkout import Checkout

_MOST_OPENED_FOR_PROGRESS = 40


class HunkFacts(NamedTuple):
    id: str
    turn: int | None
    prompt: str
    flags: tuple[str, ...]
    marks: tuple[str, ...]
    """Any of "accepted", "staged" and "committed"."""


class Review:
    def __init__(self, checkout: Checkout, base: str = PENDING, run: str = "") -> None:
        self.checkout, self.contents = checkout, Contents(checkout)
        self.base = open_base(checkout, self.contents, base, run)
        self._done: set[str] = set()
        self._last_commit = 0
        """The last turn in which Claude made one."""

    def files(self) -> list[ChangedFile]:
        """Flagged files come first, and those with nothing left to judge last."""
        self.contents.forget_unkept()
        index = Task(staged, self.checkout.root)
        files = self.base.files()
        self.staged = index.result()
        with open_records(self.checkout) as records:
            self._last_commit = max((turn.number for turn in records.with_commits()), default=0)
        self._done = {file.path for file in files if not file.summary.hunks}
        if self.base.name != PENDING:
            with open_records(self.checkout) as records:
                latest = [each.path for each in reversed(find_remarks(records, ACCEPTANCE))]
            listed = {file.path for file in files}
            begun = [*filter(listed.__contains__, dict.fromkeys(latest))][
                :_MOST_OPENED_FOR_PROGRESS
            ]
            files = [self.with_progress(file) if file.path in begun else file for file in files]
        return sorted(files, key=_order)

    def look_at_index(self) -> None:
        self.staged = staged(self.checkout.root)

    def with_progress(self, file: ChangedFile) -> ChangedFile:
        accepted = self._accepted(self.base.sides(file))
        summary = file.summary._replace(hunks=accepted.count(False), accepted=accepted.count(True))
        return file._replace(summary=summary)

    def facts(self, sides: Sides, provenance: Provenance | None = None) -> list[HunkFacts]:
        """One for each hunk."""
        provenance = provenance or Provenance(self.checkout, self.contents, [sides.path])
        sources = provenance.of(sides.path, sides.diff, self.base.until)
        is_committed = any(write and write.turn <= self._last_commit for write, _ in sources)
        nothing = [False] * len(sides.hunks)
        marks = {
            "accepted": self._accepted(sides),
            "staged": staged_hunks(self.base, sides, self.staged),
            "committed": committed_hunks(self.base, sides) if is_committed else nothing,
        }
        return [
            HunkFacts(
                key,
                write.turn if write else None,
                write.prompt if write else "",
                flags,
                tuple(name for name, hunks in marks.items() if hunks[index]),
            )
            for index, (key, (write, flags)) in enumerate(zip(sides.ids, sources, strict=False))
        ]

    def _accepted(self, sides: Sides) -> list[bool]:
        if self.base.name == PENDING:
            return [sides.path in self._done] * len(sides.hunks)
        with open_records(self.checkout) as records:
            remarks = find_remarks(records, ACCEPTANCE, "path = ?", os.fsencode(sides.path))
        keys = {key for remark in remarks for key in remark.details["keys"]}
        return [keys.issuperset(sides.keys_of(hunk)) for hunk in sides.hunks]


def _order(file: ChangedFile) -> tuple[object, ...]:
    *folders, name = file.path.casefold().split("/")
    gravest = FLAGS.index(file.summary.flags[0]) if file.summary.flags else len(FLAGS)
    return not file.summary.hunks, gravest, [*((False, e) for e in folders), (True, name)]
