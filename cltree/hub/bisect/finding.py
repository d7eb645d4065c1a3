"""The change that a bisect found, and the words for it."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from cltree.hub.bisect.timeline import Link
from cltree.turns.history import FileChange, History, Turn, TurnStep
from cltree.turns.model import CLAUDE, GIT, OUTSIDE, UNSURE, net_changes, without_secrets
from cltree.turns.patch import make_patch
from cltree.turns.records import open_records
from cltree.turns.steps import shown_steps
from cltree.workspace.checkout import Checkout


class Culprit(NamedTuple):
    turn: Turn | None
    step: TurnStep | None
    author: str
    files: list[FileChange]
    patch: str

    @property
    def name(self) -> str:
        if not self.turn:
            return "an outside change"
        turn = f"turn {self.turn.number}"
        if self.step:
            return f"step {self.step.number} of {turn}"
        if self.turn.is_restore:
            return f"{turn}, a restore"
        kinds = {GIT: "a change by git", OUTSIDE: "an outside change"}
        return f"{kinds.get(self.author, 'a change')} during {turn}"

    def describe(self) -> list[str]:
        lines = [f"prompt: {self.turn.prompt}"] if self.turn else []
        lines += [f"step:   {self.step.tool} {self.step.headline}"] if self.step else []
        if self.author == UNSURE:
            lines.append("Someone else may have made part of it.")
        return lines


class Finding(NamedTuple):
    culprit: Culprit
    runs: int
    log: str
    """The file that holds the command's output just after the change."""
    borrowed: Sequence[str]


def culprit_of(checkout: Checkout, link: Link) -> Culprit:
    turn = History(checkout).turn(link.turn) if link.turn else None
    step = None
    if turn and link.step:
        with open_records(checkout) as records:
            leads = [calls[0].lead for calls in shown_steps(records, turn.number)]
        step = dict(zip(leads, turn.steps, strict=False)).get(link.step)
    changes = [without_secrets(checkout.root, each) for each in net_changes(link.changes)]
    authors = {change.author for change in link.changes}
    author = next(each for each in (UNSURE, CLAUDE, *authors) if each in authors)
    files = [FileChange(c.path, c.kind, c.is_outside, True, c.author) for c in changes]
    patch = make_patch(checkout.repository.store, checkout.root, changes)
    return Culprit(turn, step, author, files, os.fsdecode(patch))
