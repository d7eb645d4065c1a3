"""Every file that the tree would show, read once."""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cltree.core.git import GitError, run_git, split_paths
from cltree.core.rule_files import IGNORE_FILE, SlowPatternError, has_rules
from cltree.core.task import Task
from cltree.workspace.placeholders import is_placeholder_at
from cltree.workspace.tree.ignores import GIT_FOLDER, Ignores
from cltree.workspace.tree.model import ROOT, SYSTEM_FOLDERS, in_natural_order, join


def list_files(
    root: Path | str,
    *,
    show_hidden: bool,
    depth: int | None,
    on_notice: Callable[[str], object] = lambda notice: None,
    has_links: bool = True,
) -> list[str]:
    """The paths of files and links, relative and in the tree's order.

    An ignore file that cannot be read is an error, or the list would hold what it hides.
    """
    walk = _Walk(os.path.realpath(root), show_hidden, has_links, on_notice)
    level, levels_read = {ROOT: walk.start()}, 0
    while level and levels_read != depth:
        level, levels_read = walk.read(level), levels_read + 1
    return walk.in_order()


class _Tracked(NamedTuple):
    """What one repository tracks, as sorted paths from the root."""

    paths: Sequence[str]

    def lacks(self, paths: list[str]) -> Iterable[str]:
        """Those of some sorted paths that are not tracked. Most often they are a run of ours."""
        start = bisect_left(self.paths, paths[0])
        if self.paths[start : start + len(paths)] == paths:
            return ()
        stop = bisect_right(self.paths, paths[-1], start)
        return set(paths).difference(self.paths[start:stop])

    def has(self, path: str) -> bool:
        return self._first_from(path) == path

    def has_inside(self, folder: str) -> bool:
        return self._first_from(folder + "/").startswith(folder + "/")

    def _first_from(self, path: str) -> str:
        place = bisect_left(self.paths, path)
        return self.paths[place] if place < len(self.paths) else ""


_NOTHING = _Tracked(())


class _Scan(NamedTuple):
    """One folder on the disk. The paths are sorted."""

    folders: list[str]
    files: list[str]
    has_git: bool = False
    has_ignore_file: bool = False
    problem: str = ""


class _Walk:
    """The disk says what exists, and git's index vouches for most of it. The tree's rules are asked
    only about the rest. Reading folders is quicker than having git look at each tracked file."""

    def __init__(
        self, root: str, show_hidden: bool, has_links: bool, on_notice: Callable[[str], object]
    ) -> None:
        self._prefix = os.path.join(root, "")
        self._show_hidden, self._has_links = show_hidden, has_links
        self._on_notice = on_notice
        self._ignores = Ignores(root, spare_tracked=False)
        self._contents: dict[str, tuple[list[str], list[str]]] = {}
        self._scanned_ahead: dict[str, _Scan] = {}

    def start(self) -> _Tracked:
        """What the root's repository tracks. Folders are read ahead while git answers."""
        asking = Task(self._tracked_in, ROOT, _NOTHING)
        ahead = deque([ROOT])
        while ahead and asking.is_alive():
            folder = ahead.popleft()
            self._scanned_ahead[folder] = scan = self._scan(folder)
            ahead += scan.folders
        return asking.result()

    def _tracked_in(self, folder: str, otherwise: _Tracked) -> _Tracked:
        if self._ignores.repository_of(folder) != folder:
            return otherwise
        try:
            paths = split_paths(run_git(self._prefix + folder, "ls-files", "-z"))
        except GitError as error:
            self._on_notice(str(error))
            return _NOTHING
        paths.sort()  # Git sorts bytes, which differs for names that are not UTF-8.
        return _Tracked([f"{folder}/{path}" for path in paths] if folder else paths)

    def read(self, level: dict[str, _Tracked]) -> dict[str, _Tracked]:
        """Read the folders of one depth, and return those of the next."""
        doubtful: dict[str, dict[str, bool]] = {}
        placeholders = set()
        for folder, tracked in level.items():
            scan = self._scanned_ahead.pop(folder, None) or self._scan(folder)
            folders, files, has_git, has_ignore_file, problem = scan
            if has_ignore_file:
                has_rules(self._prefix + join(folder, IGNORE_FILE))
            if problem:
                self._on_notice(f"cannot read {folder or self._prefix}: {problem}")
            if has_git and folder != ROOT:
                tracked = level[folder] = self._tracked_in(folder, tracked)
            self._contents[folder] = folders, files
            start = len(join(folder, ""))
            names = {
                path[start:]: True
                for path in folders
                if not tracked.has_inside(path) and not tracked.has(path)
            }
            for path in tracked.lacks(files) if files else ():
                if is_placeholder_at(self._prefix + path):
                    placeholders.add(path)
                names[path[start:]] = False
            if names:
                doubtful[folder] = names
        ignored = self._ignores.among(doubtful) | placeholders
        for error in self._ignores.refused.values():
            if not isinstance(error, SlowPatternError):
                raise error
        while self._ignores.notices:
            self._on_notice(self._ignores.notices.pop(0))
        for folder in doubtful:
            for paths in self._contents[folder]:
                paths[:] = [path for path in paths if path not in ignored]
        return {inner: level[folder] for folder in level for inner in self._contents[folder][0]}

    def in_order(self) -> list[str]:
        ordered: list[str] = []
        # A stack, as folders may nest deeper than Python recurses.
        pending: list[str | list[str]] = [ROOT]
        while pending:
            item = pending.pop()
            if isinstance(item, list):
                ordered += in_natural_order(item)
            elif item in self._contents:
                folders, files = self._contents[item]
                pending += [files, *reversed(in_natural_order(folders))]
        return ordered

    def _scan(self, folder: str) -> _Scan:
        where, prefix = self._prefix + folder, join(folder, "")
        folders, files, has_git, has_ignore_file = [], [], False, False
        if folder != ROOT and where in SYSTEM_FOLDERS:
            return _Scan([], [])
        try:
            with os.scandir(where + "/.") as entries:  # The dot fails if it cannot be entered.
                for entry in entries:
                    name = entry.name
                    if name[0] == ".":
                        has_git |= name == GIT_FOLDER
                        has_ignore_file |= name == IGNORE_FILE
                        if name == GIT_FOLDER or not self._show_hidden:
                            continue
                    if entry.is_file(follow_symlinks=False):
                        files.append(prefix + name)
                    elif entry.is_symlink():
                        files += [prefix + name] * self._has_links
                    elif entry.is_dir():
                        folders.append(prefix + name)
        except (FileNotFoundError, NotADirectoryError):
            return _Scan([], [])
        except OSError as error:
            return _Scan([], [], problem=error.strerror or "unreadable")
        return _Scan(sorted(folders), sorted(files), has_git, has_ignore_file)
