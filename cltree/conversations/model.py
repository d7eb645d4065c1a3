"""A conversation of the repository, whether or not a pane shows it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

STATES = ("blocked", "error", "done", "working", "idle", "unknown", "ended")
"""In a list's order: those that wait for the user come first."""


class Listed(NamedTuple):
    id: str
    """The supervisor's for a background conversation, and else Claude's session id."""
    name: str
    state: str
    root: str
    """Of the checkout that it works in. That may have been deleted."""
    branch: str = ""
    run: str = ""
    sessions: tuple[str, ...] = ()
    """Its ids in the ledger: each /clear or fork gives a new one."""
    is_background: bool = False
    command: str | None = None
    """What starts it, if it is another agent. Empty if that could not be kept."""
    process: int = 0
    waiting_for: str = ""


def in_order(conversations: Iterable[Listed]) -> list[Listed]:
    return sorted(conversations, key=lambda each: (STATES.index(each.state), each.name, each.id))
