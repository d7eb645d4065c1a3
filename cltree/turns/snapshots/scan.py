"""Taking a snapshot. The checkout's index remembers the last one, so only changes are read."""

from __future__ import annotations

import json
import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from cltree.core.file_names import Spellings
from cltree.core.git import GitError, join_paths
from cltree.core.rule_files import IGNORE_FILE
from cltree.core.secrets import looks_secret
from cltree.core.state import state_dir
from cltree.core.task import Task, together
from cltree.turns.model import (
    ABSENT,
    GENERATED,
    SECRET,
    STASH,
    STORAGE,
    Version,
    change_time,
    folders_of,
    why_not_to_save,
)
from cltree.turns.records import open_records
from cltree.turns.snapshots.arrivals import arrivals
from cltree.turns.snapshots.attributes import attributes_of, owner_of, usual_mode
from cltree.turns.snapshots.folders import Folders
from cltree.turns.snapshots.index import RECORDED, is_recorded, is_whole
from cltree.turns.snapshots.inventory import take_inventory, unsaved
from cltree.turns.snapshots.listing import list_folder, names, without_shared_stretches
from cltree.turns.snapshots.snapshot import (
    Snapshot,
    add_snapshot,
    current_notes,
    newest,
    replace_notes,
)
from cltree.turns.vcs import Storage
from cltree.workspace.checkout import Checkout
from cltree.workspace.object_store import GitFolder
from cltree.workspace.placeholders import is_placeholder
from cltree.workspace.worktrees import is_other_worktree

_MEMORY = "scan.json"
_GIT_CLOCK_TICK = 2 * 10**9
"""Git may compare times by the second, so it can miss a change this soon after the last."""
_FEW = 100
_BATCH = 5000
"""Git's time to write a pack in one pass grows with the square of the files in it."""
# A split index keeps the changes in a small file of their own. Others may still read the last one.
_SMALL_WRITES = {"core.splitIndex": "true", "splitIndex.sharedIndexExpire": "1.minute.ago"}
# A loose object takes a whole disk block. "Big" files go straight into a pack.
_BULK = {"core.bigFileThreshold": "1", "core.splitIndex": "false"}


class _Memory(NamedTuple):
    """What the last scan leaves for the next."""

    umask: int
    owner: str
    started: int
    recent: dict[str, int]
    """The change times of files that were too fresh for git to vouch for."""
    folders: dict[str, int]
    ignored: list[str]


def take_snapshot(checkout: Checkout, index: GitFolder, *, is_quick: bool = False) -> Snapshot:
    """The caller holds the checkout's lock. A quick one misses a change to git's own rules."""
    with suppress(GitError):  # A file may have changed while git read it.
        return _Scan(checkout, index, is_quick=is_quick).run()
    with suppress(GitError):
        return _Scan(checkout, index).run()
    checkout.repository.store.doubt()
    index.discard("index")  # It may name objects that are lost.
    return _Scan(checkout, index).run()


def is_inventory_current(index: GitFolder, root: str, snapshot: Snapshot) -> bool:
    """Whether the ignored files, which nothing watches, are as the snapshot noted them."""
    try:
        with open(index.path(_MEMORY)) as file:
            ignored = _Memory(**json.load(file)).ignored
    except (OSError, ValueError, TypeError):
        return False
    found = take_inventory(root, ignored, snapshot.notes, Storage(root))
    noted = (path for path, note in snapshot.notes.items() if note.is_ignored or path == STASH)
    return found.items() <= snapshot.notes.items() and all(path in found for path in noted)


class _Scan:
    def __init__(self, checkout: Checkout, index: GitFolder, *, is_quick: bool = False) -> None:
        self._checkout, self._index, self._started = checkout, index, time.time_ns()
        touched = _find_touched(index)  # It takes the longest, so it starts first.
        if not is_whole(index, is_quick=is_quick):
            index.discard("index")
        self._is_quick = is_quick
        self._prefix = os.path.join(self._checkout.root, "")
        self._real_folders = {"": True}
        self._storage, self._spellings = (
            Storage(self._checkout.root),
            Spellings(self._checkout.root),
        )
        with open_records(self._checkout) as records:
            self._earlier, (_, self._last_tree) = current_notes(records), newest(records)
        self._last, self._notes = self._recall()
        self._touched = touched if os.path.exists(index.path("index")) else Task(set[str])
        self._secrets = {
            (note.inode, note.modified)
            for path, note in self._earlier.items()
            if note.why_unsaved == SECRET or (note.modified and looks_secret(path))
        }
        self._recent: dict[str, int] = {}
        self._renamed: dict[str, os.stat_result] = {}
        """Saved files in folders that have changed, so that their names may be new."""
        self._folders = Folders(self._checkout.root, self._notes, self._last.folders, self._started)

    def run(self) -> Snapshot:
        index, last = self._index, self._last
        touched, listing, ignored, indexed = self._survey()
        listed, held = map(_decoded, without_shared_stretches(listing, indexed))
        new = self._with_inner_repositories(listed, ignored, held)
        ignored = set(map(self._spellings.of, ignored))
        self._folders.update(ignored, set(last.ignored), self._storage)
        gone = held - listed
        if missed := self._missed_by_git() - touched:
            named = missed if len(missed) <= _FEW else ()
            missed &= _decoded(names(index.git("ls-files", "-z", "--", *named)))
        doubtful = new | (touched | missed) - gone
        if self._spellings.is_case_blind:
            doubtful, gone = self._respell(doubtful, gone, indexed)
        if not self._earlier and len(doubtful) > _BATCH:
            self._add_first_files(sorted(doubtful), sorted(ignored))
            doubtful = set()
        wanted = {path for path in doubtful if self._examine(path)}
        for path in gone:
            self._notes.pop(path, None)
            if self._is_present(path):  # No longer listed is not the same as deleted.
                ignored.add(path)
        self._note_arrivals(gone | missed | touched)
        self._notes |= take_inventory(
            self._checkout.root, ignored - self._notes.keys(), self._earlier, self._storage
        )
        # In this order, a kill at any point leaves the rest for the next scan to find.
        self._update_index("--force-remove", sorted(gone | missed | touched - wanted))
        if wanted:
            index.discard(RECORDED)
        self._remember(sorted(ignored))
        self._add(sorted(wanted))
        tree = self._last_tree
        # Git would read the whole index only to find that it is as it was.
        if not (tree and is_recorded(index)):
            tree = index.git("write-tree", settings=_SMALL_WRITES).decode().strip()
        with open_records(self._checkout, writes=True) as records:
            key = add_snapshot(records, tree, last.umask, last.owner)
        os.close(os.open(index.path(RECORDED), os.O_WRONLY | os.O_CREAT, 0o600))
        return Snapshot(key, tree, last.umask, last.owner, self._notes)

    def _survey(self) -> tuple[set[str], bytes, set[str], bytes]:
        """What git finds touched, lists and ignores, and what the index holds.

        A quick one leaves out of both listings the parts where no name has come or gone.
        """
        index, touched = self._index, self._touched
        folders = Task(self._folders.find_changes)
        if self._is_quick and is_recorded(index):
            folders.result()
            if (parts := self._changed_parts()) is not None:
                listing, ignored, indexed = self._list(parts) if parts else (b"", set(), b"")
                if not any(path.endswith(IGNORE_FILE) for path in touched.result()):
                    inside = tuple(f"{part}/" for part in parts)
                    ignored.update(p for p in self._last.ignored if not f"{p}/".startswith(inside))
                    left_out = (p for p in self._left_out if not f"{p}/".startswith(inside))
                    return touched.result(), listing + join_paths(left_out), ignored, indexed
        (listing, ignored, indexed), *_ = together(self._list, touched.result, folders.result)
        return touched.result(), listing, ignored, indexed

    def _list(self, parts: Sequence[str] = ()) -> tuple[bytes, set[str], bytes]:
        (listing, ignored), indexed = together(
            lambda: list_folder(self._index, parts=parts),
            lambda: self._index.git("ls-files", "-z", "--", *parts),
        )
        return listing, _decoded(ignored), indexed

    @cached_property
    def _left_out(self) -> list[str]:
        return [
            path
            for path, note in self._earlier.items()
            if note.why_unsaved not in ("", STORAGE) and not note.is_ignored
        ]

    def _changed_parts(self) -> list[str] | None:
        """Files and folders that hold every name that came or went. None stands for the whole."""
        changed, parts = self._folders.changed, set()
        if not changed:
            return []
        if self._spellings.is_case_blind or len(changed) > _FEW:
            return None
        for folder in changed - {""}:
            # A repository's own files say what is tracked, and an inner one is listed by itself.
            inner = (f"{self._prefix}{each}.git" for each in (*folders_of(folder), folder))
            if self._storage.holds(folder) or any(map(os.path.lexists, inner)):
                return None
            parts.add(folder[:-1])
        if "" in changed:
            known = (path.removesuffix("/") for path in (*self._last.ignored, *self._left_out))
            names = {*os.listdir(self._prefix), *(path for path in known if "/" not in path)}
            new = {name for name in names if f"{name}/" not in self._folders.stamps}
            rules_changed = change_time(self._prefix + IGNORE_FILE)
            if rules_changed > self._last.started - _GIT_CLOCK_TICK or (
                IGNORE_FILE in names and rules_changed < 0
            ):
                return None
            if ".git" in new and change_time(f"{self._prefix}.git") not in range(
                self._last.started
            ):
                return None
            parts |= new
        return sorted(parts) if len(parts) <= _FEW else None

    def _recall(self) -> tuple[_Memory, dict[str, Version]]:
        """With the notes that hold until a path is seen to change."""
        with suppress(OSError, ValueError, TypeError), open(self._index.path(_MEMORY)) as file:
            memory = _Memory(**json.load(file))
            if self._earlier:
                return memory, {
                    path: note
                    for path, note in self._earlier.items()
                    if path in memory.folders or not (note.why_unsaved or path.endswith("/"))
                }
        self._index.discard("index")
        os.umask(umask := os.umask(0o077))
        return _Memory(umask, owner_of(os.stat(self._prefix)), 0, {}, {}, []), {}

    def _remember(self, ignored: list[str]) -> None:
        if self._notes != self._earlier:
            with open_records(self._checkout, writes=True) as records:
                replace_notes(records, self._earlier, self._notes)
            self._earlier = dict(self._notes)
        memory = self._last._replace(started=self._started, recent=self._recent, ignored=ignored)
        with open(self._index.path(f"{_MEMORY}.new"), "w") as file:
            file.write(json.dumps(memory._asdict()))
        os.replace(file.name, self._index.path(_MEMORY))

    def _with_inner_repositories(
        self, listed: set[str], ignored: set[str], held: set[str]
    ) -> set[str]:
        """Adds their paths to the first two sets. Returns the listed paths that are not held."""
        own = os.path.join(os.path.realpath(state_dir()), "")
        if own.startswith(self._prefix):
            ignored.add(own := own.removeprefix(self._prefix))
            self._notes[own] = Version(why_unsaved=GENERATED)
        new, pending = set(), list(listed - held)
        while pending:
            path = pending.pop()
            folder = path.removesuffix("/")
            if path.startswith(own):
                listed.discard(path)
            elif not (os.access(f"{self._prefix}{folder}/.git", os.F_OK) and self._is_real(folder)):
                new.add(path)
            elif is_other_worktree(self._checkout.root, self._prefix + folder):
                listed.discard(path)
                ignored.add(f"{folder}/")
            else:
                listing, inner_ignored = list_folder(self._index, os.fsencode(folder))
                inner = {f"{folder}/{name}" for name in _decoded(names(listing))}
                listed |= inner
                ignored |= {f"{folder}/{name}" for name in _decoded(inner_ignored)}
                pending += inner - held
        return new

    def _missed_by_git(self) -> set[str]:
        missed = set()
        for path, changed in self._last.recent.items():
            with suppress(OSError):
                if os.lstat(self._prefix + path).st_ctime_ns != changed:
                    missed.add(path)
                elif changed > self._started - _GIT_CLOCK_TICK:
                    self._recent[path] = changed
        return missed

    def _respell(
        self, doubtful: set[str], gone: set[str], indexed: bytes
    ) -> tuple[set[str], set[str]]:
        """Git goes on listing a file under the name that it had before its case was changed."""
        if renamed := tuple(map(os.fsencode, self._folders.gone)):
            doubtful |= (
                _decoded({path for path in names(indexed) if path.startswith(renamed)}) - gone
            )
        spelled = {self._spellings.of(path) for path in doubtful}
        return spelled, (gone | doubtful) - spelled

    def _examine(self, path: str) -> bool:
        """Whether to save the file. Notes what is unusual about it, or why not."""
        whole, earlier = self._prefix + path, self._notes.pop(path, ABSENT)
        folder, slash, _ = path.rpartition("/")
        if not self._is_real(folder):
            return False
        if (secret := self._earlier.get(path, ABSENT)).why_unsaved == SECRET:
            with suppress(OSError):  # Every scan comes by these, and the rules are slow to load.
                if secret == unsaved(SECRET, os.lstat(whole)):
                    self._notes[path] = secret
                    return False
        if self._storage.holds(folder + slash):
            return False
        try:
            status = os.lstat(whole)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            self._notes[path] = Version(why_unsaved="it cannot be read")
            return False
        if stat.S_ISDIR(status.st_mode) or is_placeholder(path, status):
            return False
        reason = why_not_to_save(self._checkout.root, path, status.st_size)
        if (status.st_ino, status.st_mtime_ns) in self._secrets:  # Under a new name.
            reason = SECRET
        if reason := STORAGE if self._storage.holds(path) else reason or _obstacle(whole, status):
            self._notes[path] = unsaved(reason, status)
            return False
        note = attributes_of(whole, status)
        if earlier.arrived:
            note = note._replace(arrived=earlier.arrived)
        if note != Version(usual_mode(note.mode, self._last.umask), owner=self._last.owner):
            self._notes[path] = note
        if status.st_ctime_ns > self._started - _GIT_CLOCK_TICK:
            self._recent[path] = status.st_ctime_ns
        if self._last.started and folder + slash in self._folders.changed:
            self._renamed[path] = status
        return True

    def _note_arrivals(self, departed: set[str]) -> None:
        index, since, earlier = self._index, self._last.started, self._earlier
        for path in arrivals(index, self._renamed, since=since, earlier=earlier, departed=departed):
            status = self._renamed[path]
            note = attributes_of(self._prefix + path, status)
            self._notes[path] = note._replace(
                inode=status.st_ino, size=status.st_size, arrived=self._started
            )

    def _is_real(self, folder: str) -> bool:
        """Whether no link leads to it."""
        if folder not in self._real_folders:
            is_link = os.path.islink(self._prefix + folder)
            self._real_folders[folder] = not is_link and self._is_real(folder.rpartition("/")[0])
        return self._real_folders[folder]

    def _is_present(self, path: str) -> bool:
        try:
            is_folder = stat.S_ISDIR(os.lstat(self._prefix + path).st_mode)
        except OSError as error:
            return isinstance(error, PermissionError)
        is_real = self._is_real(path.rpartition("/")[0]) and self._spellings.of(path) == path
        return is_real and not is_folder

    def _add(self, paths: list[str]) -> None:
        settings = _BULK if len(paths) > _FEW else None
        for start in range(0, len(paths), _BATCH):
            self._update_index("--add", paths[start : start + _BATCH], settings)

    def _add_first_files(self, paths: list[str], ignored: list[str]) -> None:
        """Git saves one batch while the next is examined. A file's note is stored before it is."""
        adding = Task(lambda: None)
        try:
            for start in range(0, len(paths), _BATCH):
                wanted = list(filter(self._examine, paths[start : start + _BATCH]))
                self._remember(ignored)
                adding.result()
                adding = Task(self._update_index, "--add", wanted, _BULK)
        finally:
            adding.result()

    def _update_index(
        self, action: str, paths: list[str], settings: dict[str, str] | None = None
    ) -> None:
        if paths:
            self._index.discard(RECORDED)
            arguments = ("update-index", action, "--remove", "--replace", "-z", "--stdin")
            self._index.git(*arguments, stdin=join_paths(paths), settings=settings or _SMALL_WRITES)


def _find_touched(index: GitFolder) -> Task[set[str]]:
    return Task(lambda: _decoded(names(index.git("diff-files", "-z", "--name-only"))))


def _decoded(paths: set[bytes]) -> set[str]:
    return set(map(os.fsdecode, paths))


def _obstacle(whole: str, status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return "git cannot hold its name" if ".gitmodules" in whole.lower().split("/") else ""
    if not stat.S_ISREG(status.st_mode):
        return "it is not a regular file"
    return "" if os.access(whole, os.R_OK) else "it cannot be read"
