"""A turn's steps: the tool calls that ran a command or changed a file."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from cltree.claude.shell.model import Effects
from cltree.core.errors import CltreeError
from cltree.turns.records import Records

RUNNING = "running"
"""Announced, so perhaps still waiting in a permission dialog."""
ENDED = "ended"
"""The tool has, but the user's own hooks may still be rewriting its files."""
TASK = "task"
"""It goes on in the background."""
DONE, REFUSED = "done", "refused"
LOST = "lost"
"""Nothing says whether it ran."""
FOR_EVER = 1 << 62


class Step(NamedTuple):
    id: int
    turn: int
    conversation: str
    agent: str
    call: str
    tool: str
    summary: str
    state: str
    announced: int
    finished: int
    """What was seen to change between these two times may be its work."""
    began: int
    """When it was let run, if it had to wait."""
    duration: int
    status: int | None
    effects: Effects
    details: dict[str, Any]
    """`is_edit`, `is_late` (its start was not seen), `lead` (the step that it is part of),
    `prompt_id`, `task`, the `moments` at which files that it names were seen to change, what it
    has `staged`, and the protected files that it has been `reported` for. For `checks`, see
    ``checks.py``, and for stashes ``stashes.py``."""

    @property
    def is_edit(self) -> bool:
        return bool(self.details.get("is_edit"))

    @property
    def start(self) -> int:
        return self.began or self.announced

    @property
    def lead(self) -> int:
        return int(self.details.get("lead", self.id))


def find_steps(records: Records, where: str, *values: object) -> list[Step]:
    statement = f"SELECT {', '.join(Step._fields)} FROM steps WHERE {records.own} AND ({where})"
    return [
        Step._make((*row, Effects(*json.loads(effects)), json.loads(details)))
        for *row, effects, details in records.database.run(f"{statement} ORDER BY id", *values)
    ]


def save_step(records: Records, step: Step) -> Step:
    """One with no id is given the next."""
    columns = step._asdict() | {"id": step.id or None, "checkout": records.checkout.id}
    columns |= {"effects": json.dumps(step.effects), "details": json.dumps(step.details)}
    return step._replace(id=records.database.insert("steps", **columns))


def shown_steps(records: Records, turn: int) -> list[list[Step]]:
    """In the order that numbers them from 1. Calls that overlapped are one step."""
    statement = f"SELECT DISTINCT step FROM changes WHERE {records.own} AND turn = ?"
    with_changes = {step for (step,) in records.database.run(statement, turn)}
    groups: dict[int, list[Step]] = {}
    for step in find_steps(records, "turn = ? AND state != ?", turn, REFUSED):
        if not step.is_edit or step.id in with_changes:
            groups.setdefault(step.lead, []).append(step)
    return list(groups.values())


def step_numbered(records: Records, turn: int, number: int) -> list[Step]:
    steps = shown_steps(records, turn)
    if not 0 < number <= len(steps):
        raise CltreeError(f"turn {turn} has no step {number}; it has {len(steps)}")
    return steps[number - 1]
