"""One checkout as a side of a collision: its commit, and the files that differ from that."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from cltree.conversations.collisions.history import History
from cltree.conversations.collisions.model import Work
from cltree.core.diff import is_binary
from cltree.core.file_times import is_settled
from cltree.core.git import split_paths
from cltree.workspace.committed import LARGEST, is_normalised
from cltree.workspace.placeholders import is_placeholder_at
from cltree.workspace.worktrees import Worktree

MOST_NAMED = 200
"""With more paths than this, git is quicker to look at all."""


class Side:
    def __init__(self, worktree: Worktree, prefix: str, history: History) -> None:
        self.worktree, self._prefix, self._history = worktree, prefix, history
        self.root = os.path.normpath(os.path.join(worktree.top, prefix))
        self.is_main = not worktree.is_linked
        self.created = 0
        with suppress(OSError):  # Git writes this once, as it adds a worktree.
            self.created = os.stat(os.path.join(worktree.git_folder, "commondir")).st_mtime_ns
        self.head = self.fork = self.main_head = ""
        """`fork` is the last commit that it shares with the main checkout's branch."""
        self.uncommitted: dict[str, int] = {}
        """Each with a stamp that changes with the file."""
        self._untracked: set[str] = set()
        self._untracked_lines: dict[tuple[str, int], int] = {}
        self._work: tuple[object, Work] = None, Work()

    def scan(self, paths: Collection[str] | None = None) -> None:
        """Look at the whole checkout, or only at some files and folders."""
        if paths is None or len(paths) > MOST_NAMED or not self.head:
            self.head, paths = self._history.head(self.root), None
        elif not paths:
            return
        options = "--porcelain", "-z", "--untracked-files=all", "--no-renames"
        output = self._history.git(self.root, "status", *options, "--", *(paths or ["."]))
        folders = tuple(f"{path}/" for path in paths or ())
        self.uncommitted = {
            path: stamp
            for path, stamp in self.uncommitted.items()
            if folders and not f"{path}/".startswith(folders)
        }
        self._untracked &= self.uncommitted.keys()
        for record in split_paths(output):
            whole = os.path.join(self.root, path := record[3 + len(self._prefix) :])
            if not (path.endswith("/") or is_placeholder_at(whole)):  # The first is a repository.
                self.uncommitted[path] = _stamp(whole)
                self._untracked.update([path] * record.startswith("??"))

    def follow(self, main_head: str) -> None:
        self.main_head = main_head
        self.fork = self._history.merge_base(self.head, main_head) or self.head

    def changed_since(self, commit: str) -> frozenset[str]:
        return self._history.changed(commit, self.head).union(self.uncommitted)

    def state_of(self, path: str) -> tuple[object, ...]:
        """What a verdict on the file depends on."""
        return self.root, self.head, self.main_head, self.uncommitted.get(path)

    def content(self, path: str) -> bytes | None:
        """As a commit would hold it."""
        if path not in self.uncommitted:
            return self._history.content(self.head, path)
        data = read_file(os.path.join(self.root, path))
        if data and b"\r\n" in data and is_normalised(Path(self.root), path):
            return data.replace(b"\r\n", b"\n")
        return data

    def has_landed(self, path: str) -> bool:
        """Whether the main branch has the same file, as after a squash."""
        return not self.is_main and self.content(path) == self._history.content(
            self.main_head, path
        )

    def work(self) -> Work:
        state = self.head, self.fork, dict(self.uncommitted)
        if state != self._work[0]:
            self._work = state, self._count()
        return self._work[1]

    def _count(self) -> Work:
        paths = self.changed_since(self.fork)
        tracked, new = (paths - self._untracked, self._untracked) if self.head else ((), paths)
        known, self._untracked_lines = self._untracked_lines, {}
        for path in new:
            if (key := (path, self.uncommitted[path])) not in known:
                data = read_file(os.path.join(self.root, path)) or b""
                known[key] = 0 if is_binary(data) else len(data.splitlines())
            self._untracked_lines[key] = known[key]
        added, removed, files = sum(self._untracked_lines.values()), 0, len(new)
        if tracked:
            # Not `git diff`, which may write the index.
            options = "-z", "--numstat", "-M", "--relative", self.fork
            named = tracked if len(tracked) <= MOST_NAMED else ()
            output = self._history.git(self.root, "diff-index", *options, "--", *named)
            for field in (fields := iter(split_paths(output))):
                *counts, path = field.split("\t", 2)
                if (path or (next(fields), next(fields))[1]) in tracked:
                    more, fewer = (int(count) if count.isdigit() else 0 for count in counts)
                    added, removed, files = added + more, removed + fewer, files + 1
        return Work(added, removed, files)


def read_file(path: str) -> bytes | None:
    """A link is its target's name. A file that is too large stands as a short binary one."""
    with suppress(OSError):
        if stat.S_ISLNK((status := os.lstat(path)).st_mode):
            return os.fsencode(os.readlink(path))
        if stat.S_ISREG(status.st_mode):
            if status.st_size > LARGEST:
                return b"\0" + os.fsencode(path)
            with open(path, "rb") as file:
                return file.read()
    return None


def _stamp(path: str) -> int:
    try:
        status = os.lstat(path)
    except OSError:
        return 0
    now = time.time_ns()
    return hash((status.st_ctime_ns, status.st_size)) if is_settled(status, now) else now
