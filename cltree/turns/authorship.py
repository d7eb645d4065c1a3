"""Who changed a file. The tree's marks, the notices to Claude, review and restore all ask here.

Content is compared at each step's start and end, so a change is known to lie between two moments.
Its author follows from the steps that could have run between them.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from cltree.core.state import state_dir
from cltree.turns.model import CLAUDE, OUTSIDE, UNSURE, change_time
from cltree.turns.records import Records
from cltree.turns.steps import FOR_EVER, LOST, REFUSED, RUNNING, Step, find_steps

SHORT_NS = 2 * 10**9
"""A person is taken to save nothing during a call that is shorter."""
_LATE_HOOK_NS, _SURELY_EARLIER_NS = 3 * 10**8, 7 * 10**8
_OTHER_CLOCK_NS = 4 * 10**9
"""How far the times of another disk may be off, counting whole seconds."""


class Sighting(NamedTuple):
    """A file that was found changed."""

    path: str
    """Absolute."""
    since: int
    seen: int
    changed: int
    """By the disk's clock."""


class Verdict(NamedTuple):
    author: str
    """Empty while a step that may own the change still runs."""
    step: int | None = None
    is_elsewhere: bool = False
    """It belongs to another turn of the same conversation."""


def judge(
    change: Sighting, own: Sequence[Step], others: Sequence[Step], *, is_local: bool
) -> Verdict:
    """For the turn whose steps are `own`. The caller has set aside what git did."""
    mine, theirs = ([s for s in steps if _may_own(s, change)] for steps in (own, others))
    if any(step.state == RUNNING for step in mine):
        return Verdict("")
    slack = 0 if is_local else _OTHER_CLOCK_NS
    mine = [s for s in mine if s.is_edit or change.changed >= s.began - _SURELY_EARLIER_NS - slack]
    named, rivals = ([s for s in steps if s.effects.names(change.path)] for steps in (mine, theirs))
    if named:
        step = max(named, key=lambda step: (step.is_edit, "task" not in step.details))
        is_rewritten = change.path in step.details.get("rewritten", ())
        is_sure = step.is_edit or not (rivals or is_rewritten or _is_close(step, change, slack))
        return _verdict(step, is_sure)
    if rivals:
        conversations = {step.conversation for step in own}
        return Verdict(OUTSIDE, None, any(step.conversation in conversations for step in rivals))
    if commands := [step for step in mine if "task" not in step.details]:
        step = min(commands, key=lambda step: step.duration)
        is_shared = any("task" not in step.details for step in theirs)
        is_sure = step.duration < SHORT_NS and not (is_shared or _is_close(step, change, 0))
        return _verdict(step, is_sure)
    for step in mine:
        if not step.effects.is_server and change.since < step.details.get("outlived", FOR_EVER):
            return Verdict(UNSURE, step.lead)
    return Verdict(OUTSIDE)


def has_own_clock(root: str) -> bool:
    """Whether its files' times are exact, and by this machine's clock."""
    try:
        status = os.stat(root)
        return status.st_dev == os.stat(state_dir()).st_dev and bool(status.st_ctime_ns % 10**9)
    except OSError:
        return False


def _may_own(step: Step, change: Sighting) -> bool:
    overlaps = step.announced < change.seen and change.since < step.finished
    can_write = step.effects.may_write_more or step.effects.names(change.path)
    return overlaps and can_write and step.state != REFUSED


def _is_close(step: Step, change: Sighting, slack: int) -> bool:
    """Whether the change may have been made just before the step was let run."""
    return change.changed < step.began - _LATE_HOOK_NS - slack


def _verdict(step: Step, is_sure: bool) -> Verdict:
    is_known = step.state != LOST and not step.details.get("is_late")
    return Verdict(CLAUDE if is_sure and is_known else UNSURE, step.lead)


class Authors:
    """Who left each file as it is now, as some conversations see it. It reads the records once."""

    def __init__(self, records: Records, conversations: Collection[str], since: int = 0) -> None:
        self._root = records.checkout.root
        names = ", ".join("?" * len(conversations))
        rows = records.database.run(
            "SELECT path, author, changed FROM changes JOIN turns"
            " ON turns.checkout = changes.checkout AND number = turn"
            f" WHERE changes.{records.own} AND seen > ? AND old != new"
            f" AND conversation IN ('', {names or 'NULL'}) ORDER BY id",
            *(since, *conversations),
        )
        self._last = {os.fsdecode(path): (author, changed) for path, author, changed in rows}
        where = f"finished = {FOR_EVER} AND conversation IN ({names})"
        self._unfinished = find_steps(records, where, *conversations)

    def of(self, path: str) -> str:
        """By its path from the root, or its whole path. Empty while a running step may own it."""
        whole = os.path.join(self._root, path)
        author, changed = self._last.get(whole.removeprefix(f"{self._root}/"), (OUTSIDE, 0))
        is_file = os.path.lexists(whole) and not path.endswith("/")
        if changed and (changed == change_time(whole) if is_file else changed < 0):
            return str(author)
        for step in self._unfinished:
            if step.effects.names(whole) or (step.state == RUNNING and step.effects.may_write_more):
                return ""
        return OUTSIDE
