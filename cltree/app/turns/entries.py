"""How a turn and a step look in a list."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cltree.core.wording import counted
from cltree_widgets.list_overlay import Line, ListEntry

if TYPE_CHECKING:
    from cltree.turns.history import FileChange, Turn, TurnStep

_FILES_LISTED = 6
_KINDS = {"created": ("+", "green"), "modified": ("~", "yellow"), "deleted": ("-", "red")}


def describe_turn(turn: Turn) -> ListEntry:
    notes = [_age(turn.started), "running" if turn.is_open else counted(len(turn.files), "file")]
    notes += [counted(len(turn.steps), "step")] * bool(turn.steps)
    if not (turn.is_complete or turn.is_open):
        notes.append("incomplete")
    heading = [(f"{turn.number:>3}  ", "cyan"), (turn.prompt, "bold")]
    lines: list[Line] = [[*heading, (f"  {' · '.join(notes)}", "dim")]]
    lines += [[("     and ", "dim"), (prompt, "bold")] for prompt in turn.prompts[1:]]
    return [*lines, *_describe_files(turn.files), []]


def describe_step(step: TurnStep) -> ListEntry:
    heading = [(f"{step.number:>3}  ", "cyan"), (f"{step.tool} ", "dim"), (step.headline, "bold")]
    status = f"  exit {step.status}" * bool(step.status)
    return [[*heading, (status, "yellow")], *_describe_files(step.files), []]


def _describe_files(files: Sequence[FileChange]) -> list[Line]:
    lines: list[Line] = []
    for change in files[:_FILES_LISTED]:
        symbol, colour = _KINDS[change.kind]
        notes = "".join(f"  {label}" for label in change.labels)
        lines.append([(f"     {symbol} ", colour), (change.path, "none"), (notes, "magenta")])
    if more := len(files[_FILES_LISTED:]):
        lines.append([(f"       and {more:,} more", "dim")])
    return lines


def _age(started: int) -> str:
    seconds = time.time() - started / 1e9
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"
