"""How far a conversation has come: its last check, and what is left to review."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from cltree.conversations.model import Listed
from cltree.core.errors import CltreeError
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
                    check = LastCheck(run.check.name, run.verdict, run.is_out_of_date)
                hunks = hunks_in(each.root)
        found[each.id] = Progress(check, hunks)
    return found
