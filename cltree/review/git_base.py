"""The working files against a commit, as git compares them."""

from __future__ import annotations

import os

from cltree.core.errors import CltreeError
from cltree.core.git import attempt_git, run_git, split_paths
from cltree.core.task import Task
from cltree.review.baselines import Summary
from cltree.review.bases import Base, PendingBase
from cltree.review.contents import Contents
from cltree.review.files import ChangedFile, Sides
from cltree.turns.model import ABSENT, Version
from cltree.workspace.checkout import Checkout
from cltree.workspace.committed import as_git_compares, committed_content
from cltree.workspace.deltas import compare, head_or_nothing, untracked
from cltree.workspace.tree.model import Delta

_TRUNKS = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop")


class GitBase(Base):
    def __init__(self, checkout: Checkout, contents: Contents, name: str) -> None:
        super().__init__(checkout, contents)
        self.name, self.title = name, {"head": "HEAD", "branch": "the branch"}.get(name, name)
        self._modes: dict[str, int] = {}
        self._commit = ""

    def files(self) -> list[ChangedFile]:
        root, self._commit = self.checkout.root, self._resolve()
        new, tracked = Task(_untracked_files, root), Task(compare, root, self._commit)
        pending = PendingBase(self.checkout, self.contents).files()
        flags = {file.path: file.summary.flags for file in pending}
        found = new.result() | tracked.result()
        self._modes = {each.old_path or path: each.old_mode for path, each in found.items()}
        return [
            ChangedFile(path, kind, Summary(added, removed, 1, 0, flags.get(path, ())), old_path)
            for path, (kind, added, removed, old_path, _) in found.items()
        ]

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
                return head_or_nothing(root)
            raise CltreeError(f"{self.name} is no base and no commit")
        for trunk in filter(None, (_commit_of(root, name) for name in _TRUNKS)):
            if found := run_git(root, "merge-base", trunk, "HEAD", accept=(0, 1)):
                return found.decode().strip()
        raise CltreeError("no main branch was found to take the merge base from; name a ref")


def _untracked_files(root: str) -> dict[str, Delta]:
    paths = split_paths(run_git(root, "ls-files", "-z", "--others", "--exclude-standard"))
    return {path: untracked(os.path.join(root, path)) for path in paths if not path.endswith("/")}


def _commit_of(root: str, name: str) -> str:
    asked = "-q", "--verify", "--end-of-options", f"{name}^{{commit}}"
    return (
        attempt_git(root, "rev-parse", *asked).stdout.decode().strip() if "\0" not in name else ""
    )
