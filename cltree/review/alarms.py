"""Alarms for the user's work that a step destroyed. Each stays until it is answered or undone."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cltree.core.diff import differences, is_binary, join_lines, line_end, split_lines
from cltree.core.errors import CltreeError
from cltree.core.text import decode
from cltree.review.contents import Contents
from cltree.review.dropped_stashes import lost_with_stashes
from cltree.review.losses import Loss, Losses, gist, missing
from cltree.review.remarks import ALARM, Remark, add_remark, drop_remark, find_remarks
from cltree.review.verdicts import missing_folders
from cltree.turns.disk import Disk
from cltree.turns.model import ABSENT, OUTSIDE, UNSURE, Change, Version
from cltree.turns.records import Records, open_records, pack, unpack
from cltree.turns.restore.folders import completed
from cltree.turns.restore.merge import take_back
from cltree.turns.restore.plan import Plan
from cltree.turns.stashes import DROPPED, HAS_DROPPED
from cltree.turns.steps import Step, find_steps, save_step
from cltree.workspace.checkout import Checkout

_UNCHECKED = "is_unchecked AND seen AND author IN ('claude', 'unsure')"
_MOST_LINES_SHOWN = 500


class Alarm(NamedTuple):
    id: int
    step: int
    path: str
    command: str
    lines: int
    """Zero for a file that is binary or was not saved."""
    is_saved: bool
    undoes_deletion: bool = False
    is_unsure: bool = False
    """It happened while the command ran, but may be the user's own doing."""


class Offer(NamedTuple):
    plan: Plan
    lines: dict[str, list[str]]
    """By file, what the plan adds and removes, each line after its sign."""


def open_alarms(checkout: Checkout) -> list[Alarm]:
    """Newest first. It looks at the steps that are new, and drops the alarms that are over."""
    contents = Contents(checkout)
    _raise_new(checkout, contents)
    _raise_for_stashes(checkout, contents)
    with open_records(checkout) as records:
        remarks = find_remarks(records, ALARM)
    contents.fetch(each.version.blob for each in remarks)
    over = {each.id for each in remarks if _is_back(checkout, contents, each)}
    if over:
        dismiss(checkout.root, sorted(over))
    alarms = [_alarm(each) for each in remarks if each.id not in over]
    return sorted(alarms, key=lambda alarm: (-alarm.step, alarm.is_saved, alarm.path))


def dismiss(root: str, keys: Sequence[int]) -> None:
    with open_records(Checkout(root), writes=True) as records:
        for key in keys:
            drop_remark(records, key)


def offer(root: str, keys: Sequence[int]) -> Offer:
    """The restore that brings these alarms' lines back. It changes no file."""
    checkout, wanted_keys = Checkout(root), set(keys)
    contents, disk = Contents(checkout), Disk(checkout.root)
    with open_records(checkout) as records:
        remarks = [each for each in find_remarks(records, ALARM) if each.id in wanted_keys]
    writes: dict[str, Change] = {}
    refusals = []
    for remark in remarks:
        path, now = remark.path, contents.on_disk(remark.path)
        try:
            if reason := disk.obstacle(path, ()):
                raise CltreeError(reason)
            wanted = _mended(contents, remark, writes[path].new if path in writes else now)
            writes[path] = Change(path, now, completed(disk, path, wanted, now), OUTSIDE)
        except CltreeError as error:
            refusals.append((path, str(error)))
    changes = list(writes.values())
    contents.keep(change.new for change in changes)
    plan = Plan(
        tuple((each.path, "remove" if each.new == ABSENT else "restore") for each in changes),
        tuple(refusals),
        writes=(*changes, *missing_folders(checkout.root, changes)),
        title="your lost lines, brought back",
        conversations=("",),
        notice="A step destroyed uncommitted work of the user's, who brought it back. Keep it.",
    )
    return Offer(plan, {change.path: _shown(contents, change) for change in changes})


def _raise_new(checkout: Checkout, contents: Contents) -> None:
    with open_records(checkout) as records:
        if not (rows := _unchecked(records)):
            return
        by_step: dict[int, list[Change]] = defaultdict(list)
        for _, path, old, new, author, step in rows:
            by_step[step].append(Change(os.fsdecode(path), unpack(old), unpack(new), author, step))
        found = []
        for lead in (s for key in by_step for s in find_steps(records, "id = ?", key)):
            losses = Losses(records, contents, lead)
            found += [_remark(e, lead, losses.command) for e in losses.among(by_step[lead.id])]
    with open_records(checkout, writes=True) as records:
        # Another app may have come first.
        waiting = {(os.fsdecode(path), step) for _, path, *_, step in _unchecked(records)}
        for remark in found:
            if (remark.path, remark.details["step"]) in waiting:
                add_remark(records, remark)
        statement = "UPDATE changes SET is_unchecked = 0 WHERE id = ?"
        records.database.run_each(statement, [row[:1] for row in rows])


def _raise_for_stashes(checkout: Checkout, contents: Contents) -> None:
    with open_records(checkout) as records:
        if not (drops := find_steps(records, HAS_DROPPED)):
            return
        losses = [(d, loss) for d in drops for loss in lost_with_stashes(records, contents, d)]
    contents.keep(version for _, e in losses for version in (e.change.old, e.change.new))
    with open_records(checkout, writes=True) as records:
        raised = {(each.path, each.version) for each in find_remarks(records, ALARM)}
        for drop, loss in losses:
            if (loss.change.path, loss.change.old) not in raised:
                add_remark(records, _remark(loss, drop, drop.summary))
        for drop in (step for each in drops for step in find_steps(records, "id = ?", each.id)):
            drop.details.pop(DROPPED, None)
            save_step(records, drop)


def _remark(loss: Loss, step: Step, command: str) -> Remark:
    change, lines, deleted = loss
    details = {"step": step.id, "lines": lines, "deleted": deleted, "left": pack(change.new)}
    details["is_unsure"] = change.author == UNSURE
    return Remark(ALARM, change.path, details, command, change.old)


def _alarm(remark: Remark) -> Alarm:
    step, lines, deleted = (remark.details[key] for key in ("step", "lines", "deleted"))
    is_saved = bool(remark.version.blob) or remark.version == ABSENT
    facts = is_saved, bool(deleted), bool(remark.details.get("is_unsure"))
    return Alarm(remark.id, step, remark.path, remark.text, len(lines), *facts)


def _unchecked(records: Records) -> list[tuple[int, bytes, str, str, str, int]]:
    query = f"SELECT id, path, old, new, author, step FROM changes WHERE {records.own}"
    return records.database.run(f"{query} AND {_UNCHECKED}").fetchall()


def _is_back(checkout: Checkout, contents: Contents, remark: Remark) -> bool:
    old = remark.version
    if old == ABSENT:
        return not os.path.lexists(os.path.join(checkout.root, remark.path))
    with suppress(OSError, CltreeError):
        if not old.blob:
            status = os.lstat(os.path.join(checkout.root, remark.path))
            return (status.st_size, status.st_mtime_ns) == (old.size, old.modified)
        now, data = Disk(checkout.root).read(remark.path)
        return now.blob == old.blob or _has_lines(contents, remark, data)
    return False


def _has_lines(contents: Contents, remark: Remark, data: bytes) -> bool:
    lines = split_lines(old := contents.of(remark.version))
    if lost := {gist(lines[at]) for at in remark.details["lines"]}:
        return lost.isdisjoint(missing(old, data))
    if deleted := remark.details["deleted"]:
        lines = split_lines(left := contents.of(unpack(remark.details["left"])))
        return {gist(lines[at]) for at in deleted} <= missing(left, data)
    return False


def _mended(contents: Contents, remark: Remark, now: Version) -> Version:
    old, (lost, deleted) = remark.version, (set(remark.details[e]) for e in ("lines", "deleted"))
    if reason := old.why_unsaved or now.why_unsaved:
        raise CltreeError(f"cltree keeps no copy, as {reason}")
    if old == ABSENT:
        if now.blob != unpack(remark.details["left"]).blob:
            raise CltreeError("the file that you had deleted has changed since")
        return old
    before, current = contents.of(old), contents.of(now)
    if now == ABSENT or not (lost or deleted) or is_binary(current) or not contents.diff(old, now):
        return old
    with suppress(CltreeError):  # Later work is in the way, or the turn has been pruned.
        left = contents.of(unpack(remark.details["left"]))
        merged = take_back(_put_back(before, left, lost, deleted, replaces=True), left, current)
        if _has_lines(contents, remark, merged):
            return contents.add(merged, now)
    if not lost:
        raise CltreeError("the lines that you had deleted have changed since")
    return contents.add(_put_back(before, current, lost, set(), replaces=False), now)


def _put_back(
    before: bytes, onto: bytes, lost: set[int], deleted: set[int], *, replaces: bool
) -> bytes:
    """The lost lines either replace what took their place, or go in above it."""
    old, lines = split_lines(before), split_lines(onto)
    for was, now in reversed(differences(old, split_lines(onto))):
        if replaces and lost.intersection(was):
            lines[now.start : now.stop] = old[was.start : was.stop]
        else:
            others = [lines[at] for at in now if at not in deleted]
            lines[now.start : now.stop] = [*(old[at] for at in was if at in lost), *others]
    return join_lines(lines, line_end(before))


def _shown(contents: Contents, change: Change) -> list[str]:
    if not (diff := contents.diff(change.old, change.new)):
        whole = ["+ the whole file"] * (change.new != ABSENT)
        return [*["- the file as it is now"] * (change.old != ABSENT), *whole]
    shown = []
    for was, now in diff.differences:
        shown.append(f"  line {now.start + 1}:")
        for sign, lines, part in (("-", diff.old, was), ("+", diff.new, now)):
            text = decode(b"".join(lines[part.start : part.stop]))
            shown += [f"{sign} {line}" for line in text.splitlines()]
    more = len(shown[_MOST_LINES_SHOWN:])
    return [*shown[:_MOST_LINES_SHOWN], *[f"  and {more:,} more lines"] * bool(more)]
