"""Marks for what happened between cltree's start and its first look at a folder."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress

from cltree.core.file_times import birth_ns
from cltree.core.git import GitError, run_git, split_paths
from cltree.workspace.tree.disk import FOLDER_STAMP, stamp_of
from cltree.workspace.tree.model import Mark

_FILE_MODES = ("100644", "100755", "120000")


def early_marks(
    where: str, found: Mapping[str, os.stat_result], since_ns: int, *, in_repository: bool
) -> dict[str, Mark]:
    recent = {name: status for name, status in found.items() if status.st_ctime_ns > since_ns}
    try:
        names_changed = os.stat(where).st_mtime_ns > since_ns
    except OSError:
        return {}
    tracked_files, tracked = _tracked(where) if names_changed and in_repository else ((), ())
    marks = {name: Mark.DELETED for name in tracked_files if name not in found}
    for name, status in recent.items():
        is_written = status.st_mtime_ns > since_ns and stamp_of(status) != FOLDER_STAMP
        is_new = False
        # Saving by rename also gives a new birth, so git's word comes first.
        if names_changed and name not in tracked:
            born_ns = birth_ns(os.path.join(where, name), status)
            is_new = born_ns > since_ns if born_ns else is_written
        if is_new or is_written:
            marks[name] = Mark.CREATED if is_new else Mark.MODIFIED
    return marks


def _tracked(where: str) -> tuple[set[str], set[str]]:
    """The files that git expects in a folder, and those with the folders that lead to more."""
    files, names = set(), set()
    with suppress(GitError):
        for record in split_paths(run_git(where, "ls-files", "-zst")):
            details, _, path = record.partition("\t")
            name, slash, _ = path.partition("/")
            names.add(name)
            if not slash and details[0] == "H" and details[2:8] in _FILE_MODES:  # S is sparse.
                files.add(name)
    return files, names
