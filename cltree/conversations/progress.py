"""How far a conversation has come: its last check, and what is left to review."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from cltree.conversations.model import Listed
from cltree.core.errors import CltreeError
from cltree.core.git import GitError, run_git, split_paths
from cltree.workspace.checkout import Checkout


class LastCheck(NamedTuple):
    name: str
    verdict: str
    is_out_of_date: bool


class Progress(NamedTuple):
    check: LastCheck | None = None
    """A failure goes before any pass."""
    hunks: int | None = None


def progress_of(conversations: Sequence[Listed]) -> dict[str, Progress]:
    """By id. The app calls it in a worker."""
    from cltree.review.overview import pending_files
    from cltree.turns.check_runs import Watched, standing_runs

    hunks_in = cache(lambda root: sum(file.summary.hunks for file in pending_files(root)))
    found = {}
    for each in conversations:
        checkout, check, hunks = Checkout(each.root), None, None
        with suppress(CltreeError):
            if os.path.isdir(each.root) and checkout.is_known:
                for run in standing_runs(checkout, each.sessions, Watched(0))[0][:1]:
                    is_old = run.is_out_of_date or _has_changed(checkout, run.step.finished)
                    check = LastCheck(run.check.name, run.verdict, is_old)
                hunks = hunks_in(each.root)
        found[each.id] = Progress(check, hunks)
    return found


def _has_changed(checkout: Checkout, since: int) -> bool:
    """No watcher may be on this checkout, so git names the files that could have."""
    from cltree.context.uncommitted import uncommitted
    from cltree.turns.check_runs import is_by_product
    from cltree.turns.model import change_time

    paths = uncommitted(checkout.path) or set()
    with suppress(GitError):
        log = "log", "-z", "--format=", "--name-only", "--relative", f"--since=@{since // 10**9}"
        paths.update(filter(None, split_paths(run_git(checkout.root, *log))))
    files = (os.path.join(checkout.root, path) for path in paths if not is_by_product(path))
    return any(abs(change_time(file)) > since for file in files)
