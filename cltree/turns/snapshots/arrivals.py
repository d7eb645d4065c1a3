"""Finds files that were moved in from where nothing is saved: each may be the only copy."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from cltree.core.file_times import birth_ns
from cltree.turns.model import Version, folders_of
from cltree.workspace.object_store import GitFolder

_CLOCK_TICK = 10**7
_MOST_NAMED = 100
_INDEXED_INODE = re.compile(rb"\0  ctime: .*\n  mtime: .*\n  dev: \d+\tino: (\d+)")


def arrivals(
    index: GitFolder,
    renamed: Mapping[str, os.stat_result],
    *,
    since: int,
    earlier: Mapping[str, Version],
    departed: Collection[str],
) -> Iterator[str]:
    """Of files that may have a new name, those that are older than it and were not saved.

    The index must still be that of the last snapshot, whose notes are `earlier`.
    """
    unsaved = {(note.inode, note.size) for note in earlier.values() if note.why_unsaved}
    moved_folders: dict[str, bool] = {}

    def was_moved(folder: str) -> bool:
        if folder not in moved_folders:
            moved_folders[folder] = False
            with suppress(OSError):
                status = os.lstat(whole := os.path.join(index.work_tree, folder))
                origin = min(birth_ns(whole, status) or since, status.st_mtime_ns)
                moved_folders[folder] = origin < min(since, status.st_ctime_ns - _CLOCK_TICK)
        return moved_folders[folder]

    old = {}
    for path, status in renamed.items():
        born = birth_ns(os.path.join(index.work_tree, path), status)
        origin = min(born or since, status.st_mtime_ns)
        # The change time is asked too, as the disk's clock may be behind this machine's.
        is_old = origin < min(since, status.st_ctime_ns - _CLOCK_TICK) or (
            origin < since and any(map(was_moved, folders_of(path)))
        )
        if is_old or (not born and (status.st_ino, status.st_size) in unsaved):
            old[path] = status.st_ino % (1 << 32) if born < since else None  # Inodes are reused.
    saved = _indexed_inodes(index, departed) if old and departed else set()
    return (path for path, inode in old.items() if inode not in saved)


def _indexed_inodes(index: GitFolder, paths: Collection[str]) -> set[int]:
    named = paths if len(paths) < _MOST_NAMED else ()
    listing = index.git("ls-files", "-z", "--debug", "--", *named)
    return {int(inode) for inode in _INDEXED_INODE.findall(listing)}
