"""Removes a landed worktree, if nothing would go with it."""

from __future__ import annotations

import filecmp
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from cltree.claude import supervisor
from cltree.claude.launch import Launch
from cltree.claude.process import has_run_since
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

_CLAUDES_LOCK = re.compile(rb"claude \w+ .* \(pid (\d{1,9})\b.*\)")
_STOPPING_SECONDS = 5


class Outlook(NamedTuple):
    why_it_stays: str = ""
    """Nothing if it can be removed."""
    must_stop: bool = False
    """Whether its conversation idles in the background, and would be stopped first."""


def outlook(project: Checkout, listed: Listed, worktree: str, claude: Launch | None) -> Outlook:
    top, process = sides.landing_place(project).top, 0
    is_at_work = listed.state in ("working", "blocked")
    if claude and listed.is_background:  # It may have had a prompt since it was listed.
        for each in supervisor.all_conversations(claude, top):
            if each.id == listed.id and each.pid:
                process, is_at_work = each.pid, each.status != "idle"
    if is_at_work:
        return Outlook("its conversation is still at work")
    return Outlook(_why_it_stays(top, Path(worktree), listed.id, process), bool(process))


def remove_worktree(
    project: Checkout, listed: Listed, worktree: str, claude: Launch | None
) -> None:
    """Its branch stays."""
    top, folder = sides.landing_place(project).top, Path(worktree)
    cause, must_stop = outlook(project, listed, worktree, claude)
    if claude and must_stop and not cause:
        supervisor.stop(claude, top, listed.id)
        deadline = time.monotonic() + _STOPPING_SECONDS
        while _programs_in(folder) and time.monotonic() < deadline:
            time.sleep(0.05)
        cause = _why_it_stays(top, folder)  # It may have written something as it ended.
    if cause:
        raise CltreeError(cause)
    if (_git_folder(folder) / "locked").exists():
        run_git(top, "worktree", "unlock", "--", worktree)
    run_git(top, "worktree", "remove", "--", worktree, trusted=True, timeout=600)


def _why_it_stays(top: Path, folder: Path, job: str = "", process: int = 0) -> str:
    """The job, if it has a process, counts as stopped."""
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
    if names := _programs_in(folder, job, process):
        return f"it is in use by {some_of(names)}"
    if _is_locked(folder, process):
        return "it is locked (see git worktree list -v)"
    if (_git_folder(folder) / "modules").exists():
        return "it holds submodules, whose commits may be nowhere else"
    return ""


def _git_folder(folder: Path) -> Path:
    return Path(worktrees_around(str(folder))[0].git_folder)


def _is_locked(folder: Path, stopping: int) -> bool:
    """Claude Code locks a worktree of its own making, and leaves the lock when it is stopped."""
    try:
        found = _CLAUDES_LOCK.fullmatch((_git_folder(folder) / "locked").read_bytes().strip())
    except FileNotFoundError:
        return False
    return not found or (int(found[1]) != stopping and has_run_since(int(found[1]), time.time_ns()))


def _is_copy(path: Path, original: Path) -> bool:
    """As of a file that ``.worktreeinclude`` lists."""
    is_plain = all(each.is_file() and not each.is_symlink() for each in (path, original))
    return is_plain and not path.samefile(original) and filecmp.cmp(path, original, shallow=False)


def _programs_in(folder: Path, job: str = "", stopping: int = 0) -> list[str]:
    names = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            is_there = Path(process.cwd()).is_relative_to(folder)
            if is_there and not (stopping and _ends_with(process, job, stopping)):
                names.add(process.name())
    return sorted(names)


def _ends_with(process: psutil.Process, job: str, pid: int) -> bool:
    """Claude, what it has started, and the panes that show it."""
    family = {each.pid for each in (process, *process.parents())}
    return pid in family or process.cmdline()[-2:] == ["attach", job]
