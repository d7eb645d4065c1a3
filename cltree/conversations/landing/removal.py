"""Removes a landed worktree, if nothing would go with it."""

from __future__ import annotations

import filecmp
import os
from contextlib import suppress
from pathlib import Path

import psutil

from cltree.conversations.landing import sides
from cltree.conversations.model import Listed
from cltree.core.errors import CltreeError
from cltree.core.git import run_git, split_paths
from cltree.hub.git import Git
from cltree.hub.journal import Journal
from cltree.hub.stored import some_of
from cltree.hub.work import hidden_from_status
from cltree.workspace.checkout import Checkout
from cltree.workspace.worktrees import worktrees_around


def why_it_stays(project: Checkout, listed: Listed, worktree: str) -> str:
    """Nothing if it can be removed."""
    top, folder = sides.landing_place(project).top, Path(worktree)
    if paths := sides.uncommitted(folder) + hidden_from_status(Git(folder, Journal())):
        return f"it has uncommitted work: {some_of(paths)}"
    # That lists a repository or a worktree inside it too, and no empty folder.
    others = split_paths(run_git(folder, "ls-files", "-oz", timeout=600))
    if own := [path for path in others if not _is_copy(folder / path, top / path)]:
        roots = {path.partition("/")[0] for path in own}
        named = [path for path in sides.ignored(folder) if path.partition("/")[0] in roots]
        return f"it has ignored files: {some_of(named or own)}"
    head = os.fsdecode(run_git(folder, "rev-parse", "HEAD")).strip()
    if run_git(top, "rev-list", "-1", head, "^HEAD"):
        return "it has commits that have not landed"
    if names := _programs_in(folder):
        return f"it is in use by {some_of(names)}"
    if listed.state in ("working", "blocked"):
        return "its conversation is still at work"
    git_folder = Path(worktrees_around(worktree)[0].git_folder)
    if (git_folder / "locked").exists():
        return "it is locked (see git worktree list -v)"
    if (git_folder / "modules").exists():
        return "it holds submodules, whose commits may be nowhere else"
    return ""


def remove_worktree(project: Checkout, listed: Listed, worktree: str) -> None:
    """Its branch stays."""
    if cause := why_it_stays(project, listed, worktree):
        raise CltreeError(cause)
    top = sides.landing_place(project).top
    run_git(top, "worktree", "remove", "--", worktree, trusted=True, timeout=600)


def _is_copy(path: Path, original: Path) -> bool:
    """As of a file that ``.worktreeinclude`` lists."""
    is_plain = all(each.is_file() and not each.is_symlink() for each in (path, original))
    return is_plain and not path.samefile(original) and filecmp.cmp(path, original, shallow=False)


def _programs_in(folder: Path) -> list[str]:
    names = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if Path(process.cwd()).is_relative_to(folder):
                names.add(process.name())
    return sorted(names)
