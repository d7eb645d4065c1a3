"""The two sides of a landing, and the work on them that no commit holds."""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from cltree.conversations.landing.result import Refusal
from cltree.conversations.model import Listed
from cltree.core.git import run_git, split_paths
from cltree.hub.commits import ABSENT, SUBMODULE, TreeEntryChange
from cltree.hub.git import Git
from cltree.hub.place import HubPlace, commit_of, enclosing_hub
from cltree.hub.work import in_the_way
from cltree.settings.user import load_settings
from cltree.turns.model import folders_of
from cltree.turns.reflogs import branch_of
from cltree.workspace.checkout import Checkout
from cltree.workspace.worktrees import is_other_worktree, worktrees_around

_UNDER_WAY = {
    "rebase-merge": "a rebase",
    "rebase-apply": "a rebase or git am",
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick or revert",
    "BISECT_LOG": "a bisect",
}


class Tips(NamedTuple):
    onto: str
    old: str
    branch: str
    """Empty where the conversation's HEAD is detached."""
    theirs: str


def landing_place(project: Checkout) -> HubPlace:
    """The main checkout's. A bare repository has none, so there it is the project's."""
    if enclosing_hub(project.path):
        raise Refusal("this is a hub; land from the project")
    if not (around := worktrees_around(project.root)):
        raise Refusal(f"{project.root} is in no git repository")
    top = around[0].main or around[0].top
    below = project.path.relative_to(around[0].top)
    return HubPlace(Path(top), branch_of(top) or None, below, Checkout(top).hubs_name, True)


def saved_check(project: Checkout) -> str:
    settings, folders = load_settings(), (str(landing_place(project).project), project.root)
    return next(filter(None, (settings.commands_for(each).check for each in folders)), "")


def worktree_of(top: Path, listed: Listed) -> Path | None:
    """None if it has been deleted."""
    around = worktrees_around(root := os.path.realpath(listed.root))
    if not around or not os.path.isdir(root):
        return None
    if around[0].common_folder != worktrees_around(str(top))[0].common_folder:
        raise Refusal(f"{root} is not in this repository")
    if around[0].top != str(top):
        return Path(around[0].top)
    if listed.branch not in ("", branch_of(root)) and root != str(top):
        return None  # Something has made its folder again, but not its worktree.
    raise Refusal("it works in the main checkout, so it has no branch of its own")


def read_tips(top: Path, worktree: Path | None, listed: Listed) -> Tips:
    for folder in filter(None, (top, worktree)):
        git_folder = worktrees_around(str(folder))[0].git_folder
        for name, what in _UNDER_WAY.items():
            if os.path.exists(os.path.join(git_folder, name)):
                raise Refusal(f"{what} is under way in {folder}; finish or abort it first")
    if not (onto := branch_of(str(top))):
        raise Refusal(f"HEAD is detached in {top}; check out the branch to land on")
    if not (old := commit_of(top, "HEAD")):
        raise Refusal(f"{onto} has no commit yet")
    if worktree:
        branch, theirs = branch_of(str(worktree)), commit_of(worktree, "HEAD")
    else:
        branch = _last_branch(top, listed)
        theirs = commit_of(top, f"refs/heads/{branch}") if branch else None
    if not theirs:
        raise Refusal("it has no commit" if worktree else "its worktree and its branch are gone")
    return Tips(onto, old, branch, theirs)


def _last_branch(top: Path, listed: Listed) -> str:
    """Git remembers a deleted worktree's until it prunes."""
    for record in os.fsdecode(run_git(top, "worktree", "list", "--porcelain", "-z")).split("\0\0"):
        fields = dict(line.partition(" ")[::2] for line in record.split("\0"))
        if "prunable" in fields and Path(listed.root).is_relative_to(fields["worktree"]):
            return fields.get("branch", "").removeprefix("refs/heads/") or listed.branch
    return listed.branch


def uncommitted(top: Path) -> list[str]:
    return [entry[3:] for entry in _status(top, "-uall")]


def ignored(top: Path) -> list[str]:
    """A folder that a rule names stands for all that is in it."""
    entries = _status(top, "-unormal", "--ignored=matching")
    return [entry[3:] for entry in entries if entry.startswith("!!")]


def _status(top: Path, *options: str) -> list[str]:
    asked = ("--porcelain", "-z", "--no-renames", "--ignore-submodules=none", *options)
    return [
        entry
        for entry in split_paths(run_git(top, "status", *asked, trusted=True, timeout=600))
        if not (entry.endswith("/") and is_other_worktree(str(top), str(top / entry[3:])))
    ]


def overlapping(main: Git, changes: list[TreeEntryChange], dirty: Collection[str]) -> list[str]:
    """Uncommitted and ignored files that these changes would write over."""
    # Git moves only a submodule's entry, never its files.
    paths = {c.path for c in changes if {c.old_mode, c.mode} - {ABSENT, SUBMODULE}}
    folders = {folder for path in paths for folder in folders_of(path)}
    found = {
        path
        for path in dirty
        if path.rstrip("/") in paths
        or f"{path}/" in folders
        or any(folder.rstrip("/") in paths for folder in folders_of(path))
    }
    return sorted(found.union(in_the_way(main, changes)))
