"""Finishes or undoes a fast-forward that stopped. What has been written since stays."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from cltree.core.errors import CltreeError
from cltree.core.git import split_paths
from cltree.core.wording import printable
from cltree.hub.commits import ABSENT, TreeEntryChange, changes_between
from cltree.hub.files import is_half_written, put_back
from cltree.hub.git import Git
from cltree.hub.stored import some_of
from cltree.turns.reflogs import branch_of
from cltree.workspace.worktrees import worktrees_around

_PAGE = 4096  # A kill does not divide a write of one page.
_CLOCK_SLACK_SECONDS = 2  # A process's start is known only to about a second.


@dataclass
class Move:
    top: str
    branch: str
    name: str
    old: str
    new: str
    started: float
    is_undoing: bool = False

    @property
    def reflog_action(self) -> str:
        return f"land {printable(self.name)}"

    def has_landed(self, git: Git) -> bool:
        tip = git.commit(f"refs/heads/{self.branch}")
        return bool(tip) and git.merge_base(str(tip), self.new) == self.new


def index_lock(top: Path) -> Path:
    return Path(worktrees_around(str(top))[0].git_folder, "index.lock")


def recover(git: Git, move: Move, save: Callable[[], object], *, was_killed: bool) -> str:
    """Gives a line for the user. `save` stores the move again."""
    subject = f"the landing of {move.name} was interrupted"
    if was_killed:
        _clear_stale_locks(git, move)
    if move.has_landed(git):
        return f"{subject}, but {move.branch} has it"
    if branch_of(move.top) != move.branch:
        return f"{subject}, and {move.branch} is no longer checked out; see git status"
    changes = changes_between(git, move.old, move.new)
    unlike_old, unlike_new = (_staged_against(git, commit) for commit in (move.old, move.new))
    is_checked_out = not any(change.path in unlike_new for change in changes)
    if is_checked_out and not move.is_undoing and git.commit("HEAD") == move.old:
        reason = f"{move.reflog_action}: Fast-forward"
        git.run("update-ref", "-m", reason, "HEAD", move.new, move.old)
        return f"{subject}; it is now finished"
    theirs = (unlike_old & unlike_new) | {c.path for c in changes_between(git, move.old, "HEAD")}
    if ours := _touched(git, move, [c for c in changes if c.path not in theirs], unlike_old):
        move.is_undoing = True  # On its way, this makes the index look checked out.
        save()
        put_back(git, ours, lambda change: _is_torn(git, change))
    differing = set(split_paths(git.run("diff", "-z", "--name-only", "--no-renames", "HEAD", "--")))
    kept = [change.path for change in changes if change.path in differing]
    return f"{subject}; it is undone" + f", and later edits stay in {some_of(kept)}" * bool(kept)


def _staged_against(git: Git, commit: str) -> set[str]:
    asked = ("--cached", "-z", "--name-only", "--ignore-submodules=none", commit, "--")
    return set(split_paths(git.run("diff-index", *asked)))


def _touched(
    git: Git, move: Move, changes: list[TreeEntryChange], staged: set[str]
) -> list[TreeEntryChange]:
    """Those that git may have come to. A file that was there before it started is not its own."""
    since = move.started - 0.05  # The disk's clock lags.

    def is_touched(change: TreeEntryChange) -> bool:
        try:
            return change.path in staged or os.lstat(git.folder / change.path).st_ctime >= since
        except OSError:  # A sparse checkout lacks files too, but git then skips them.
            return change.old_mode != ABSENT and change.path not in skipped

    skipped = {entry[2:] for entry in split_paths(git.run("ls-files", "-tz")) if entry[0] == "S"}
    return [change for change in changes if is_touched(change)]


def _is_torn(git: Git, change: TreeEntryChange) -> bool:
    """A person who deletes a file's last lines also leaves a start of it."""
    return not (git.folder / change.path).lstat().st_size % _PAGE and is_half_written(git, change)


def _clear_stale_locks(git: Git, move: Move) -> None:
    for name in ("index", "ORIG_HEAD", "HEAD", f"refs/heads/{move.branch}"):
        lock = git.folder / git.text("rev-parse", "--git-path", f"{name}.lock")
        with suppress(FileNotFoundError):
            if _may_be_held(move, lock.stat().st_mtime):
                raise CltreeError(f"a running git command may hold {lock}")
            lock.unlink()


def _may_be_held(move: Move, written: float) -> bool:
    """Git keeps no lock open while it waits for an editor, so this asks who could have made it."""
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            if process.info["name"] == "git" and process.cwd() == move.top:
                born, slack = process.create_time(), _CLOCK_SLACK_SECONDS
                if move.started - slack < born < written + slack:
                    return True
    return False
