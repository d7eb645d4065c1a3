"""Tells what a run left in the hub from a person's work there, and sets it aside.

It goes by when a file last changed: a look at the files after each run would cost a git status.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError
from cltree.core.git import join_paths
from cltree.core.lock import Lock
from cltree.hub import clone, work
from cltree.hub.git import Git
from cltree.hub.place import HubPlace
from cltree.hub.stored import load, some_of, store

_SPANS_KEPT = 1000
_PATTERN_SYNTAX = re.compile(r"[\\*?\[ ]")


@contextmanager
def recording(place: HubPlace) -> Iterator[int]:
    """What changes in the hub during the block is a run's. Gives the time of its start."""
    with _spans(place) as (spans, start):
        spans.append([start, 0])
    try:
        yield start
    finally:
        with suppress(CltreeError, OSError), _spans(place) as (spans, end):
            spans[spans.index([start, 0])][1] = end


def keep_in_place(hub: Git, since: int) -> None:
    """Have git ignore what a setup made, which later runs need."""
    new = [
        "/" + _PATTERN_SYNTAX.sub(r"\\\g<0>", each.path).replace("\n", "?") + "\n"
        for each in work.differences(hub)
        if each.is_untracked and min(_times(hub.folder / each.path)) >= since
    ]
    if new:
        path = hub.folder / ".git" / "info" / "exclude"
        old = path.read_bytes() + b"\n" if path.exists() else b""
        write_atomically(path, old + os.fsencode("".join(new)))


class Leftovers:
    """For a sync, which has the hub to itself."""

    def __init__(self, place: HubPlace) -> None:
        self._place, self._aside = place, Path()
        self._spans = _stored(place)
        if not all(end for _, end in self._spans):  # A run was killed.
            with _spans(place) as (spans, now):
                self._spans = spans[:] = [[start, end or now] for start, end in spans]

    def include(self, path: Path) -> bool:
        is_linked = (path / ".git").is_file()  # Moving a worktree would break it.
        return bool(self._spans) and not is_linked and all(map(self._is_in_a_run, _times(path)))

    def clear(self, hub: Git, found: list[work.Difference]) -> list[str]:
        """Set all of these aside; or none, and return those that are someone's work."""
        places = list(self._by_repository(hub, found))
        own = [git.folder / each.path for git, listed in places for each in listed]
        if own := [path for path in own if not self.include(path)]:
            return [str(path.relative_to(hub.folder)) for path in own]
        for git, listed in places:
            self.set_aside(git, [each.path for each in listed])
            if tracked := [f":(literal){each.path}" for each in listed if not each.is_untracked]:
                from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
                git.run("restore", "-SW", "--source=HEAD", *from_input, stdin=join_paths(tracked))
        return []

    def set_aside(self, git: Git, paths: list[str]) -> None:
        if not (paths := [path for path in paths if work.files_at(git, path)]):
            return
        if not self._aside.name:
            self._aside = clone.new_aside_folder(self._place)
        for path in (git.folder / name for name in paths):
            if os.path.lexists(path) and path.parent.resolve() == path.parent:
                target = self._aside / path.relative_to(self._place.clone)
                target.parent.mkdir(parents=True, exist_ok=True)
                path.rename(target)
        git.journal.warn(f"an earlier run left {some_of(paths)}; moved to {self._aside}")

    def _by_repository(
        self, git: Git, found: list[work.Difference]
    ) -> Iterator[tuple[Git, list[work.Difference]]]:
        own = []
        for each in found:
            inner = replace(git, folder=git.folder / each.path)
            is_submodule = not each.is_untracked and (inner.folder / ".git").exists()
            if is_submodule and not each.has_moved and (inside := work.differences(inner)):
                yield from self._by_repository(inner, inside)
            else:
                own.append(each)
        yield git, own

    def _is_in_a_run(self, time: int) -> bool:
        return any(start <= time <= end for start, end in reversed(self._spans))


def _times(path: Path) -> Iterator[int]:
    """When it changed, with all below it. For a deleted file, when its folder did."""
    if not os.path.lexists(path):
        yield next(each for each in path.parents if os.path.lexists(each)).lstat().st_ctime_ns
        return
    yield path.lstat().st_ctime_ns
    if not path.is_symlink():
        for folder, _, names in os.walk(path):
            yield from (os.lstat(os.path.join(folder, name)).st_ctime_ns for name in names)


def _record(place: HubPlace) -> Path:
    return place.clone / ".git" / "cltree-runs.json"


def _stored(place: HubPlace) -> list[list[int]]:
    return list((load(_record(place)) or {}).get("spans", []))


@contextmanager
def _spans(place: HubPlace) -> Iterator[tuple[list[list[int]], int]]:
    """The runs' starts and ends, to be changed; and the time by the file system's clock."""
    with Lock(place.folder / "runs.lock") as lock:
        os.utime(lock)
        spans = _stored(place)
        yield spans, os.fstat(lock).st_ctime_ns
        store(_record(place), {"spans": spans[-_SPANS_KEPT:]})
