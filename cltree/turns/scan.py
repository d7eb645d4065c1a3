"""Taking a snapshot. The store's index remembers the last one, so only changes are read."""

from __future__ import annotations

import json
import os
import stat
import time
from contextlib import suppress

from cltree.git import GitError
from cltree.state import state_dir
from cltree.turns.listing import list_folder, names, together, without_shared_stretches
from cltree.turns.model import why_not_to_save
from cltree.turns.snapshot import Snapshot, exact_mode, usual_mode
from cltree.turns.store import Store

_MEMORY, _LAST_TREE = "scan.json", "last-tree"
_GIT_CLOCK_TICK = 2 * 10**9
"""Git may compare times by the second, so it can miss a change this soon after the last."""
_FEW = 100
_BATCH = 5000
"""Git's time to write a pack in one pass grows with the square of the files in it."""
# A split index keeps the changes in a small file of their own. Others may still read the last one.
_SMALL_WRITES = {"core.splitIndex": "true", "splitIndex.sharedIndexExpire": "1.minute.ago"}
# A loose object takes a whole disk block. "Big" files go straight into a pack.
_BULK = {"core.bigFileThreshold": "1", "core.splitIndex": "false"}
_SIGNS_OF_DAMAGE = ("index file", "broken index", "signature", "invalid object", "exit status -")
"""The last is a crash, which is git's answer to an index that was cut short."""


def take_snapshot(store: Store) -> Snapshot:
    """The caller holds the store's lock."""
    try:
        return _Scan(store).run()
    except GitError as error:  # A file changed while git read it, or a power cut left damage.
        if any(sign in str(error) for sign in _SIGNS_OF_DAMAGE):
            store.discard("index")
        return _Scan(store).run()


class _Scan:
    def __init__(self, store: Store) -> None:
        self._store, self._started = store, time.time_ns()
        self._prefix = os.fsencode(os.path.join(store.root, ""))
        self._real_folders = {b"": True}
        self._unsaved: dict[str, tuple[str, int]] = {}
        self._modes: dict[str, int] = {}
        self._recent: dict[str, int] = {}
        """The change times of files that were too fresh for git to vouch for."""
        try:
            with open(store.path(_MEMORY), "rb") as file:
                self._umask, self._modes, self._recent = json.load(file)
        except (FileNotFoundError, ValueError):
            store.discard("index")
            os.umask(umask := os.umask(0o077))
            self._umask = umask

    def run(self) -> Snapshot:
        store = self._store
        (listing, ignored), touched, index = together(
            lambda: list_folder(store),
            lambda: names(store.git("diff-files", "-z", "--name-only")),
            lambda: store.git("ls-files", "-z"),
        )
        listed, held = without_shared_stretches(listing, index)
        new = self._with_inner_repositories(listed, ignored, held)
        gone = held - listed
        if missed := self._missed_by_git() - touched:
            missed &= names(index)
        doubtful = new | (touched | missed) - gone
        wanted = {path for path in doubtful if self._examine(path)}
        for path in gone:
            self._modes.pop(os.fsdecode(path), None)
            if self._is_present(path):  # No longer listed is not the same as deleted.
                ignored.add(path)
        # In this order, a kill at any point leaves the rest for the next scan to find.
        self._update_index("--force-remove", sorted(gone | missed | touched - wanted))
        with open(store.path(f"{_MEMORY}.new"), "w") as file:
            json.dump([self._umask, self._modes, self._recent], file)
        os.replace(file.name, store.path(_MEMORY))
        self._add(sorted(wanted))
        notes = {
            "umask": self._umask,
            "modes": self._modes,
            "unsaved": self._unsaved,
            "ignored": sorted(map(os.fsdecode, ignored)),
        }
        return Snapshot(self._tree(is_known=bool(index)), json.dumps(notes, sort_keys=True))

    def _tree(self, *, is_known: bool) -> str:
        """Git would read the whole index only to find that it is as it was."""
        with suppress(FileNotFoundError), open(self._store.path(_LAST_TREE)) as file:
            if is_known and (tree := file.read()).endswith("\n"):
                return tree.strip()
        tree = self._store.git("write-tree", settings=_SMALL_WRITES).decode()
        with open(self._store.path(_LAST_TREE), "w") as file:
            file.write(tree)
        return tree.strip()

    def _with_inner_repositories(
        self, listed: set[bytes], ignored: set[bytes], held: set[bytes]
    ) -> set[bytes]:
        """Adds their paths to the first two sets. Returns the listed paths that are not held."""
        own = os.fsencode(os.path.join(os.path.realpath(state_dir()), ""))
        if own.startswith(self._prefix):
            ignored.add(own := own.removeprefix(self._prefix))
        new, pending = set(), list(listed - held)
        while pending:
            path = pending.pop()
            folder = path.removesuffix(b"/")
            if path.startswith(own):
                listed.discard(path)
            elif os.access(self._prefix + folder + b"/.git", os.F_OK) and self._is_real(folder):
                listing, inner_ignored = list_folder(self._store, folder)
                inner = {folder + b"/" + name for name in names(listing)}
                listed |= inner
                ignored |= {folder + b"/" + name for name in inner_ignored}
                pending += inner - held
            else:
                new.add(path)
        return new

    def _missed_by_git(self) -> set[bytes]:
        missed, recent, self._recent = set(), self._recent, {}
        for name, changed in recent.items():
            with suppress(OSError):
                if os.lstat(self._prefix + os.fsencode(name)).st_ctime_ns != changed:
                    missed.add(os.fsencode(name))
                elif changed > self._started - _GIT_CLOCK_TICK:
                    self._recent[name] = changed
        return missed

    def _examine(self, path: bytes) -> bool:
        """Whether to save the file. Notes its mode, or why not."""
        name, whole = os.fsdecode(path), self._prefix + path
        self._modes.pop(name, None)
        if not self._is_real(path.rpartition(b"/")[0]):
            return False
        try:
            status = os.lstat(whole)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            self._unsaved[name] = "it cannot be read", 0
            return False
        if stat.S_ISDIR(status.st_mode):
            return False
        if reason := why_not_to_save(name, status.st_size) or _obstacle(whole, name, status):
            self._unsaved[name] = reason, status.st_ctime_ns
            return False
        if (mode := exact_mode(status)) != usual_mode(mode, self._umask):
            self._modes[name] = mode
        if status.st_ctime_ns > self._started - _GIT_CLOCK_TICK:
            self._recent[name] = status.st_ctime_ns
        return True

    def _is_real(self, folder: bytes) -> bool:
        """Whether no link leads to it."""
        if folder not in self._real_folders:
            is_link = os.path.islink(self._prefix + folder)
            self._real_folders[folder] = not is_link and self._is_real(folder.rpartition(b"/")[0])
        return self._real_folders[folder]

    def _is_present(self, path: bytes) -> bool:
        try:
            is_folder = stat.S_ISDIR(os.lstat(self._prefix + path).st_mode)
        except OSError as error:
            return isinstance(error, PermissionError)
        return not is_folder and self._is_real(path.rpartition(b"/")[0])

    def _add(self, paths: list[bytes]) -> None:
        settings = _BULK if len(paths) > _FEW else None
        for start in range(0, len(paths), _BATCH):
            self._update_index("--add", paths[start : start + _BATCH], settings)

    def _update_index(
        self, action: str, paths: list[bytes], settings: dict[str, str] | None = None
    ) -> None:
        if paths:
            self._store.discard(_LAST_TREE)
            arguments = ("update-index", action, "--remove", "--replace", "-z", "--stdin")
            self._store.git(
                *arguments, stdin=b"\0".join([*paths, b""]), settings=settings or _SMALL_WRITES
            )


def _obstacle(whole: bytes, name: str, status: os.stat_result) -> str:
    parts, is_link = name.lower().split("/"), stat.S_ISLNK(status.st_mode)
    if ".git" in parts or (is_link and ".gitmodules" in parts):
        return "git cannot hold its name"
    if is_link:
        return ""
    if not stat.S_ISREG(status.st_mode):
        return "it is not a regular file"
    return "" if os.access(whole, os.R_OK) else "it cannot be read"
