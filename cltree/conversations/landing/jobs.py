"""A landing, as the app asks a worker for it."""

from __future__ import annotations

from multiprocessing.connection import Connection

from cltree.claude.launch import Launch
from cltree.conversations.landing import removal, sides
from cltree.conversations.landing.land import Request, land
from cltree.conversations.landing.result import Result
from cltree.conversations.model import Listed
from cltree.core.errors import CltreeError
from cltree.workspace.checkout import Checkout


def look(root: str, listed: Listed) -> tuple[str, str, str]:
    """The main checkout, its branch and the saved check. Raises if there can be no landing."""
    place = sides.landing_place(project := Checkout(root))
    tips = sides.read_tips(place.top, sides.worktree_of(place.top, listed), listed)
    return str(place.top), tips.onto, sides.saved_check(project)


def run(
    connection: Connection,
    root: str,
    listed: Listed,
    claude: Launch | None,
    check: str,
    is_committed_only: bool,
) -> tuple[Result, removal.Outlook]:
    """Sends its progress as text. With the result comes whether the worktree can be removed."""
    project = Checkout(root)
    result = land(project, listed, Request(check, is_committed_only), connection.send)
    if result.error or not result.worktree:
        return result, removal.Outlook()
    try:
        return result, removal.outlook(project, listed, result.worktree, claude)
    except (CltreeError, OSError) as error:  # It has landed all the same.
        return result, removal.Outlook(str(error))


def remove(root: str, listed: Listed, worktree: str, claude: Launch | None) -> None:
    removal.remove_worktree(Checkout(root), listed, worktree, claude)
