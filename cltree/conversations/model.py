"""A conversation of the repository, whether or not a pane shows it."""

from __future__ import annotations

from typing import NamedTuple


class Listed(NamedTuple):
    id: str
    """The supervisor's for a background conversation, and else Claude's session id."""
    name: str
    state: str
    """``blocked``, ``error``, ``done``, ``working``, ``idle``, ``ended`` or ``unknown``."""
    root: str
    """Of the checkout that it works in. That may have been deleted."""
    branch: str = ""
    run: str = ""
    sessions: tuple[str, ...] = ()
    """Its ids in the ledger: each /clear or fork gives a new one."""
    is_background: bool = False
