"""The files that differ from HEAD. A write is guessed at once, and git then has the last word."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from cltree.core.errors import CltreeError
from cltree.core.task import Task
from cltree.workspace import deltas
from cltree.workspace.tree.disk import FOLDER_STAMP
from cltree.workspace.tree.git_status import RepositoryStatus
from cltree.workspace.tree.index import Index
from cltree.workspace.tree.model import Delta, Status, join, split
from cltree.workspace.tree.statuses import Statuses

_MOST_GUESSED, _MOST_NAMED, _MOST_TOLD = 20, 200, 1000
MOST_UNTRACKED = 50_000
Basis = tuple[object, ...]
"""What a count was made from: the file's stamp, its status, and the state of git."""


class Uncommitted:
    def __init__(self, index: Index, statuses: Statuses) -> None:
        self._index, self._statuses = index, statuses
        self._files: dict[str, Delta] = {}
        self._untold: dict[str, Delta | None] = {}
        self._bases: dict[str, Basis] = {}
        self._guessed: dict[str, float] = {}
        self._seen: object = None
        self._job: tuple[Task[dict[str, Delta]], dict[str, Basis]] | None = None

    @property
    def is_settled(self) -> bool:
        return not (self._job or self._untold)

    def take_news(self) -> dict[str, Delta | None]:
        """A part at a time, so that loading it never holds up the pane."""
        return {path: self._untold.pop(path) for path in list(islice(self._untold, _MOST_TOLD))}

    def note_writes(self, paths: Collection[str]) -> None:
        index, by_repository = self._index, dict[str, list[str]]()
        for path in paths if len(paths) <= _MOST_GUESSED else ():
            folder = split(path)[0]
            if path.endswith("/") or folder not in index.folders or index.is_ignored(path):
                continue
            repository = index.ignores.repository_of(folder)
            is_renamed = path in self._files and self._files[path].old_path
            if (
                repository in self._statuses.repositories
                and repository is not None
                and not is_renamed
            ):
                by_repository.setdefault(repository, []).append(path[len(join(repository, "")) :])
        for repository, inner in by_repository.items():
            with suppress(CltreeError, ValueError):
                for name, delta in deltas.guess(
                    os.path.join(index.root, repository), inner
                ).items():
                    self._set(path := join(repository, name), delta)
                    self._bases.pop(path, None)
                    self._guessed[path] = time.monotonic()

    def step(self, is_indexed: bool) -> None:
        if self._job and not self._job[0].is_alive():
            (task, bases), self._job = self._job, None
            with suppress(CltreeError):  # The status names the cause.
                counted = task.result()
                for path, basis in bases.items():
                    if basis[0] == self._index.stamp_of(path):
                        self._set(path, counted.get(path))
                        self._bases[path] = basis
        if not self._job and self._seen != (now := (self._statuses.asked_at, is_indexed)):
            self._seen = now
            self._follow_status()

    def _follow_status(self) -> None:
        asked_at, listed, due = self._statuses.asked_at, set[str](), dict[str, Basis]()
        self._guessed = {path: at for path, at in self._guessed.items() if at >= asked_at}
        work: list[tuple[str, dict[str, Status]]] = []
        for repository, current in self._statuses.repositories.items():
            state, inner_due = hash(tuple(current.state.items())), {}
            for path, status in self._files_of(repository, current):
                listed.add(path)
                basis = self._index.stamp_of(path), status, state * (status != Status.UNTRACKED)
                if self._bases.get(path) != basis:
                    due[path], inner_due[path] = basis, status
            work += [(repository, inner_due)] * bool(inner_due)
        for path in (self._files.keys() | self._bases.keys()) - listed - self._guessed.keys():
            self._set(path, None)
            self._bases.pop(path, None)
        self._job = (Task(_count, self._index.root, work), due) if work else None

    def _files_of(self, repository: str, current: RepositoryStatus) -> Iterator[tuple[str, Status]]:
        index, room = self._index, MOST_UNTRACKED
        for inner, status in current.statuses.items():
            waiting = [join(repository, inner).removesuffix("/")]
            if inner[-1:] not in ("/", ""):
                yield from [(waiting[0], status)] * (waiting[0] not in index.folders)
                continue
            while waiting and room > 0:
                folder = waiting.pop()
                if folder in index.folders and index.ignores.repository_of(folder) == repository:
                    for name, stamp in index.folders[folder].stamps.items():
                        if stamp == FOLDER_STAMP:
                            waiting.append(join(folder, name))
                        else:
                            room -= 1
                            yield join(folder, name), status

    def _set(self, path: str, delta: Delta | None) -> None:
        if self._files.get(path) != delta:
            self._untold[path] = delta
            if delta:
                self._files[path] = delta
            else:
                del self._files[path]


def _count(root: str, work: list[tuple[str, dict[str, Status]]]) -> dict[str, Delta]:
    found: dict[str, Delta] = {}
    for repository, files in work:
        where, start = os.path.join(root, repository), len(join(repository, ""))
        tracked = [path[start:] for path, status in files.items() if status != Status.UNTRACKED]
        if tracked:  # Git finds a rename only if it is given both names.
            is_few = len(tracked) <= _MOST_NAMED and Status.RENAMED not in files.values()
            compared = deltas.compare(where, deltas.head_or_nothing(where), tracked * is_few)
            found |= {join(repository, path): delta for path, delta in compared.items()}
        new = (path for path, status in files.items() if status == Status.UNTRACKED)
        found |= {path: deltas.untracked(os.path.join(root, path)) for path in new}
    return found
