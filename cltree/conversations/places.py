"""The repository's checkouts as git lists them, with those that were deleted by hand."""

from __future__ import annotations

import os
from pathlib import Path

from cltree.core.git import GitError, run_git
from cltree.workspace.checkout import Checkout
from cltree.workspace.worktrees import checkout_root, share_a_repository


class Places:
    def __init__(self, project: Checkout) -> None:
        self._project = project.root
        self.branches: dict[str, str] = {}
        """By each checkout's top, the main one first. Empty for a detached HEAD."""
        try:
            listed = run_git(project.root, "worktree", "list", "--porcelain", "-z", timeout=5)
        except GitError:  # A plain folder has none.
            return
        for record in os.fsdecode(listed).split("\0\0")[:-1]:
            fields = dict(field.partition(" ")[::2] for field in record.split("\0"))
            branch = fields.get("branch", "").removeprefix("refs/heads/")
            self.branches[os.path.realpath(fields["worktree"])] = branch

    def top_of(self, folder: str) -> str:
        around = (top for top in self.branches if Path(folder).is_relative_to(top))
        return max(around, key=len, default="")

    def is_worktree(self, root: str) -> bool:
        return self.top_of(root) not in ("", next(iter(self.branches), ""))

    def branch_at(self, root: str) -> str:
        return self.branches.get(self.top_of(root), "")

    def name_of(self, root: str) -> str:
        return os.path.basename(self.top_of(root) or root) or "/"

    def root_for(self, folder: str) -> str | None:
        """The checkout that a folder is in, or nothing if that is another project's."""
        project, top = self._project, self.top_of(folder)
        if not top:
            return project if Path(folder).is_relative_to(project) and not self.branches else None
        if not os.path.isdir(top):
            return top
        if not share_a_repository(project, folder):  # It is a clone inside this one.
            return None
        root = checkout_root(project, folder)
        return root if Path(folder).is_relative_to(root) else top
