"""Who changed a file. The tree's marks, the notices to Claude, review and restore all ask here.

Content is compared at each step's start and end, so a change is known to lie between two moments.
Its author follows from the steps that could have run between them.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from cltree.claude.shell.model import ALL_ALONG, BETWEEN, FIRST, LAST, THROUGHOUT
from cltree.core.errors import CltreeError
from cltree.core.state import state_dir
from cltree.turns.model import (
    CLAUDE,
    CLOCK_TICK_NS,
    NOBODY,
    OUTSIDE,
    UNSURE,
    change_time,
    folders_of,
)
from cltree.turns.records import Records, open_records
from cltree.turns.steps import ENDED, FOR_EVER, LOST, REFUSED, RUNNING, Step, find_steps
from cltree.workspace.checkout import Checkout

SHORT_NS = 2 * 10**9
"""A person is taken to save nothing during a call that is shorter."""
_LATE_HOOK_NS, _SURELY_EARLIER_NS = 3 * 10**8, 7 * 10**8
"""File times come from a coarser clock, which runs up to this much behind."""
_OTHER_CLOCK_NS = 4 * 10**9
"""How far the times of another disk may be off, counting whole seconds."""


class Sighting(NamedTuple):
    """A file that was found changed."""

    path: str
    """Absolute."""
    since: int
    seen: int
    changed: int
    """By the disk's clock. It is negative for a folder, and for what is gone."""
    is_new: bool = False
    is_only_layout: Callable[[], bool] = bool


class Verdict(NamedTuple):
    author: str
    """Empty while a step that may own the change still runs."""
    step: int | None = None
    is_elsewhere: bool = False
    """It belongs to another turn of the same conversation."""


def judge(
    change: Sighting,
    own: Sequence[Step],
    others: Sequence[Step],
    conversation: str = "",
    *,
    is_local: bool,
) -> Verdict:
    """For the turn whose steps are `own`. The caller has set aside what git did."""
    mine, theirs = ([s for s in steps if _may_own(s, change)] for steps in (own, others))
    if any(step.state == RUNNING for step in mine):
        return Verdict("")
    slack = 0 if is_local else _OTHER_CLOCK_NS
    earliest = abs(change.changed) + _SURELY_EARLIER_NS + slack
    mine = [step for step in mine if step.is_edit or step.began <= earliest]
    named, rivals = (
        [s for s in steps if _names_then(s, change, slack)] for steps in (mine, theirs)
    )
    if named:
        step = max(named, key=lambda step: (step.is_edit, "task" not in step.details))
        is_doubted = rivals or _is_rewritten(step, change) or _is_only_stashed(step, change.path)
        is_sure = step.is_edit or not (is_doubted or _is_close(step, change, slack))
        return _verdict(step, is_sure)
    if rivals:
        return Verdict(OUTSIDE, None, any(step.conversation == conversation for step in rivals))
    if commands := [step for step in mine if "task" not in step.details]:
        step = min(commands, key=lambda step: step.duration)
        is_shared = any("task" not in step.details for step in theirs)
        is_sure = step.duration < SHORT_NS and not (is_shared or _is_close(step, change, 0))
        return _verdict(step, is_sure)
    for step in mine:
        if not step.effects.is_server and change.since < step.details.get("outlived", FOR_EVER):
            return Verdict(UNSURE, step.lead)
    earlier = (step for step in theirs if "task" not in step.details)
    return Verdict(OUTSIDE, None, any(step.conversation == conversation for step in earlier))


def follows_from_hooks(step: Step, changed: int, now: int, *, is_local: bool) -> bool:
    """Whether the user's hooks made a change since the step's end, rather than the user.

    A batch can go on for minutes with calls that no hook hears of, such as a question.
    """
    near = SHORT_NS if is_local else SHORT_NS + _OTHER_CLOCK_NS
    return not step.finished + near < changed < now - near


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


def _names_then(step: Step, change: Sighting, slack: int) -> bool:
    """Whether it visibly writes the file at the time of the change.

    In ``black . && pytest``, a file that changes a minute in is not black's work.
    """
    if not step.effects.names(change.path):
        return False
    is_task, near, at = "task" in step.details, SHORT_NS + slack, abs(change.changed)
    if step.is_edit or at < step.start + near or (step.duration < SHORT_NS and not is_task):
        return True
    timing, is_spelled_out = (
        step.effects.timing_of(change.path),
        step.effects.spells_out(change.path),
    )
    if change.changed < 0 and not all(each.is_optional for each in timing):
        return True  # A folder's time says only that the file was gone by then.
    if change.is_new and is_spelled_out and any(each.when != FIRST for each in timing):
        return True
    if "has_reported" not in step.details:  # It was cancelled, and may have come to no write.
        return False
    has_succeeded, is_near_end = is_task or step.status == 0, at > step.start + step.duration - near
    for _, when, is_optional, always_runs, decides in timing:
        if when in (ALL_ALONG, BETWEEN):
            is_then = always_runs or (has_succeeded and (decides or is_task))
        elif when == LAST and is_task:  # When a task ends is not known.
            is_then = is_spelled_out and not is_optional
        else:
            is_then = (
                when != FIRST and not is_task and is_near_end and (always_runs or has_succeeded)
            )
        if is_then or (when == THROUGHOUT and change.is_only_layout()):
            return True
    return False


def _is_rewritten(step: Step, change: Sighting) -> bool:
    """Whether it changed twice, seconds apart. One of the two may have been a save."""
    moments = step.details.get("moments", {}).get(change.path, ())
    return any(min(change.since, step.start) < at < change.changed - SHORT_NS for at in moments)


def _is_only_stashed(step: Step, path: str) -> bool:
    """``git stash; make test; git stash pop`` names every file, and leaves them as they were."""
    is_long = step.duration >= SHORT_NS
    return "stash" in step.effects.git and is_long and not step.effects.spells_out(path)


def _is_close(step: Step, change: Sighting, slack: int) -> bool:
    """Whether the change may have been made just before the step was let run."""
    return abs(change.changed) < step.began - _LATE_HOOK_NS - slack


def _verdict(step: Step, is_sure: bool) -> Verdict:
    is_known = step.state != LOST and not step.details.get("is_late")
    return Verdict(CLAUDE if is_sure and is_known else UNSURE, step.lead)


class Authors:
    """Who left each file as it is now, as some conversations see it. It reads the records once.

    One that is kept for long holds only the `latest` steps, and looks an older one up if asked.
    """

    def __init__(
        self, records: Records, conversations: Collection[str], since: int = 0, latest: int = 0
    ) -> None:
        self._root, self._conversations = records.checkout.root, tuple(conversations)
        self._is_local = has_own_clock(self._root)
        names = ", ".join("?" * len(conversations)) or "NULL"
        rows = records.database.run(
            "SELECT path, author, step, changed, max(id) FROM changes JOIN turns"
            " ON turns.checkout = changes.checkout AND number = turn"
            f" WHERE changes.{records.own} AND seen > ? AND old != new"
            f" AND conversation IN ('', {names}) GROUP BY path ORDER BY 5",
            *(since, *conversations),
        )
        self._last = {os.fsdecode(path): rest for path, *rest, _ in rows}
        where = f"finished > ? AND conversation IN ({names})"
        self._since, self._horizon = since, 0
        if latest:
            ends = f"SELECT finished FROM steps WHERE {records.own} AND {where} AND finished < ?"
            ends += " ORDER BY finished DESC LIMIT 1 OFFSET ?"
            found = records.database.run(ends, since, *conversations, FOR_EVER, latest)
            (self._horizon,) = found.fetchone() or (0,)
        self._steps = find_steps(records, where, max(since, self._horizon), *conversations)
        self._unfinished = [s for s in self._steps if s.finished == FOR_EVER or s.state == ENDED]

    def of(self, path: str) -> str:
        """By its path from the root, or its whole path. Empty while a running step may own it."""
        return self._verdict(path).author

    def is_by(self, agent: str, path: str) -> bool | None:
        """Whether that very agent knows of it. None while a running step may own it."""
        author, lead, _ = self._verdict(path)
        agents = {step.agent for step in self._steps if step.lead == lead} or {""}
        return (author == CLAUDE and agent in agents) if author else None

    def _verdict(self, path: str) -> Verdict:
        whole = os.path.join(self._root, path)
        path, now = whole.removeprefix(f"{self._root}/"), change_time(whole)
        author, lead, changed = self._last.get(path, (OUTSIDE, None, 0))
        if changed and (changed == now or max(changed, now) < 0):
            return Verdict(OUTSIDE if author == NOBODY else author, lead)
        for step in self._unfinished:
            if step.effects.names(whole) or (step.state == RUNNING and step.effects.may_write_more):
                return Verdict("")
        if path.endswith("/"):  # A folder that an edit made shows only at the next scan.
            return Verdict(self._folders.get(path, OUTSIDE))
        # No content is kept of this version: it is ignored, say, or turns are off.
        change = Sighting(whole, abs(now) - 1, abs(now) + CLOCK_TICK_NS, now)
        if self._since < abs(now) <= self._horizon:
            try:
                return _judge_old(self._root, self._conversations, change)
            except CltreeError:
                return Verdict("")
        steps = [step for step in self._steps if step.finished >= abs(now)]
        return judge(change, steps, (), is_local=self._is_local)

    @cached_property
    def _folders(self) -> dict[str, str]:
        own = (item for item in self._last.items() if item[1][0] in (CLAUDE, UNSURE))
        return {folder: author for path, (author, *_) in own for folder in folders_of(path)}


@lru_cache(maxsize=1024)
def _judge_old(root: str, conversations: tuple[str, ...], change: Sighting) -> Verdict:
    names = ", ".join("?" * len(conversations))
    where = f"finished >= ? AND announced < ? AND conversation IN ({names})"
    with open_records(Checkout(root)) as records:
        steps = find_steps(records, where, abs(change.changed), change.seen, *conversations)
    return judge(change, steps, (), is_local=has_own_clock(root))
