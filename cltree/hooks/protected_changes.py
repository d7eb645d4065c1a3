"""Reports a protected file that a command changed without visibly writing it."""

from __future__ import annotations

import os
import time

from cltree.claude.ledger.activity import note_activity
from cltree.core.wording import printable
from cltree.hooks.answer import Answer
from cltree.hooks.event import Event
from cltree.turns.model import CLAUDE, UNSURE
from cltree.turns.records import Records, open_records
from cltree.turns.steps import TASK, Step, find_steps, save_step, shown_steps

_MOST_NAMED = 10


def report_protected_changes(event: Event, answer: Answer) -> None:
    """For the call that has just ended, and for the tasks that go on."""
    where = "conversation = ? AND (call = ? OR (state = ? AND finished > ?))"
    with open_records(event.checkout) as records:
        steps = find_steps(records, where, event.conversation, event.call, TASK, _a_while_ago())
        found = [(step, _unreported(records, step)) for step in steps if not step.is_edit]
    for step, paths in found:
        if paths := _protected(event.checkout.root, paths):
            _report(event, answer, step, paths)


def _a_while_ago() -> int:
    return time.time_ns() - 60 * 10**9


def _unreported(records: Records, step: Step) -> list[str]:
    rows = records.database.run(
        f"SELECT DISTINCT path FROM changes WHERE {records.own} AND turn = ? AND step = ?"
        " AND author IN (?, ?)",
        *(step.turn, step.lead, CLAUDE, UNSURE),
    )
    paths = {os.fsdecode(path) for (path,) in rows if not path.endswith(b"/")}
    return sorted(paths.difference(step.details.get("reported", ())))


def _protected(root: str, paths: list[str]) -> list[str]:
    if not paths:
        return []
    from cltree.claude.guard.policy import Policy

    return Policy(root).protected_among(paths)


def _report(event: Event, answer: Answer, step: Step, paths: list[str]) -> None:
    more = f" and {len(paths) - _MOST_NAMED:,} more" * (len(paths) > _MOST_NAMED)
    names = ", ".join(map(printable, paths[:_MOST_NAMED])) + more
    with open_records(event.checkout, writes=True) as records:
        (step,) = find_steps(records, "id = ?", step.id)
        step.details["reported"] = [*step.details.get("reported", ()), *paths]
        save_step(records, step)
        leads = [calls[0].lead for calls in shown_steps(records, step.turn)]
        undo = f"cltree turns restore {step.turn} --step {leads.index(step.lead) + 1}"
        warning = f"A protected path changed during Claude's command: {names}"
        note_activity(records.database, event.conversation, refusal=f"{time.time_ns()} {warning}")
    answer.warnings.append(f"{warning}. To undo that: {undo}")
    answer.tell(
        f"These paths are protected, and changed while your command ran: {names}."
        " Do not change them again. Tell the user what happened."
    )
