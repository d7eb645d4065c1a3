"""Tells which files of a checkout to look at again, so that a quiet one costs nothing."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress

from cltree.conversations.collisions.sides import Side
from cltree.core.git import join_paths, run_git, split_paths
from cltree.core.rule_files import IGNORE_FILE
from cltree.workspace.tree.git_status import Signature, is_current, sign
from cltree.workspace.tree.model import ROOT
from cltree.workspace.tree.watcher import Watcher, WatchLostError

_FLURRY_EVENTS = 20  # In a flurry, watchfiles may drop an event.
_POLL_SECONDS, _POLL_FACTOR = 1.0, 20
_AUDIT_SECONDS, _AUDIT_FACTOR = 30.0, 500  # Some mounts send no events.


class Watch:
    """A checkout that cannot be watched is polled, with a twentieth of a core."""

    def __init__(self, side: Side, *, polls: bool) -> None:
        self._side = side
        self._watcher = None if polls else Watcher(side.root)
        self._has_begun = False
        self._git_files: Signature = {}
        self._next_scan = 0.0

    def update(self) -> bool:
        """Bring the side up to date. Returns whether it was looked at."""
        paths = self._events()
        if not is_current(self._git_files) or time.monotonic() >= self._next_scan:
            self._git_files, self._next_scan, started = self._sign(), 0, time.monotonic()
            self._side.scan()
            cost = time.monotonic() - started
            if self._watcher and not self._watcher.unwatched:
                self._next_scan = started + max(_AUDIT_SECONDS, _AUDIT_FACTOR * cost)
            else:
                self._next_scan = started + max(_POLL_SECONDS, _POLL_FACTOR * cost)
            return True
        next_scan, self._next_scan = self._next_scan, 0  # A failure must not lose these paths.
        self._side.scan(paths)
        is_sure = len(paths) < _FLURRY_EVENTS
        self._next_scan = next_scan if is_sure else min(next_scan, time.monotonic() + _POLL_SECONDS)
        return bool(paths)

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher = None

    def _events(self) -> list[str]:
        if not (watcher := self._watcher):
            return []
        root = self._side.root
        try:
            if not self._has_begun:
                listed = run_git(root, "ls-files", "-zco", "--directory", "--exclude-standard")
                self._begin(watcher, split_paths(listed))
            events = watcher.take()
            events.pop(".git", None)
            self._add(watcher, [path for path, came_or_went in events.items() if came_or_went])
        except WatchLostError:
            self.close()
            self._next_scan = 0
            return []
        if ROOT in events or any(os.path.basename(path) == IGNORE_FILE for path in events):
            self._has_begun, self._next_scan = False, 0
        return [path for path in events if not path.startswith(".git/")]

    def _begin(self, watcher: Watcher, paths: list[str]) -> None:
        folders = {ROOT}
        for folder in {path.rstrip("/").rpartition("/")[0] for path in paths}:
            while folder not in folders:
                folders.add(folder)
                folder = folder.rpartition("/")[0]
        watcher.close()
        watcher.add(filter(self._is_folder, folders))
        self._add(watcher, [path[:-1] for path in paths if path.endswith("/")])
        self._has_begun, self._next_scan = True, 0

    def _add(self, watcher: Watcher, paths: Iterable[str]) -> None:
        """New folders with those in them. Each is watched before it is listed."""
        root = self._side.root
        while folders := {
            path
            for path in filter(self._is_folder, paths)
            if ".git" not in path.split("/") and not os.path.lexists(f"{root}/{path}/.git")
        }:
            asked = join_paths(f"./{folder}" for folder in folders)
            # It fails for a folder that is in a submodule.
            ignored = run_git(
                root, "check-ignore", "-z", "--stdin", stdin=asked, accept=(0, 1, 128)
            )
            folders -= {path[2:] for path in split_paths(ignored)}
            if folders:
                watcher.add(folders)
            paths = [f"{folder}/{name}" for folder in folders for name in self._names_in(folder)]

    def _is_folder(self, path: str) -> bool:
        whole = os.path.join(self._side.root, path)
        return os.path.isdir(whole) and not os.path.islink(whole)

    def _names_in(self, folder: str) -> list[str]:
        with suppress(OSError), os.scandir(os.path.join(self._side.root, folder)) as entries:
            return [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        return []

    def _sign(self) -> Signature:
        """The files that a commit, a checkout or an add changes."""
        own, common = self._side.worktree.git_folder, self._side.worktree.common_folder
        files = sign(f"{own}/{name}" for name in ("HEAD", "index", "reftable/tables.list"))
        branch = run_git(self._side.root, "symbolic-ref", "-q", "HEAD", accept=(0, 1))
        shared = "packed-refs", "reftable/tables.list", "info/exclude", *os.fsdecode(branch).split()
        return files | sign(f"{common}/{name}" for name in shared)
