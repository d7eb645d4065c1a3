"""Which of git's stashes a step made or dropped. No file in the project shows a drop."""

from __future__ import annotations

from contextlib import suppress

from cltree.core.errors import CltreeError
from cltree.core.git import run_git
from cltree.turns.steps import Step

DROPPED = "dropped_stashes"
"""In a step's details, until someone has looked at what they held."""
HAS_DROPPED = f"""instr(details, '"{DROPPED}":')"""
"""As the index on steps spells it."""


def stashes(root: str) -> list[str]:
    """Their commits, newest first."""
    with suppress(CltreeError):
        return run_git(root, "stash", "list", "--format=%H").decode().split()
    return []


def note_stashes(root: str, step: Step, *, goes_on: bool) -> None:
    """At the step's start, and again at its end."""
    before = step.details.pop("found_stashes", None)
    if before is None and not goes_on:
        return
    now = stashes(root)
    if before is not None:
        for key, commits in (("stashed", {*now} - {*before}), (DROPPED, {*before} - {*now})):
            if commits:
                step.details[key] = sorted(commits.union(step.details.get(key, ())))
    if goes_on:
        step.details["found_stashes"] = now
