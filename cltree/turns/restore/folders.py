"""What a restore does to folders."""

from __future__ import annotations

import os
import stat

from cltree.turns.disk import Disk
from cltree.turns.model import ABSENT, CLAUDE, Change, Version, folders_of
from cltree.turns.snapshots.attributes import owner_of
from cltree.turns.snapshots.snapshot import Snapshot


def folder_writes(
    disk: Disk,
    recorded: list[Change],
    chosen: list[Change],
    files: list[Change],
    before: Snapshot | None,
) -> list[Change]:
    """Those that the files need or leave empty, and those that the turn changed by themselves."""
    changes = {each.path: each for each in (*recorded, *chosen) if each.is_plain_folder}
    leaving = {file.path for file in files if file.new == ABSENT}
    occupied = {f for each in recorded if not each.is_plain_folder for f in folders_of(each.path)}
    alone = [
        change
        for change in chosen
        if change.is_plain_folder
        and change.author == CLAUDE
        and not (change.new == ABSENT and change.path in occupied)
    ]
    coming = [file for file in files if file.new != ABSENT]
    coming += [
        Change(change.path, ABSENT, change.old)
        for change in alone
        if change.new == ABSENT and not disk.obstacle(change.path, leaving)
    ]
    needed = {folder for file in coming for folder in folders_of(f"{file.path}-")}
    around = {folder for file in files for folder in folders_of(file.path)}
    writes = []
    for path in sorted({*needed, *around, *(change.path for change in alone)}):
        now, change = disk.version(path), changes.get(path)
        if now == ABSENT and path in needed:
            old = change.old if change else before.version(path) if before else ABSENT
            wanted = old if old.mode else Version(stat.S_IFDIR | 0o700)  # It may have been so.
            writes.append(Change(path, now, completed(disk, path, wanted, now)))
        elif not (change and now.mode):
            continue
        elif change.old == ABSENT:
            if path not in needed and disk.would_be_empty(path, leaving):
                writes.append(Change(path, now, ABSENT))
        elif now.matches(change.new) and change in alone:
            writes.append(Change(path, now, completed(disk, path, change.old, now)))
    return writes


def completed(disk: Disk, path: str, wanted: Version, now: Version) -> Version:
    """Where no owner was noted, it is that of what is there, or of the nearest folder."""
    if wanted == ABSENT or wanted.owner:
        return wanted
    if now.owner:
        return wanted._replace(owner=now.owner, xattrs=now.xattrs, inode=now.inode)
    owners = (disk.version(folder).owner for folder in reversed(folders_of(path)))
    return wanted._replace(owner=next(filter(None, owners), owner_of(os.stat(disk.root))))
