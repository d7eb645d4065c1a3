"""The working files against a commit, as git compares them."""

from __future__ import annotations

import os
import stat
from contextlib import suppress

from cltree.core.diff import is_binary
from cltree.core.errors import CltreeError
from cltree.core.git import attempt_git, run_git, split_paths
from cltree.core.task import Task
from cltree.review.baselines import Summary
from cltree.review.bases import Base, PendingBase
from cltree.review.contents import Contents
from cltree.review.files import ChangedFile, Sides
from cltree.turns.model import ABSENT, Version
from cltree.workspace.checkout import Checkout
from cltree.workspace.committed import LARGEST, as_git_compares, committed_content

_KINDS = {"A": "created", "D": "deleted", "R": "renamed"}
_TRUNKS = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop")
_SUBMODULE = 0o160000


class GitBase(Base):
    def __init__(self, checkout: Checkout, contents: Contents, name: str) -> None:
        super().__init__(checkout, contents)
        self.name, self.title = name, {"head": "HEAD", "branch": "the branch"}.get(name, name)
        self._modes: dict[str, int] = {}
        self._commit = ""

    def files(self) -> list[ChangedFile]:
        root, self._commit = self.checkout.root, self._resolve()
        untracked = Task(untracked_files, root)
        compared = Task(compare, root, self._commit)
        pending = PendingBase(self.checkout, self.contents).files()
        flags = {file.path: file.summary.flags for file in pending}
        files, self._modes = compared.result()
        files += [file for file in untracked.result() if file.path not in self._modes]
        return [f._replace(summary=f.summary._replace(flags=flags.get(f.path, ()))) for f in files]

    def sides(self, file: ChangedFile) -> Sides:
        root, path, old = self.checkout.path, file.old_path or file.path, ABSENT
        new = self.contents.on_disk(file.path)
        if mode := self._modes.get(path, 0):
            try:
                data = committed_content(root, path, self._commit) or b""
                data = as_git_compares(root, file.path, data, self.contents.of(new))
                old = self.contents.add(data, Version(mode))
            except CltreeError as error:
                old = Version(why_unsaved=str(error))
        return Sides(file, old, new, self.contents)

    def _resolve(self) -> str:
        root = self.checkout.root
        if self.name != "branch":
            if commit := _commit_of(root, "HEAD" if self.name == "head" else self.name):
                return commit
            run_git(
                root, "rev-parse", "--git-dir"
            )  # It names the cause, if there is no repository.
            if self.name == "head":
                return empty_tree(root)
            raise CltreeError(f"{self.name} is no base and no commit")
        for trunk in filter(None, (_commit_of(root, name) for name in _TRUNKS)):
            if found := run_git(root, "merge-base", trunk, "HEAD", accept=(0, 1)):
                return found.decode().strip()
        raise CltreeError("no main branch was found to take the merge base from; name a ref")


def compare(root: str, commit: str) -> tuple[list[ChangedFile], dict[str, int]]:
    """The tracked files that differ, and the modes that they have in the commit."""
    output = run_git(root, "diff", "-z", "--raw", "--numstat", "-M", "--relative", commit, "--")
    fields, found, modes, files = iter(split_paths(output)), {}, {}, []
    for field in fields:
        if field.startswith(":"):
            old_mode, new_mode, _, _, status = field[1:].split()
            old = path = next(fields)
            path = next(fields) if status[0] == "R" else path
            modes[old] = int(old_mode, 8)
            if _SUBMODULE not in (modes[old], int(new_mode, 8)):
                kind = _KINDS.get(status[0], "modified")
                found[path] = ChangedFile(path, kind, old_path=old * (old != path))
            continue
        *counts, path = field.split("\t", 2)
        path = path or (next(fields), next(fields))[1]
        added, removed = (int(count) if count.isdigit() else 0 for count in counts)
        if path in found:
            files.append(found[path]._replace(summary=Summary(added, removed, 1)))
    return files, modes


def untracked_files(root: str) -> list[ChangedFile]:
    paths = split_paths(run_git(root, "ls-files", "-z", "--others", "--exclude-standard"))
    return [
        ChangedFile(path, "created", Summary(_count_lines(os.path.join(root, path)), 0, 1))
        for path in paths
        if not path.endswith("/")
    ]


def empty_tree(root: str) -> str:
    return run_git(root, "hash-object", "-t", "tree", "--stdin").decode().strip()


def _count_lines(path: str) -> int:
    with suppress(OSError):
        if stat.S_ISREG((status := os.lstat(path)).st_mode) and status.st_size <= LARGEST:
            with open(path, "rb") as file:
                data = file.read()
            return 0 if is_binary(data) else data.count(b"\n") + (data[-1:] not in (b"", b"\n"))
    return 0


def _commit_of(root: str, name: str) -> str:
    asked = "-q", "--verify", "--end-of-options", f"{name}^{{commit}}"
    return (
        attempt_git(root, "rev-parse", *asked).stdout.decode().strip() if "\0" not in name else ""
    )
