"""Every unignored entry under the root. Marks come from comparing the disk with it."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from cltree.core.rule_files import IGNORE_FILE
from cltree.workspace.tree.contents import Contents
from cltree.workspace.tree.disk import FOLDER_STAMP, KIND_BITS, SIZE_BITS, read_folder, stamp_of
from cltree.workspace.tree.early import early_marks
from cltree.workspace.tree.ignores import GIT_FOLDER, Ignores, is_inner_worktree
from cltree.workspace.tree.marks import Marks
from cltree.workspace.tree.model import (
    ROOT,
    Kind,
    Listing,
    Mark,
    ancestors,
    join,
    make_listing,
    split,
)


@dataclass(slots=True)
class Folder:
    stamps: dict[str, int] = field(default_factory=dict)
    ignored: dict[str, int] = field(default_factory=dict)
    is_new: bool = False
    """It appeared while cltree watched, so whatever it holds was created."""
    was_read: bool = False
    is_stale: bool = True
    """Its entries must be judged again, and its subfolders renewed."""
    problem: str = ""
    listed_ns: int = 0
    """Its modification time when the audit last listed it."""


@dataclass(slots=True)
class _Reading:
    folder: Folder
    names: Collection[str] | None
    stamps: dict[str, int]
    early_marks: dict[str, Mark]
    unjudged: dict[str, bool]


class Index:
    def __init__(self, root: str, ignores: Ignores, since_ns: int) -> None:
        self.root = root
        self.ignores = ignores
        self.marks = Marks(root)
        self.contents = Contents(root)
        self.folders = {ROOT: Folder()}
        self.waiting: dict[str, None] = {ROOT: None}
        """Folders to watch and then read, in order."""
        self.changed_folders: set[str] = set()
        self.arrivals: list[str] | None = None
        """Collects the paths that are added, once search has asked for them."""
        self.disturbed: set[str] = set()
        """Folders in which something happened that may change git's status."""
        self.rewritten: dict[str, int] = {}
        """Files that were marked though their size is the same, with their stamps."""
        self.size = 0
        self._since_ns = since_ns

    def listing(self, path: str, show_hidden: bool, *, show_ignored: bool = False) -> Listing:
        folder = self.folders.get(path) or Folder()
        kinds = {name: stamp & KIND_BITS for name, stamp in folder.stamps.items()}
        kinds.update(self.marks.deleted_in(path))
        if show_ignored:
            kinds.update((name, stamp & KIND_BITS) for name, stamp in folder.ignored.items())
            kinds.pop(GIT_FOLDER, None)
        return make_listing(kinds, self.marks.shown_in(path, kinds), show_hidden, folder.problem)

    def stamp_of(self, path: str) -> int | None:
        parent, name = split(path)
        return self.folders[parent].stamps.get(name) if parent in self.folders else None

    def kind_of(self, path: str) -> Kind | None:
        stamp = self.stamp_of(path)
        return None if stamp is None else Kind(stamp & KIND_BITS)

    def is_ignored(self, path: str) -> bool:
        for parent in ancestors(path):
            if parent in self.folders:
                return split(path)[1] in self.folders[parent].ignored
            path = parent
        return False

    def paths(self) -> Iterator[str]:
        for path, folder in self.folders.items():
            yield from map(join(path, "").__add__, folder.stamps)

    def clear_marks(self) -> None:
        self.marks.clear()
        self.rewritten.clear()
        self._since_ns = time.time_ns()
        self.contents.start_over(())

    def remember_contents(self) -> None:
        self.contents.start_over(
            (path, stamp)
            for parent, folder in self.folders.items()
            for name, stamp in folder.stamps.items()
            if stamp & KIND_BITS == Kind.FILE and not self.marks.own(path := join(parent, name))
        )

    def renew(self, path: str) -> None:
        """Have a folder, and in turn all below it, watched, read and judged afresh."""
        self.folders[path].is_stale = True
        self.waiting[path] = None

    def read(self, wanted: Mapping[str, Collection[str] | None]) -> None:
        """Bring some folders up to date: the named entries of each, or all of them."""
        readings = {
            path: self._look(path, wanted[path]) for path in sorted(wanted) if path in self.folders
        }
        ignored = self.ignores.among({path: each.unjudged for path, each in readings.items()})
        stale = {path for path, each in readings.items() if each.folder.is_stale}
        for path in stale:
            self.folders[path].is_stale = False
        for path, reading in readings.items():
            if self.folders.get(path) is reading.folder:  # Its parent may just have dropped it.
                has_git = GIT_FOLDER in reading.stamps or GIT_FOLDER in reading.folder.ignored
                if has_git and path != ROOT and is_inner_worktree(self.root, path):
                    parent, name = split(path)  # Git makes the folder first, and its link after.
                    self._remove(parent, name, deleted=False)
                    self.folders[parent].ignored[name] = FOLDER_STAMP
                else:
                    self._apply(path, reading, ignored, path in stale)

    def _look(self, path: str, names: Collection[str] | None) -> _Reading:
        folder = self.folders[path]
        if folder.is_stale or folder.problem:
            names = None
        where = os.path.join(self.root, path).rstrip("/") or "/"
        problem = ""
        try:
            found = read_folder(where, names)
            if not found and path == ROOT and not os.path.isdir(where):
                problem = "the folder is gone"
        except OSError as error:
            found, names, problem = {}, None, error.strerror or "unreadable"
        if problem != folder.problem:
            folder.problem = problem
            self.changed_folders.add(path)
            if not problem:
                self.renew(path)
        stamps = {name: stamp_of(status) for name, status in found.items()}
        if folder.was_read and _rules_changed(folder, names, stamps):
            self.ignores.forget_tracked()
            self.disturbed.add(path)
            folder.is_stale = True
            if names is not None:
                return self._look(path, None)
        if folder.is_stale:
            self.ignores.forget(path)
        unjudged = {
            name: stamp == FOLDER_STAMP
            for name, stamp in stamps.items()
            if folder.is_stale or not _same_kind(stamp, _known_stamp(folder, name))
        }
        early = {}
        if not (folder.was_read or folder.is_new or problem):
            in_repository = self.ignores.repository_of(path) is not None
            early = early_marks(where, found, self._since_ns, in_repository=in_repository)
        return _Reading(folder, names, stamps, early, unjudged)

    def _apply(self, path: str, reading: _Reading, ignored: set[str], was_stale: bool) -> None:
        folder, prefix = reading.folder, join(path, "")
        asked = [*folder.stamps, *folder.ignored] if reading.names is None else reading.names
        is_unreadable = bool(folder.problem) and os.path.lexists(os.path.join(self.root, path))
        for name in asked:
            if name not in reading.stamps:
                if folder.ignored.pop(name, None) is not None:
                    self.changed_folders.add(path)
                self._remove(path, name, deleted=not is_unreadable)
        is_arrival = folder.was_read or folder.is_new
        for name, stamp in reading.stamps.items():
            entry = prefix + name
            if name in reading.unjudged:
                is_ignored = name == GIT_FOLDER or entry in ignored
            else:
                is_ignored = name in folder.ignored
            before = folder.stamps.get(name)
            if is_ignored:
                if not _same_kind(stamp, folder.ignored.get(name)):
                    self.changed_folders.add(path)
                    self.marks.set(entry, Kind(stamp & KIND_BITS), Mark.NONE)
                folder.ignored[name] = stamp
                self._remove(path, name, deleted=False)
            elif not _same_kind(stamp, before):
                if before is not None:
                    self._remove(path, name, deleted=True)
                was_ignored = folder.ignored.pop(name, None) is not None
                is_back = self.marks.own(entry) == Mark.DELETED  # Perhaps while it was ignored.
                is_created = is_back or (is_arrival and not was_ignored)
                mark = Mark.CREATED if is_created else reading.early_marks.get(name)
                self._add(path, name, stamp, mark)
            elif stamp != before:
                folder.stamps[name] = stamp
                self._modify(entry, stamp, before or 0)
            elif was_stale and stamp == FOLDER_STAMP:
                self.renew(entry)
        for name in reading.early_marks.keys() - reading.stamps.keys():
            self.marks.record(prefix + name, Kind.FILE, Mark.DELETED)
            self.disturbed.add(path)
        folder.was_read, folder.is_new = not is_unreadable, False
        # A cache that ignores itself, as pytest's does, is no change.
        if folder.ignored and not folder.stamps and self.marks.own(path) == Mark.CREATED:
            self.marks.set(path, Kind.FOLDER, Mark.NONE)

    def _modify(self, path: str, stamp: int, before: int) -> None:
        self.disturbed.add(split(path)[0])
        is_first = not self.marks.own(path) or path in self.rewritten
        self.rewritten.pop(path, None)
        is_unchanged = self.contents.is_unchanged(path, stamp)
        if is_unchanged:
            self.marks.set(path, Kind.FILE, Mark.NONE)
            return
        if is_unchanged is None and is_first and not (stamp ^ before) & SIZE_BITS:
            self.rewritten[path] = stamp
        self.marks.record(path, Kind(stamp & KIND_BITS), Mark.MODIFIED)

    def _add(self, parent: str, name: str, stamp: int, mark: Mark | None) -> None:
        path = join(parent, name)
        self.folders[parent].stamps[name] = stamp
        self.changed_folders.add(parent)
        self.size += 1
        if self.arrivals is not None:
            self.arrivals.append(path)
        if mark:
            self.disturbed.add(parent)
            self.marks.record(path, Kind(stamp & KIND_BITS), mark)
            if self.contents.is_unchanged(path, stamp):
                self.marks.set(path, Kind.FILE, Mark.NONE)
        if stamp == FOLDER_STAMP:
            self.folders[path] = Folder(is_new=mark == Mark.CREATED)
            self.changed_folders.add(path)
            self.waiting[path] = None

    def _remove(self, parent: str, name: str, *, deleted: bool) -> None:
        stamp = self.folders[parent].stamps.pop(name, None)
        if stamp is None:
            return
        path = join(parent, name)
        self.changed_folders.add(parent)
        self.disturbed.add(parent)
        self.size -= 1
        if stamp == FOLDER_STAMP:
            for inner in list(self.folders[path].stamps):
                self._remove(path, inner, deleted=deleted)
            del self.folders[path]
            self.changed_folders.add(path)
            self.waiting.pop(path, None)
            self.ignores.forget(path)
        if deleted:
            self.marks.record(path, Kind(stamp & KIND_BITS), Mark.DELETED)
        else:
            self.marks.set(path, Kind(stamp & KIND_BITS), Mark.NONE)


def _known_stamp(folder: Folder, name: str) -> int | None:
    return folder.stamps.get(name, folder.ignored.get(name))


def _same_kind(stamp: int, other: int | None) -> bool:
    return other is not None and stamp & KIND_BITS == other & KIND_BITS


def _rules_changed(folder: Folder, names: Collection[str] | None, stamps: dict[str, int]) -> bool:
    return any(
        stamps.get(name) != _known_stamp(folder, name)
        for name in (IGNORE_FILE, GIT_FOLDER)
        if names is None or name in names
    )
