"""Tells a Claude of each collision once. Every prompt imports this, so it stays light."""

from __future__ import annotations

import os

from cltree.core.errors import CltreeError
from cltree.core.state import log
from cltree.workspace.checkout import Checkout
from cltree.workspace.worktrees import has_other_worktrees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cltree.conversations.collisions.model import Collision

SURVEY_SECONDS = 3.0
_LONGEST_NOTICE = 3000
_OPENING = "Work in another checkout of this repository collides with the work in this one:"
_CLOSING = "Nothing has been merged into your checkout. Allow for this, and tell the user."
_MORE = "…and {} more, to be listed at the next prompt."


def tell_collisions(checkout: Checkout, conversation: str, room: int) -> str:
    """Those that are new to the conversation, which then count as told."""
    if not has_other_worktrees(checkout.root):
        return ""
    found, unseen = _survey(checkout)
    with checkout.database(writes=True) as ledger:
        query = "SELECT origin FROM conversations WHERE id = ?"
        (origin,) = ledger.run(query, conversation).fetchone() or (None,)
        query = "SELECT path, kind, is_reader, other FROM told_collisions"
        told = set(ledger.run(f"{query} WHERE conversation IN (?, ?)", conversation, origin))
        own = {_row(e): e for e in found if e.conversation in ("", conversation, origin)}
        # A change that has landed is the same one, though the main checkout now has it.
        gone = {row[:3] for row in told.difference(own)}
        holding = {
            row for row, e in own.items() if row in told or (e.is_landed and row[:3] in gone)
        }
        text, listed = _notice([each for row, each in own.items() if row not in holding], room)
        holding |= {row for row in told if unseen is None or row[3] in unseen}
        # The rest are over. One that comes back is news again.
        ledger.run("DELETE FROM told_collisions WHERE conversation = ?", conversation)
        ledger.run_each(
            "INSERT OR REPLACE INTO told_collisions VALUES (?, ?, ?, ?, ?)",
            [(conversation, *row) for row in (*holding, *map(_row, listed))],
        )
    return text


def _survey(checkout: Checkout) -> tuple[list[Collision], set[bytes] | None]:
    """As many as are found in time, and the roots that could not be compared: None for any."""
    from cltree.conversations.survey import Surveyor

    found = []
    try:
        surveyor = Surveyor(checkout, seconds=SURVEY_SECONDS)
        for collision in surveyor.own_collisions():
            found.append(collision)
    except CltreeError as error:
        log(f"collisions: {error}")
        return found, None
    return found, set(map(os.fsencode, surveyor.problems))


def _row(collision: Collision) -> tuple[object, ...]:
    path, other = os.fsencode(collision.path), os.fsencode(collision.other_root)
    return path, collision.kind, bool(collision.conversation), other


def _notice(new: list[Collision], room: int) -> tuple[str, list[Collision]]:
    """With those that it had room for."""
    room = min(room, _LONGEST_NOTICE) - len(_OPENING + _CLOSING + _MORE) - 20
    new.sort(key=lambda each: (not each.conversation, bool(each.merges_cleanly)))
    lines: list[str] = []
    for collision in new:
        line = f"- {collision.words}."
        if (room := room - len(line.encode("utf-16-le")) // 2 - 1) < 0:  # As JavaScript counts.
            break
        lines.append(line)
    more = [_MORE.format(len(new) - len(lines))] * (len(lines) < len(new))
    return "\n".join([_OPENING, *lines, *more, _CLOSING]) if lines else "", new[: len(lines)]
