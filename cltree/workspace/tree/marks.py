"""What has happened to each path since cltree started, or since the marks were cleared."""

from __future__ import annotations

import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress

from cltree.workspace.tree.model import Kind, Mark, ancestors, join, moment_key, split

_TEMPORARY = re.compile(
    r"""
    \..*\.sw[a-px] | 4913 | .+~           # Vim's swap file, its write test, and backups
    | \.\#.+ | \#.+\#                     # Emacs
    | .+___jb_(tmp|old)___                # JetBrains
    | \..+\.kate-swp | \.goutputstream-\w+ | .+\.crswap
    | .+\.tmp\.\d+\.[0-9a-f]+             # Claude Code, which writes and then renames
    """,
    re.VERBOSE,
)
# Claude makes them for its sandbox and its worktrees. A file of the project in one is still marked.
_CLAUDES_FOLDERS = ("/.claude", "/.claude/worktrees")


class Marks:
    def __init__(self, root: str) -> None:
        self.moments: dict[str, int] = {}
        """When each path changed, until the app has been told; zero if it lost its mark."""
        self._root = root
        self.changed_folders: set[str] = set()
        self._marks: dict[str, dict[str, tuple[Mark, Kind]]] = defaultdict(dict)
        self._inside: Counter[str] = Counter()

    def own(self, path: str) -> Mark:
        folder, name = split(path)
        found = self._marks.get(folder, {}).get(name)
        return found[0] if found else Mark.NONE

    def shown(self, path: str) -> Mark:
        return self.own(path) or (Mark.INSIDE if path in self._inside else Mark.NONE)

    def shown_in(self, folder: str, kinds: Mapping[str, int]) -> dict[str, Mark]:
        if folder not in self._inside:
            return {}
        holders = {
            name: Mark.INSIDE
            for name, kind in kinds.items()
            if kind == Kind.FOLDER and join(folder, name) in self._inside
        }
        return holders | {name: mark for name, (mark, _) in self._marks.get(folder, {}).items()}

    def deleted_in(self, folder: str) -> dict[str, Kind]:
        entries = self._marks.get(folder, {})
        return {name: kind for name, (mark, kind) in entries.items() if mark == Mark.DELETED}

    def everything(self) -> Iterator[tuple[str, Kind]]:
        for folder, entries in self._marks.items():
            for name, (_, kind) in entries.items():
                yield join(folder, name), kind

    def record(self, path: str, kind: Kind, happened: Mark) -> None:
        """Add an event to a path's story, keeping only the net effect."""
        if kind != Kind.FOLDER and _TEMPORARY.fullmatch(split(path)[1]):
            return
        if kind == Kind.FOLDER and f"/{path}".endswith(_CLAUDES_FOLDERS):
            return
        before = self.own(path)
        self.moments[moment_key(path, kind)] = self._moment_of_change(path)
        if before == Mark.CREATED:
            happened = Mark.NONE if happened == Mark.DELETED else Mark.CREATED
        elif before == Mark.DELETED and happened == Mark.CREATED:
            happened = Mark.NONE if kind == Kind.FOLDER else Mark.MODIFIED
        self.set(path, kind, happened)

    def set(self, path: str, kind: Kind, mark: Mark) -> None:
        before = self.own(path)
        if mark == before:
            return
        folder, name = split(path)
        self.changed_folders.add(folder)
        if mark:
            self._marks[folder][name] = mark, kind
        else:
            del self._marks[folder][name]
            self.moments[moment_key(path, kind)] = 0
        if step := bool(mark) - bool(before):
            for above in ancestors(path):
                self._inside[above] += step
                if self._inside[above] == max(step, 0):  # Its first mark came, or its last went.
                    self.changed_folders.add(split(above)[0])
                if not self._inside[above]:
                    del self._inside[above]

    def clear(self) -> None:
        self.changed_folders.update(self._inside)
        self._marks.clear()
        self._inside.clear()
        self.moments.clear()

    def _moment_of_change(self, path: str) -> int:
        """By the disk's clock, since in a burst a change is noticed late."""
        moment = 0
        for place in (path, *ancestors(path)):
            # A deletion shows on the folder above; a move shows only on the folder that moved.
            if moment and self.own(place) != Mark.CREATED:
                break
            with suppress(OSError):
                moment = max(moment, os.lstat(f"{self._root}/{place}").st_ctime_ns)
        return moment or time.time_ns()
