"""Putting a turn's files back. What is replaced is saved first, as an entry of its own."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from cltree.errors import CltreeError
from cltree.turns import disk
from cltree.turns.model import ABSENT, Change, folders_of
from cltree.turns.records import open_records
from cltree.turns.store import Store

CHANGED_SINCE = "it has changed since"
_LOCK_PATIENCE_SECONDS = 30


class Plan(NamedTuple):
    changes: tuple[tuple[str, str], ...]
    """Each path with "restore" or "remove"."""
    refusals: tuple[tuple[str, str], ...]
    """Each path with the reason."""
    number: int = 0
    left_outside: tuple[str, ...] = ()
    """Outside changes, which stay as they were not named."""
    steps: tuple[Change, ...] = ()
    """From what is on the disk to what is wanted."""


def closed_changes(root: str, number: int) -> list[Change]:
    with open_records(root) as records:
        if records.entry(number).ended is None:
            raise CltreeError(f"turn {number} is still open")
        return records.changes(number)


def plan_restore(root: str, number: int, paths: Sequence[str], *, force: bool) -> Plan:
    chosen, named = _choose(closed_changes(root, number), paths, number), set(paths)
    steps, refusals, left_outside = [], {}, []
    for path, old, new, is_outside in chosen:
        if is_outside and path not in named:
            left_outside.append(path)
        elif old.why_unsaved:
            refusals[path] = f"not saved: {old.why_unsaved}"
        elif (now := disk.read(root, path)[0]).why_unsaved:
            refusals[path] = f"cannot be saved first: {now.why_unsaved}"
        elif now != old:
            if now == new or force:
                steps.append(Change(path, now, old))
            else:
                refusals[path] = f"{CHANGED_SINCE} turn {number}"
    leaving = {step.path for step in steps if step.new == ABSENT}
    for step in steps:
        if step.new != ABSENT and (reason := disk.obstacle(root, step.path, leaving)):
            refusals[step.path] = reason
    steps = [step for step in steps if step.path not in refusals]
    verbs = tuple((step.path, "remove" if step.new == ABSENT else "restore") for step in steps)
    return Plan(verbs, tuple(sorted(refusals.items())), number, tuple(left_outside), tuple(steps))


def restore(root: str, plan: Plan) -> int:
    if not plan.steps:
        raise CltreeError(f"nothing to restore from turn {plan.number}")
    store = Store(root)
    removals = [step for step in plan.steps if step.new == ABSENT]
    writes = [step for step in plan.steps if step.new != ABSENT]
    blobs, leaving = [step.new.blob for step in writes], {step.path for step in removals}
    with store.locked(_LOCK_PATIENCE_SECONDS):
        for _ in store.read(blobs):  # A damaged store must show before anything is changed.
            pass
        for step in writes:
            if reason := disk.obstacle(root, step.path, leaving):
                raise CltreeError(f"cannot restore {step.path}: {reason}")
        for step in plan.steps:
            data = _read_unchanged(root, step)
            if step.old != ABSENT:
                store.save_durably(data)
        with open_records(root, writes=True) as records:
            undo = records.add(f"restore of turn {plan.number}", os.environ.get("CLTREE_RUN", ""))
            records.close(undo, plan.steps)
        try:
            for step in removals:
                _read_unchanged(root, step)
                disk.remove(root, step.path)
            for step, data in zip(writes, store.read(blobs), strict=True):
                _read_unchanged(root, step)
                disk.write(root, step.path, step.new.mode, data)
        except (OSError, CltreeError) as error:
            cause = f"{step.path}: {error.strerror}" if isinstance(error, OSError) else error
            advice = f"to undo what was done: cltree turns restore {undo}"
            raise CltreeError(f"the restore stopped ({cause}); {advice}") from None
        with open_records(root, writes=True) as records:
            records.update(undo, is_complete=True)
    return undo


def _read_unchanged(root: str, step: Change) -> bytes:
    version, data = disk.read(root, step.path)
    if version != step.old:
        raise CltreeError(f"{step.path} changed after the restore was planned")
    return data


def _choose(changes: list[Change], paths: Sequence[str], number: int) -> list[Change]:
    """A folder stands for the files in it."""
    unused, wanted, chosen = set(paths), set(paths), []
    for change in changes:
        matches = wanted.intersection([".", *folders_of(change.path), change.path])
        if matches or not paths:
            chosen.append(change)
            unused -= matches
    if unused:
        raise CltreeError(f"turn {number} did not change {min(unused)}")
    return chosen
