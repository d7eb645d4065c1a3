"""Sets apart what git brought in by commits that the turn did not write, as a pull does."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.git import run_git, split_paths
from cltree.turns.checked_out import checked_out
from cltree.turns.model import ABSENT, GIT, UNSURE, Change, Version, folders_of
from cltree.turns.records import TurnRecord
from cltree.turns.reflogs import Move
from cltree.turns.restore.merge import take_back
from cltree.workspace.checkout import Checkout
from cltree.workspace.committed import committed_content
from cltree.workspace.worktrees import worktrees_around

MOST_MERGED = 100
"""Files that are not simply the commits' own take git calls each. Any more are `unsure`."""
_REMOTE_UPDATE = re.compile(r"@\{(\d+)\} (\w+) (.*)")
_Crossing = tuple[Move, str, str]
"""With the file's blob on each side, which is empty where there is none."""
_FILLING = Move("", "HEAD", is_written=False), "", ""


def with_git_set_apart(
    checkout: Checkout, changes: list[Change], moves: Mapping[str, Sequence[Move]], turn: TurnRecord
) -> list[Change]:
    """A file that git and someone else both changed becomes two changes, git's first."""
    crossings: dict[str, list[_Crossing]] = {}
    made_here = {commit for commit, _ in turn.details.get("commits", ())}
    made_here |= {move.new for each in moves.values() for move in each if move.is_written}
    fresh: set[str] = set()
    for folder, path_of_head in moves.items() if changes else ():
        for move in (move for move in path_of_head if not move.is_written):
            since = turn.details.get("asked", turn.started)
            files = _freshly_committed(os.path.join(checkout.root, folder), move, since, made_here)
            fresh.update(folder + path for path in files)
            for path, old, new in files_crossed(os.path.join(checkout.root, folder), move):
                crossings.setdefault(folder + path, []).append((move, old, new))
    folders = {folder for path in crossings for folder in folders_of(path)}
    filled_in = checked_out(checkout, changes, turn.scanned)
    if filled_in and made_here:  # They are clean only since the turn committed them.
        written = (move for move in moves.get("", ()) if move.is_written)
        for path, *_ in (each for move in written for each in files_crossed(checkout.root, move)):
            filled_in.pop(path, None)
    found, allowed = [], MOST_MERGED
    for change in changes:
        crossed = crossings.get(change.path)
        if not crossed and filled_in.get(change.path) is False:
            parts = _split(checkout, change, [_FILLING]) if (allowed := allowed - 1) >= 0 else None
            found += parts or [change._replace(author=UNSURE)]
        elif not crossed:
            is_gits = change.path in filled_in or (
                change.path in folders and change.kind != "modified"
            )
            found.append(change._replace(author=GIT) if is_gits else change)
        elif change.path in fresh or any(move.is_written is None for move, _, _ in crossed):
            found.append(change._replace(author=UNSURE))
        elif _is_clean(change.old, crossed[0][1]) and _is_clean(change.new, crossed[-1][2]):
            found.append(change._replace(author=GIT))
        elif crossed[-1][0].is_reset and not _is_clean(change.new, crossed[-1][2]):
            found.append(change._replace(author=UNSURE))  # The log does not say if it was --hard.
        else:
            parts = _split(checkout, change, crossed) if (allowed := allowed - 1) >= 0 else None
            if any(move.is_under_way for move, _, _ in crossed) and parts and not parts[-1].author:
                parts = None  # The rest may be git's conflict markers.
            found += parts or [change._replace(author=UNSURE)]
    return found


def _freshly_committed(folder: str, move: Move, since: int, made_here: set[str]) -> list[str]:
    """Files of commits that were written during the turn, elsewhere, and not fetched from a remote.

    They may be Claude's work in another worktree. That and its logs can be gone by now.
    """
    if not (move.old and move.new):
        return []
    second, span = since // 10**9, f"{move.old}...{move.new}"
    only_new = ("--no-merges", "--cherry-pick", "--right-only", f"--max-age={second}")
    with suppress(CltreeError):
        lines = run_git(folder, "rev-list", "--format=%H %at", *only_new, span)
        commits = {
            commit
            for commit, written in map(str.split, lines.decode().splitlines()[1::2])
            if commit not in made_here
            and (
                int(written) > second
                or (int(written) == second and _stored(folder, commit) > since)
            )
        }
        if commits := commits and commits & _not_fetched(folder, move.new, second):
            listing = ("diff-tree", "--stdin", "-r", "-z", "--relative", "--name-only", "--root")
            names = "".join(f"{commit}\n" for commit in commits).encode()
            return split_paths(run_git(folder, *listing, "--no-commit-id", stdin=names))
    return []


def _not_fetched(folder: str, tip: str, second: int) -> set[str]:
    """Recent commits that no remote has, or that a push from here took there first."""

    def reached(*tips: str) -> set[str]:
        return set(run_git(folder, "rev-list", f"--max-age={second}", *tips).decode().split())

    log = run_git(folder, "log", "-g", "--remotes", "--date=unix", "--format=%gd %H %gs")
    updates = [
        (int(moment), subject.startswith("update by push"), commit)
        for moment, commit, subject in _REMOTE_UPDATE.findall(log.decode(errors="replace"))
        if int(moment) >= second
    ]
    found, met = reached(tip, "--not", "--remotes"), set[str]()
    for _, is_push, commit in sorted(updates):  # Within one second, a fetch goes first.
        new = reached(commit) - met
        met |= new
        found |= new if is_push else set()
    return found


def _stored(folder: str, commit: str) -> int:
    """When, more exactly than its date says. Zero if it is packed."""
    with suppress(OSError, IndexError):
        objects = Path(worktrees_around(folder)[0].common_folder, "objects")
        return (objects / commit[:2] / commit[2:]).stat().st_mtime_ns
    return 0


def _is_clean(version: Version, blob: str) -> bool:
    # Git refuses to move a file that has changes, so one that is not saved is taken to have none.
    return version.blob == blob or bool(version.why_unsaved)


def files_crossed(folder: str, move: Move) -> Iterator[tuple[str, str, str]]:
    try:
        nothing = "" if move.old and move.new else _empty_tree(folder)
        ends = (commit or nothing for commit in move[:2])
        fields = split_paths(run_git(folder, "diff-tree", "-r", "-z", "--relative", *ends))
    except CltreeError:  # Its commits have gone.
        return
    for line, path in zip(fields[::2], fields[1::2], strict=True):
        old, new = (blob if blob.strip("0") else "" for blob in line.split()[2:4])
        yield path, old, new


def _empty_tree(folder: str) -> str:
    return run_git(folder, "hash-object", "-t", "tree", "--stdin").decode().strip()


def _split(checkout: Checkout, change: Change, crossed: list[_Crossing]) -> list[Change] | None:
    """Gives the old file the commits' changes. What is then left is not git's."""
    path, old, new = change[:3]
    store = checkout.repository.store
    try:
        data = next(store.read([old.blob])) if old.blob else None
        for move, *_ in crossed:
            was, now = (_committed(checkout.path, path, commit) for commit in move[:2])
            if data is not None and was is not None and now is not None:
                data = take_back(now, was, data) if data != was else now
            elif data in (was, now):
                data = now
            else:
                return None
    except CltreeError:
        return None
    usual = Version(stat.S_IFREG | 0o644)
    like = next((each for each in (new, old) if each.blob), usual)
    between = ABSENT if data is None else like._replace(blob=store.save(data))
    parts = Change(path, old, between, GIT), Change(path, between, new)
    return [part for part in parts if part.old.content != part.new.content]


def _committed(root: Path, path: str, commit: str) -> bytes | None:
    return committed_content(root, path, commit) if commit else None
