"""The folder in which states are rebuilt. It is kept, so that the next bisect needs no setup."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from cltree.core.atomic_write import write_atomically
from cltree.core.git import GitError, join_paths, run_git, split_paths
from cltree.hub.bisect.products import Products
from cltree.hub.clone import delete
from cltree.hub.included import LIST
from cltree.hub.isolation import Roots
from cltree.hub.stored import load, store
from cltree.turns.model import Version
from cltree.turns.snapshots.snapshot import Snapshot
from cltree.workspace.checkout import Checkout
from cltree.workspace.object_store import GitFolder


class Scratch:
    def __init__(self, checkout: Checkout, home: Path) -> None:
        self._checkout, self._home = checkout, home
        self.folder = home / "files" / (checkout.path.name or "root")
        self._memory = home / "scratch.json"
        self._git = GitFolder(str(home / "git"), str(home / "git/objects"), str(self.folder))
        self.products = Products(self._git, self.folder, home)
        self.borrowed: list[str] = []
        """Files that are not saved, and so are as in the working copy in every state."""
        self._stamp = 0

    @contextmanager
    def opened(self, present: Snapshot) -> Iterator[None]:
        """Borrowed files may be secrets, so a fork removes them even if this process is killed."""
        self._open(present)
        waiting, held = os.pipe()
        if not (cleaner := os.fork()):
            try:
                os.setsid()
                os.close(held)
                os.read(waiting, 1)
                self._remove_borrowed()
            finally:
                os._exit(0)
        os.close(waiting)
        try:
            yield
        finally:
            os.close(held)
            os.waitpid(cleaner, 0)

    def _open(self, present: Snapshot) -> None:
        memory = load(self._memory) or {}
        if not memory.get("is_whole") or not self.folder.is_dir():
            delete(self._home)
        self._stamp, self.borrowed = memory.get("stamp", 0), memory.get("borrowed", [])
        self._remove_borrowed()  # The machine may have stopped during the last one.
        self.folder.mkdir(parents=True, exist_ok=True)
        # Its trees stay out of the store, where a prune could take them.
        delete(self._home / "git/objects")
        objects = os.fsencode(self._checkout.repository.store.path("objects"))
        (self._home / "git/objects/info").mkdir(parents=True)
        write_atomically(self._git.path("objects/info/alternates"), objects + b"\n")
        for name in ("index.lock", "state.lock"):
            self._git.discard(name)
        self._copy_commits()
        self.borrowed = self._wanted_but_unsaved(present)

    def move_to(self, tree: str, files: Mapping[str, Version], *, is_set_up: bool = False) -> None:
        """Git writes only what differs, which includes what the last command changed."""
        git = self._git.git
        wanted = {**files, **dict.fromkeys(self.borrowed, Version())}
        ordered = sorted(wanted.items(), key=lambda each: bool(each[1].blob))
        entries = (f"{v.mode:o} {v.blob or '0' * 40}\t{path}" for path, v in ordered)
        git("read-tree", tree, index="state")
        git("update-index", "-z", "--index-info", stdin=join_paths(entries), index="state")
        tree = git("write-tree", index="state").decode().strip()
        if not is_set_up:
            self.products.before_moving_to(tree)
        written = split_paths(git("diff-index", "-z", "--name-only", tree))
        # Python and others take a file for unchanged if its size and its second are the same.
        self._stamp = max(int(time.time()), self._stamp) + 1
        store(self._memory, {"is_whole": False})
        git("read-tree", "--reset", "-u", tree)
        for path in written:
            if self._is_inside(path):
                with suppress(FileNotFoundError, NotADirectoryError):
                    self._turn_inward(self.folder / path)
                    os.utime(self.folder / path, (self._stamp,) * 2, follow_symlinks=False)
        git("update-index", "-q", "--refresh")
        for path in filter(self._is_inside, self.borrowed):
            if not os.path.lexists(target := self.folder / path):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(self._checkout.path / path, target)
        store(self._memory, {"is_whole": True, "stamp": self._stamp, "borrowed": self.borrowed})

    def _remove_borrowed(self) -> None:
        for path in filter(self._is_inside, self.borrowed):
            with suppress(OSError):
                (self.folder / path).unlink()

    def _turn_inward(self, path: Path) -> None:
        """A link by whole path would lead the command to the user's own files."""
        if path.is_symlink() and os.path.isabs(old := os.readlink(path)):
            new = Roots(self._checkout.path, self.folder).redirect_path(old)
            if new != old:
                path.unlink()
                path.symlink_to(new)

    def _is_inside(self, path: str) -> bool:
        parent = (self.folder / path).parent
        return os.path.realpath(parent) == str(parent)

    def _copy_commits(self) -> None:
        """Builds ask git for a version, and must not find a repository further up."""
        run_git(self.folder, "init", "-q", "--template=")
        own = {"GIT_DIR": str(self.folder / ".git"), "GIT_WORK_TREE": str(self.folder)}
        fetch = ("-q", "--tags", "--force", "--update-shallow", "--no-recurse-submodules")
        fetch_head = (*fetch, "--no-auto-gc", self._checkout.root, "HEAD")
        with suppress(GitError):  # It has no commit, or is no repository's root.
            run_git(self.folder, "fetch", *fetch_head, timeout=600, environment=own)
            run_git(self.folder, "reset", "-q", "--no-refresh", "FETCH_HEAD", environment=own)
        (self.folder / ".git/FETCH_HEAD").unlink(missing_ok=True)

    def _wanted_but_unsaved(self, present: Snapshot) -> list[str]:
        root = self._checkout.path
        unsaved = {path for path, note in present.notes.items() if note.why_unsaved}
        with suppress(GitError):
            wanted = split_paths(run_git(root, "ls-files", "-z", "--recurse-submodules"))
            if (root / LIST).is_file():  # `prepare` copies those that are ignored.
                listed = split_paths(run_git(root, "ls-files", "-oiz", f"--exclude-from={LIST}"))
                wanted += [p for p in listed if p in unsaved and not present.notes[p].is_ignored]
            return [
                path
                for path in sorted(unsaved.intersection(wanted))
                if os.path.realpath(root / path) == str(root / path)
                and (root / path).is_file()
                and os.access(root / path, os.R_OK)
            ]
        return []
