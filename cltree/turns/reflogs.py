"""Where HEAD has moved, in the checkout's repository and in those inside it.

It reads git's own log file, so a scan after which nothing moved runs no git for it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from cltree.core.git import attempt_git
from cltree.turns.model import CLOCK_TICK_NS, folders_of
from cltree.turns.records import masked_start
from cltree.workspace.worktrees import worktree_at, worktrees_around

_ENTRY = re.compile(rb"^([0-9a-f]{40,}) ([0-9a-f]{40,}) .*> (\d+) [-+]\d+(?:\t(.*))?$", re.M)
_LONGEST_ENTRY = 5000
_WRITING = (b"commit:", b"commit (amend)", b"commit (initial)", b"cherry-pick", b"revert", b"am:")

_UNDER_WAY = "."
"""In marks, the commits between which a merge or a rebase has brought changes without a commit."""

Marks = Mapping[str, int | str]
"""For each repository's folder, its log's size, or its HEAD if it keeps no such file."""


class Move(NamedTuple):
    old: str
    """Empty where there was no commit."""
    new: str
    is_written: bool | None
    """Whether a commit was made of work here. None if there is no log to tell."""
    subject: str = ""
    is_reset: bool = False
    """It may have left the files as they were."""
    is_under_way: bool = False
    """Only the files have moved, as in a merge that stopped at a conflict."""


def marks_of(root: str, paths: Iterable[str]) -> dict[str, int | str]:
    """Of the checkout's own repository, and of any inner one that holds one of the paths."""
    inner = {folder for path in paths for folder in folders_of(f"{path}-") if path[:1] != "/"}
    marks: dict[str, int | str] = {}
    for folder in ("", *inner):
        if log := _log_of(root, folder):
            try:
                marks[folder] = os.stat(log).st_size
            except OSError:
                done = attempt_git(
                    os.path.join(root, folder), "rev-parse", "-q", "--verify", "HEAD"
                )
                marks[folder] = done.stdout.decode().strip()
    if under_way := _under_way(root):
        marks[_UNDER_WAY] = under_way
    return marks


def _under_way(root: str) -> str:
    if not (folder := _log_of(root, "").removesuffix("logs/HEAD")):
        return ""
    if os.path.exists(f"{folder}MERGE_HEAD"):
        commands = [("merge-base", "HEAD", "MERGE_HEAD"), ("rev-parse", "--verify", "MERGE_HEAD")]
    elif any(os.path.exists(f"{folder}rebase-{kind}") for kind in ("merge", "apply")):
        commands = [("rev-parse", "--verify", name) for name in ("REBASE_HEAD^", "REBASE_HEAD")]
    else:
        return ""
    old, new = (attempt_git(root, *command).stdout.decode().strip() for command in commands)
    return f"{old} {new}" if new else ""


def start_of(root: str) -> dict[str, object]:
    """What a turn notes of git as it opens."""
    marks = marks_of(root, ())
    return {"heads": marks, "head": head_of(root, marks), "branch": branch_of(root)}


def head_of(root: str, marks: Marks) -> str:
    if isinstance(mark := marks.get("", ""), str):
        return mark
    moves = _logged(_log_of(root, ""), max(mark - _LONGEST_ENTRY, 0), mark, 0)
    return moves[-1].new if moves else ""


def branch_of(root: str) -> str:
    """Empty where HEAD is detached, and outside a repository."""
    if not (log := _log_of(root, "")):
        return ""
    with suppress(OSError), open(log.removesuffix("logs/HEAD") + "HEAD", "rb") as file:
        name = os.fsdecode(file.readline(_LONGEST_ENTRY)).strip().partition("ref: refs/heads/")[2]
        if name != ".invalid":  # That stands in for a reftable.
            return name
    return os.fsdecode(attempt_git(root, "symbolic-ref", "-q", "--short", "HEAD").stdout).strip()


def moves_between(root: str, before: Marks, after: Marks, since: int) -> dict[str, list[Move]]:
    """By folder, oldest first. Moves that follow each other with no commit between are one."""
    found = {}
    for folder, mark in after.items():
        if (earlier := before.get(folder, 0)) == mark or folder == _UNDER_WAY:
            continue
        if isinstance(mark, str):
            moves = [Move(earlier, mark, None)] if earlier and isinstance(earlier, str) else []
        else:
            start = earlier if isinstance(earlier, int) and earlier < mark else 0
            moves = _logged(_log_of(root, folder), start, mark, since)
        if moves := [move for move in moves if move.old != move.new]:
            found[folder] = moves
    was, now = (str(marks.get(_UNDER_WAY, "")).split(" ") for marks in (before, after))
    if was != now:  # What was under way has been dropped, or has come again as a commit.
        left, came = (
            [Move(ends[0], ends[1], False, is_under_way=True)] if any(ends) else []
            for ends in (was[::-1], now)
        )
        found[""] = [*left, *found.get("", ()), *came]
    return found


def _logged(log: str, start: int, end: int, since: int) -> list[Move]:
    try:
        with open(log, "rb") as file:
            if not start and os.fstat(file.fileno()).st_mtime_ns < since - CLOCK_TICK_NS:
                return []
            file.seek(start)
            text = file.read(end - start)
    except OSError:
        return []
    moves: list[Move] = []
    for old, new, seconds, subject in _ENTRY.findall(text):
        # With no mark to start from, only the time tells what is new.
        if start or int(seconds) >= since // 10**9:
            title = masked_start(subject.partition(b": ")[2].decode(errors="replace"), 200)
            is_reset = subject.startswith(b"reset:") and old != new
            move = Move(_commit(old), _commit(new), subject.startswith(_WRITING), title, is_reset)
            if moves and not (move.is_written or moves[-1].is_written):
                last = moves.pop()
                move = move._replace(old=last.old, is_reset=is_reset or last.is_reset)
            moves.append(move)
    return moves


def _commit(name: bytes) -> str:
    return name.decode() if name.strip(b"0") else ""


def _log_of(root: str, folder: str) -> str:
    around = [worktree_at(os.path.join(root, folder))] if folder else worktrees_around(root)
    return os.path.join(around[0].git_folder, "logs", "HEAD") if around and around[0] else ""
