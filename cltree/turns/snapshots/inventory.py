"""Notes on ignored files. They are not saved, but a restore must know when one has been lost."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache

from cltree.turns.model import (
    ABSENT,
    GENERATED,
    IGNORED,
    STASH,
    STORAGE,
    UNLISTED,
    Version,
    folders_of,
)
from cltree.turns.snapshots.attributes import attributes_of
from cltree.turns.snapshots.generated import is_cache, is_compiled_program, is_generated
from cltree.turns.vcs import Storage
from cltree.workspace.worktrees import is_other_worktree

MOST_LISTED = 25_000
"""Of the files in one ignored folder. Past it, only the folder's own entries are counted."""
_GENERATED = Version(why_unsaved=GENERATED)


def unsaved(reason: str, status: os.stat_result) -> Version:
    return Version(
        why_unsaved=reason, inode=status.st_ino, size=status.st_size, modified=status.st_mtime_ns
    )


def take_inventory(
    root: str, ignored: Iterable[str], earlier: Mapping[str, Version], storage: Storage
) -> dict[str, Version]:
    prefix, notes = os.path.join(root, ""), {}
    with suppress(OSError):  # A stash that is popped may be in the files alone.
        notes[STASH] = Version(why_unsaved=STORAGE, size=os.stat(prefix + STASH).st_size)
    holds_cache = cache(lambda folder: is_cache(prefix + folder))
    for top in ignored:
        if any(map(holds_cache, folders_of(top))):  # It has a .gitignore of its own.
            notes[top] = _GENERATED
            continue
        found: dict[str, Version] = {}
        pending = [top]
        if earlier.get(top, ABSENT).why_unsaved == UNLISTED:
            pending, found = [], _unlisted(prefix, top)
        while pending:
            path = pending.pop()
            with suppress(OSError):
                is_noted = not is_generated(prefix, path, top)
                found[path] = _note(prefix, path, storage) if is_noted else _GENERATED
                if not found[path].why_unsaved:
                    pending += _entries(prefix, path)
            if len(found) + len(pending) > MOST_LISTED:
                pending, found = [], _unlisted(prefix, top)
        notes |= found
    return notes


def _note(prefix: str, path: str, storage: Storage) -> Version:
    whole = prefix + path
    if not path.endswith("/"):
        status = os.lstat(whole)
        is_program = status.st_mode & stat.S_IXUSR and is_compiled_program(whole)
        if is_program or not stat.S_ISREG(status.st_mode):
            return _GENERATED
        return unsaved(STORAGE if storage.holds(path) else IGNORED, status)
    if os.path.isfile(f"{whole}.git") and is_other_worktree(prefix[:-1], whole[:-1]):
        return _GENERATED  # It has turns of its own.
    if storage.holds(path):
        return Version(why_unsaved=STORAGE, inode=os.lstat(whole).st_ino)
    if not os.access(whole, os.R_OK | os.X_OK):
        return Version(why_unsaved=UNLISTED)
    return attributes_of(whole, os.lstat(whole))


def _entries(prefix: str, folder: str) -> list[str]:
    with os.scandir(prefix + folder) as entries:
        return [folder + each.name + "/" * each.is_dir(follow_symlinks=False) for each in entries]


def _unlisted(prefix: str, folder: str) -> dict[str, Version]:
    with suppress(OSError):
        inode, count = os.lstat(prefix + folder).st_ino, len(os.listdir(prefix + folder))
        return {folder: Version(why_unsaved=UNLISTED, inode=inode, size=count)}
    return {folder: Version(why_unsaved=UNLISTED)}
