"""Recognises the storage of version-control systems, which a partial restore would corrupt."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence

from cltree.turns.model import STORAGE, Change, folders_of

_NAMES = frozenset(
    {".git", ".hg", ".sl", ".jj", ".svn", ".bzr", "_darcs", ".pijul", "_mtn", ".plastic", ".got"}
    | {".fslckout", "_fossil_", ".repo", ".dolt"}
)
# A folder of any name is storage if it has all the entries of one row. The first is a file.
_LAYOUTS = (
    ("HEAD", "objects/", "refs/"),
    ("HEAD", "objects/", "config"),
    ("HEAD", "commondir"),
    ("00changelog.i", "requires"),
    ("00changelog.i", "fncache"),
    ("wc.db", "pristine/"),
    ("db/fs-type", "format"),
    ("branch-format", "repository/"),
    ("CVSROOT/config", "CVSROOT/loginfo"),
    ("Entries", "Repository", "Root"),
)
# These need no folder of their own: git's objects, and Fossil's, Monotone's and RCS's files.
_FILE = re.compile(
    r"(?:(?:^|/)(?:[0-9a-f]{2}/[0-9a-f]{38}(?:[0-9a-f]{24})?|pack/pack-[0-9a-f]{40,64}\.\w+)"
    r"|\.(?:fossil|mtn)(?:-wal|-shm|-journal)?|,v)$"
)


def without_storage(root: str, changes: Sequence[Change]) -> list[Change]:
    """Asked whenever a turn is used, as a folder may have become a repository since."""
    storage = Storage(root, (change.path for change in changes))
    return [
        change
        for change in changes
        if STORAGE not in (change.old.why_unsaved, change.new.why_unsaved)
        and not storage.holds(change.path)
    ]


class Storage:
    """Goes by the disk, and by `known` paths, which may have left it."""

    def __init__(self, root: str, known: Iterable[str] = ()) -> None:
        self._prefix = os.path.join(root, "")
        self._known = {each for path in known for each in (path, *folders_of(path))}
        self._folders: dict[str, bool] = {}

    def holds(self, path: str) -> bool:
        if path.endswith("/"):
            return self._holds_folder(path)
        folder, slash, name = path.rpartition("/")
        return (
            self._holds_folder(folder + slash)
            or name.lower() in _NAMES
            or _FILE.search(path, max(len(folder) - 5, 0)) is not None
        )

    def _holds_folder(self, folder: str) -> bool:
        if not folder and folder not in self._folders:
            self._folders[folder] = self._has_layout(folder)
        if folder not in self._folders:
            is_inside = self._holds_folder("")
            for each in (*folders_of(folder), folder):
                if each not in self._folders:
                    self._folders[each] = self._judge(each, is_inside)
                is_inside = self._folders[each]
        return self._folders[folder]

    def _judge(self, folder: str, is_inside: bool) -> bool:
        if is_inside:  # A bare repository often has its worktrees in it.
            return not os.path.lexists(f"{self._prefix}{folder}.git")
        return folder[:-1].rpartition("/")[2].lower() in _NAMES or self._has_layout(folder)

    def _has_layout(self, folder: str) -> bool:
        return any(all(self._has(folder + name) for name in names) for names in _LAYOUTS)

    def _has(self, path: str) -> bool:
        whole = self._prefix + path
        is_on_disk = os.access(whole, os.F_OK) and os.path.isdir(whole) == path.endswith("/")
        return is_on_disk or path in self._known
