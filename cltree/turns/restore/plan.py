"""What a restore would do, and what it refuses. Planning changes nothing."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.file_names import fold_case
from cltree.turns.disk import Disk
from cltree.turns.model import ABSENT, Change, Version, folders_of
from cltree.turns.records import Records, open_records
from cltree.turns.restore.copies import Copies
from cltree.turns.snapshots.attributes import owner_of
from cltree.turns.snapshots.snapshot import Snapshot, load_snapshot
from cltree.turns.vcs import without_storage
from cltree.workspace.checkout import Checkout

CHANGED_SINCE = "it has changed since"


class Plan(NamedTuple):
    changes: tuple[tuple[str, str], ...]
    """Each path with "restore" or "remove". A folder is among them only if no file in it is."""
    refusals: tuple[tuple[str, str], ...]
    """Each path with the reason."""
    number: int = 0
    left_outside: tuple[str, ...] = ()
    """Outside changes, which stay as they were not named."""
    steps: tuple[Change, ...] = ()
    """From what is on the disk to what is wanted."""
    links: tuple[tuple[int, str], ...] = ()
    """Files that had hard links before the turn, by their inodes."""


def require_closed(records: Records, number: int) -> None:
    if records.turn(number).ended is None:
        raise CltreeError(f"turn {number} is still open")


def plan_restore(checkout: Checkout, number: int, paths: Sequence[str], *, force: bool) -> Plan:
    with open_records(checkout) as records:
        require_closed(records, number)
        turn, recorded = records.turn(number), records.changes(number)
        before = load_snapshot(records, turn.snapshot) if turn.snapshot else None
    disk, named = Disk(checkout.root), set(paths)
    chosen = _choose(disk, without_storage(checkout.root, recorded), paths, number)
    steps, refusals, left_outside = {}, {}, []
    files = {change.path: change for change in chosen if not change.is_plain_folder}
    for path, old, new, is_outside in files.values():
        if is_outside and path not in named:
            left_outside.append(path)
        elif old.why_unsaved:
            refusals[path] = f"not saved: {old.why_unsaved}"
        elif (now := disk.version(path)).why_unsaved or path.endswith("/"):
            refusals[path] = f"cannot be saved first: {now.why_unsaved or new.why_unsaved}"
        elif new.why_unsaved and old == ABSENT != now:
            refusals[path] = f"not saved: {new.why_unsaved}"
        elif not now.matches(old):
            if now.content == new.content or force:
                steps[path] = Change(path, now, _completed(disk, path, old, now))
            else:
                refusals[path] = f"{CHANGED_SINCE} turn {number}"
    copies = before and Copies(disk, checkout.repository.store, recorded, before, turn.started)
    while True:  # One refusal can leave a file in another's way, or make it the only copy.
        leaving = {path for path, step in steps.items() if step.new == ABSENT}
        returning = {step.new.blob for step in steps.values()}
        refused = {}
        for path, step in steps.items():
            reason = disk.obstacle(path, leaving) if step.new != ABSENT else ""
            is_named = path in named
            if copies and not (force and (is_named or named & {f[:-1] for f in folders_of(path)})):
                reason = reason or copies.split_repository(path)
                if not reason and step.old != ABSENT:
                    reason = copies.doubt(files[path], returning, is_named=is_named)
            if reason:
                refused[path] = reason
        if not refused:
            break
        refusals |= refused
        steps = {path: step for path, step in steps.items() if path not in refused}
    around = {folder for path in steps for folder in folders_of(f"{path}/-")}
    folders = _folder_steps(disk, recorded, chosen, list(steps.values()), before)
    shown = [*steps.values(), *(step for step in folders if step.path not in around)]
    verbs = sorted((step.path, "remove" if step.new == ABSENT else "restore") for step in shown)
    notes = before.notes.items() if before else ()
    links = [(note.inode, path) for path, note in notes if note.mode and note.inode]
    return Plan(
        tuple(verbs),
        tuple(sorted(refusals.items())),
        number,
        tuple(left_outside),
        (*steps.values(), *folders),
        tuple(links),
    )


def _folder_steps(
    disk: Disk,
    recorded: list[Change],
    chosen: list[Change],
    files: list[Change],
    before: Snapshot | None,
) -> list[Change]:
    """Those that the files need or leave empty, and those that the turn changed by themselves."""
    changes = {change.path: change for change in recorded if change.is_plain_folder}
    leaving = {step.path for step in files if step.new == ABSENT}
    occupied = {f for each in recorded if not each.is_plain_folder for f in folders_of(each.path)}
    alone = [
        change
        for change in chosen
        if change.is_plain_folder
        and not change.is_outside
        and not (change.new == ABSENT and change.path in occupied)
    ]
    coming = [step for step in files if step.new != ABSENT]
    coming += [
        Change(change.path, ABSENT, change.old)
        for change in alone
        if change.new == ABSENT and not disk.obstacle(change.path, leaving)
    ]
    needed = {folder for step in coming for folder in folders_of(f"{step.path}-")}
    around = {folder for step in files for folder in folders_of(step.path)}
    steps = []
    for path in sorted({*needed, *around, *(change.path for change in alone)}):
        now, change = disk.version(path), changes.get(path)
        if now == ABSENT and path in needed:
            old = change.old if change else before.version(path) if before else ABSENT
            wanted = old if old.mode else Version(stat.S_IFDIR | 0o700)  # It may have been so.
            steps.append(Change(path, now, _completed(disk, path, wanted, now)))
        elif not (change and now.mode):
            continue
        elif change.old == ABSENT:
            if path not in needed and disk.would_be_empty(path, leaving):
                steps.append(Change(path, now, ABSENT))
        elif now.matches(change.new) and not change.is_outside:
            steps.append(Change(path, now, _completed(disk, path, change.old, now)))
    return steps


def _completed(disk: Disk, path: str, wanted: Version, now: Version) -> Version:
    """Where no owner was noted, it is that of what is there, or of the nearest folder."""
    if wanted == ABSENT or wanted.owner:
        return wanted
    if now.owner:
        return wanted._replace(owner=now.owner, xattrs=now.xattrs, inode=now.inode)
    owners = (disk.version(folder).owner for folder in reversed(folders_of(path)))
    return wanted._replace(owner=next(filter(None, owners), owner_of(os.stat(disk.root))))


def _choose(disk: Disk, changes: list[Change], paths: Sequence[str], number: int) -> list[Change]:
    """A folder stands for what is in it. Where case is ignored, a name stands for its twins."""
    fold = fold_case if disk.spellings.is_case_blind else str
    wanted = {fold(path) + "/": path for path in paths}
    unused, chosen = set(wanted), []
    for change in changes:
        path = fold(change.path)
        matches = wanted.keys() & ["./", *folders_of(path), path.removesuffix("/") + "/"]
        if matches or not paths:
            chosen.append(change)
            unused -= matches
    if unused:
        raise CltreeError(f"turn {number} did not change {wanted[min(unused)]}")
    return chosen
