"""What only a watcher can tell of a long command: that a file which it wrote changed again."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from cltree.turns.authorship import SHORT_NS
from cltree.turns.records import Records, open_records
from cltree.turns.steps import FOR_EVER, Step, find_steps, save_step
from cltree.workspace.checkout import Checkout


def note_rewrites(checkout: Checkout, moments: Mapping[str, Sequence[int]]) -> None:
    """`moments` are the times at which each path was seen to change."""
    with open_records(checkout) as records:
        is_due = bool(_rewritten(records, moments))
    if is_due:
        with open_records(checkout, writes=True) as records:
            for step in _rewritten(records, moments):
                save_step(records, step)


def _rewritten(records: Records, moments: Mapping[str, Sequence[int]]) -> list[Step]:
    found = []
    for step in find_steps(records, "finished = ?", FOR_EVER):
        if step.is_edit or "task" in step.details:  # A task may write to its log for hours.
            continue
        paths = set(known := step.details.get("rewritten", ()))
        for path, times in moments.items():
            first = next((moment for moment in times if moment > step.announced), FOR_EVER)
            whole = os.path.join(records.checkout.root, path)
            if times[-1] - first > SHORT_NS and step.effects.names(whole):
                paths.add(whole)
        if len(paths) > len(known):
            step.details["rewritten"] = sorted(paths)
            found.append(step)
    return found
