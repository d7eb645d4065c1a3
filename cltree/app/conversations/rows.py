"""How a conversation is described, in the app's list and on the command line."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from cltree.conversations.model import Listed
from cltree.core.wording import counted

if TYPE_CHECKING:
    from cltree.conversations.progress import Progress
    from cltree.conversations.survey import Survey

Piece = tuple[str, str]
"""Text and its style."""
_STATES = {"blocked": ("needs you", "yellow"), "error": ("failed", "red")}
_VERDICTS = {"failed": ("✗", "red"), "unknown": ("?", "yellow"), "passed": ("✓", "green")}
_MOST_COLLISIONS = 4
_INDENT = ("    ", "none")


def describe(
    listed: Listed, progress: Progress | None, survey: Survey | None, note: str = ""
) -> list[list[Piece]]:
    state, style = _STATES.get(listed.state, (listed.state, "cyan"))
    state += f": {listed.waiting_for}" * bool(listed.waiting_for and listed.state == "blocked")
    heading = [(listed.name, "bold"), (f"  {state}", style), (f" · {note}" * bool(note), "dim")]
    facts = [(listed.branch, "none")] * bool(listed.branch)
    if not os.path.isdir(listed.root):
        facts.append(("its worktree was deleted", "yellow"))
    elif survey and (work := survey.work.get(listed.root)):
        changed = f"+{work.added:,} −{work.removed:,} in {counted(work.files, 'file')}"
        facts.append((changed, "none") if work.files else ("no changes", "dim"))
    if progress and (check := progress.check):
        mark, style = _VERDICTS[check.verdict]
        age = ", out of date" * check.is_out_of_date
        facts.append((f"{mark} {check.name} {check.verdict}{age}", "dim" if age else style))
    if progress and progress.hunks:
        facts.append((f"{counted(progress.hunks, 'hunk')} to review", "none"))
    lines = [heading]
    if facts:
        lines.append([_INDENT, *[each for fact in facts for each in ((" · ", "dim"), fact)][1:]])
    collisions = [
        each for each in (survey.collisions if survey else ()) if each.root == listed.root
    ]
    lines += [[_INDENT, (f"‼ {each.words}", "red")] for each in collisions[:_MOST_COLLISIONS]]
    if more := len(collisions[_MOST_COLLISIONS:]):
        lines.append([_INDENT, (f"  and {more:,} more", "red")])
    return lines
