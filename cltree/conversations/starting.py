"""Starts a conversation in a new worktree, placed and named as Claude Code would."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cltree.claude import job
from cltree.claude.launch import Launch
from cltree.claude.ledger.activity import note_activity
from cltree.claude.supervisor import start_in_background
from cltree.conversations.model import Listed
from cltree.conversations.places import Places
from cltree.core.errors import CltreeError, UsageError
from cltree.core.git import GitError, run_git
from cltree.core.lock import Lock
from cltree.core.secrets import mask_tokens
from cltree.core.state import make_private
from cltree.settings.user import load_settings
from cltree.workspace.checkout import Checkout

_NAME = re.compile(r"\w[\w.-]{0,63}")
_CHECKOUT_SECONDS = 3600


def check_name(name: str) -> None:
    """It becomes a folder, a branch and an argument."""
    if not _NAME.fullmatch(name) or ".." in name or name.endswith((".", ".lock")):
        raise UsageError(
            f'"{name[:80]}" cannot name a worktree: use up to 64 letters, digits, "-", "_" and "."'
        )


def start_claude(root: str, name: str, claude: Launch) -> Listed:
    with _new_worktree(Checkout(root), name) as (checkout, branch):
        started = start_in_background(claude, checkout.path, name)
    run = job.run_of(started) * bool(started)
    return Listed(started or name, name, "idle", checkout.root, branch, run, is_background=True)


def prepare_for_agent(
    root: str, name: str, command: str, start: Callable[[Listed], object] | None = None
) -> Listed:
    """The caller starts it, as another agent has no supervisor. If `start` fails, nothing stays."""
    with _new_worktree(Checkout(root), name) as (checkout, branch):
        listed = Listed(os.urandom(4).hex(), name, "ended", checkout.root, branch, command=command)
        (start or note_agent)(listed)
    return listed


def note_agent(listed: Listed, process: int = 0, run: str = "") -> None:
    checkout, command = Checkout(listed.root), listed.command or ""
    with checkout.database(writes=True) as ledger:
        note_activity(
            ledger,
            listed.id,
            name=listed.name,
            checkout=checkout.id,
            command=command * (mask_tokens(command) == command),
            state="unknown" if process else "ended",
            process=process,
            run=run,
        )


@contextmanager
def _new_worktree(project: Checkout, name: str) -> Iterator[tuple[Checkout, str]]:
    """It is taken back if the setup or the block fails."""
    from cltree.hub.running import prepare

    check_name(name)
    places, branch = Places(project), f"worktree-{name}"
    if not (own := places.top_of(project.root)):
        raise CltreeError(f"a worktree needs a git repository, and {project.root} is in none")
    if not run_git(own, "rev-parse", "-q", "--verify", "HEAD^{commit}", accept=(0, 1)):
        raise CltreeError("a worktree needs a commit to start from; make the first one")
    main = next(iter(places.branches))
    top = Path(main if os.path.lexists(f"{main}/.git") else own, ".claude", "worktrees", name)
    project.register()
    state = os.path.join(project.repository.state_folder, "worktrees", name)
    make_private(state)
    with Lock(os.path.join(state, "lock"), timeout=0, busy=f"{name} is already being started"):
        if os.path.lexists(top) or str(top) in places.branches:
            raise CltreeError(f"the worktree {name} exists already; choose another name")
        if run_git(own, "rev-parse", "-q", "--verify", f"refs/heads/{branch}", accept=(0, 1)):
            raise CltreeError(f"the branch {branch} exists already; choose another name")
        for record in Path(state).glob("*.json"):  # Of an earlier worktree with this name.
            record.unlink()
        made = [folder for folder in top.parents[:2] if not folder.exists()]
        try:
            adding = "worktree", "add", "--quiet", "-b", branch, str(top), "HEAD"
            run_git(own, *adding, trusted=True, timeout=_CHECKOUT_SECONDS)
            within = os.path.relpath(project.root, own)
            root = top / within if (top / within).is_dir() else top
            # Commands are saved for the main checkout, wherever this one is started.
            saved = map(load_settings().commands_for, (project.root, os.path.join(main, within)))
            setup = next((each.setup for each in saved if each.setup), "")
            prepare(project.root, os.path.realpath(root), setup, state)
        except BaseException:
            _take_back(own, top, branch, made)
            raise
        try:
            yield Checkout(root), branch
        except CltreeError:
            _take_back(own, top, branch, made)
            raise


def _take_back(own: str, top: Path, branch: str, folders: list[Path]) -> None:
    """No agent has run there, so it holds only what the setup made."""
    with suppress(GitError):
        run_git(own, "worktree", "remove", "--force", str(top), timeout=_CHECKOUT_SECONDS)
    with suppress(GitError):
        run_git(own, "branch", "-d", branch)
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
