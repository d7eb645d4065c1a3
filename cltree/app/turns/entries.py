"""How a turn and a step look in a list."""

from __future__ import annotations

import textwrap
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cltree.core.wording import counted
from cltree_widgets.list_overlay import Line, ListEntry

if TYPE_CHECKING:
    from cltree.turns.history import FileChange, Turn, TurnStep

_FILES_LISTED, _COMMANDS_LISTED, _CLOSING_LINES = 6, 4, 3
DIVIDER: ListEntry = [[("──── a new conversation, from here up ────", "dim")], []]
_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_KINDS = {"created": ("+", "green"), "modified": ("~", "yellow"), "deleted": ("-", "magenta")}


def describe_turn(turn: Turn, width: int = 80) -> ListEntry:
    notes = [_age(turn.started), "running" if turn.is_open else counted(len(turn.files), "file")]
    notes += [counted(len(turn.steps), "step")] * bool(turn.steps)
    if not (turn.is_complete or turn.is_open):
        notes.append("incomplete")
    heading = [(f"{turn.number:>3}  ", "cyan"), (turn.prompt, "bold")]
    lines: list[Line] = [[*heading, (f"  {' · '.join(notes)}", "dim")]]
    lines += [[("     and ", "dim"), (prompt, "bold")] for prompt in turn.prompts[1:]]
    lines += [*_describe_files(turn.files), *_describe_commands(turn.steps)]
    lines += [[(f"     commit {e.id[:7]} ", "cyan"), (e.subject, "none")] for e in turn.commits]
    words = f"Claude: {' '.join(turn.closing_words.split())}" * bool(turn.closing_words)
    wrapped = textwrap.wrap(words, max(width - 7, 20), max_lines=_CLOSING_LINES, placeholder=" …")
    return [*lines, *([(f"     {line}", "italic")] for line in wrapped), []]


def describe_fold(count: int) -> ListEntry:
    return [[(f"  ▸  {counted(count, 'turn')} with no command and no change", "dim")], []]


def _describe_commands(steps: Sequence[TurnStep]) -> list[Line]:
    """The last ones, which tell how the turn came out."""
    commands = [step for step in steps if step.tool not in _EDITS]
    earlier = len(commands[:-_COMMANDS_LISTED])
    lines: list[Line] = [[(f"       {counted(earlier, 'earlier command')}", "dim")]] * bool(earlier)
    for step in commands[-_COMMANDS_LISTED:]:
        status = f"  exit {step.status}" * bool(step.status)
        lines.append([("     $ ", "dim"), (step.headline, "none"), (status, "yellow")])
    return lines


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
