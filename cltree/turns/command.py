"""``cltree turns``: list the turns, show one as a patch, or take one back."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
import time
from pathlib import Path

from cltree.commands.arguments import CommandParser, action_parser
from cltree.core.errors import CltreeError
from cltree.core.wording import printable, printable_line, tell
from cltree.turns.history import FileChange, History, Turn
from cltree.turns.mend import mend
from cltree.turns.model import GIT, OUTSIDE
from cltree.turns.patch import make_patch
from cltree.turns.recording.recorder import abandoned, record
from cltree.turns.records import open_records
from cltree.turns.restore.copies import ONLY_COPY
from cltree.turns.restore.plan import CHANGED_SINCE
from cltree.workspace.checkout import Checkout
from cltree.workspace.locate import find_project

JSON_VERSION = 1
ACTIONS = {
    "list": "Show each turn with its prompt's first line and its files.",
    "diff": "Print a turn as a patch that git apply accepts.",
    "restore": "Put a turn's files back as they were before it.",
}
_ADVICE = {CHANGED_SINCE: "; see --force", ONLY_COPY: "; to go ahead, name it and add --force"}


def build_parser() -> CommandParser:
    return action_parser("cltree turns", "Review what each prompt changed, or undo it.", ACTIONS)


def build_action_parser(action: str) -> CommandParser:
    parser = CommandParser(f"cltree turns {action}", ACTIONS[action])
    add = parser.add_argument
    if action == "diff":
        add("number", type=int, nargs="?", metavar="N", help="default: the last closed turn")
    if action == "restore":
        add("number", type=int, metavar="N", help="the turn")
        add("paths", nargs="*", default=[], metavar="PATH", help="only these files or folders")
        add("--force", action="store_true", help="also files that have changed since the turn")
    add("-p", "--path", metavar="DIR", help="the project (default: the one around this folder)")
    add("--json", action="store_true", help="print one JSON object")
    return parser


def main(arguments: list[str]) -> int:
    action = build_parser().parse_args(arguments[:1]).action
    parser, rest = build_action_parser(action), arguments[1:]
    # Intermixed parsing lets a flag stand between N and PATH, but mishandles "--".
    options = parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest)
    checkout = _find_checkout(options.path)
    history = History(checkout)
    if checkout.why_turns_are_off:
        raise CltreeError(checkout.why_turns_are_off)
    try:
        _close_abandoned(checkout)
        if checkout.is_known and os.access(checkout.state_folder, os.W_OK):
            mend(checkout)
        act = {"list": _list, "diff": _diff, "restore": _restore}[action]
        return act(checkout, history, options)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CltreeError(f"cannot use {error.filename or 'the turns'}: {error.strerror}") from None


def _find_checkout(path: str | None) -> Checkout:
    """A worktree's turns outlive it."""
    if path and not os.path.lexists(path) and (removed := Checkout(path)).is_known:
        return removed
    return Checkout(find_project(path))


def _close_abandoned(checkout: Checkout) -> None:
    with open_records(checkout) as records:
        closing = abandoned(records)
    if closing and os.access(checkout.state_folder, os.W_OK):
        record(checkout, closing=closing, is_abandoned=True)


def _list(checkout: Checkout, history: History, options: argparse.Namespace) -> int:
    turns = history.turns()
    if options.json:
        _report(checkout, turns=_plain(turns))
        return 0
    for turn in turns:
        print(_heading(turn), *map(_row, turn.files), sep="\n")
    if not turns:
        tell(f"no turns in {checkout.root}")
    return 0


def _plain(value: object) -> object:
    if hasattr(value, "_asdict"):
        return {name: _plain(field) for name, field in value._asdict().items()}
    return [*map(_plain, value)] if isinstance(value, list | tuple) else value


def _heading(turn: Turn) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(turn.started / 1e9))
    labels = " (open)" * turn.is_open + " (incomplete)" * (not turn.is_complete)
    later = "".join(f"\n    and: {printable(prompt)}" for prompt in turn.prompts[1:])
    return f"{turn.number}  {when}  {printable(turn.prompt)}{labels}{later}"


def _row(file: FileChange) -> str:
    labels = " (outside change)" * file.is_outside + " (not saved)" * (not file.is_saved)
    return f"    {file.kind:9}{printable(file.path)}{labels}"


def _diff(checkout: Checkout, history: History, options: argparse.Namespace) -> int:
    if (number := options.number) is None:
        closed = [turn for turn in history.turns() if not (turn.is_open or turn.is_restore)]
        if not closed:
            raise CltreeError(f"no closed turn in {checkout.root}")
        number = closed[-1].number
    changes = history.changes(number)
    patch = make_patch(checkout.repository.store, checkout.root, changes)
    unsaved = [change.path for change in changes if not change.is_saved]
    if options.json:
        _report(checkout, number=number, patch=os.fsdecode(patch), not_saved=unsaved)
        return 0
    _warn_if_incomplete(checkout, number)
    for path in unsaved:
        tell(f"{path} was not saved, and is left out")
    if sys.stdout.isatty():  # A file's escape codes must not reach the terminal.
        for line in os.fsdecode(patch).split("\n")[:-1]:
            print(printable_line(line))
    else:
        sys.stdout.buffer.write(patch)
    return 0


def _restore(checkout: Checkout, history: History, options: argparse.Namespace) -> int:
    paths = [_from_root(checkout.path, path) for path in options.paths]
    plan = history.plan_restore(options.number, paths, force=options.force)
    undo = history.restore(plan) if plan.changes else None
    if options.json:
        _report(
            checkout,
            number=plan.number,
            changes=[{"path": path, "action": verb} for path, verb in plan.changes],
            refusals=[{"path": path, "reason": reason} for path, reason in plan.refusals],
            left_outside=plan.left_to(OUTSIDE, GIT),
            undo=undo,
        )
        return int(not plan.is_whole)
    _warn_if_incomplete(checkout, plan.number)
    for path, verb in plan.changes:
        print(f"{verb}d {printable(path)}")
    for path in plan.left_to(OUTSIDE, GIT):
        print(f"left {printable(path)}: an outside change; name it to restore it")
    for path, reason in plan.refusals:
        advice = next((text for start, text in _ADVICE.items() if reason.startswith(start)), "")
        tell(f"refused {path}: {reason}{advice}")
    project = f" -p {printable(shlex.quote(checkout.root))}" if options.path else ""
    print(f"To undo this: cltree turns restore {undo}{project}" if undo else "Nothing was changed.")
    return int(not plan.is_whole)


def _from_root(root: Path, path: str) -> str:
    """A relative path starts here, or at the root if this folder is outside the project."""
    if not path:
        raise CltreeError("an empty path names no file")
    start = Path.cwd() if Path.cwd().is_relative_to(root) else root
    whole = Path(os.path.normpath(start / path))
    if not whole.is_relative_to(root):
        whole = whole.parent.resolve() / whole.name
    if not whole.is_relative_to(root):
        return str(whole)  # A turn may have written there.
    return str(whole.relative_to(root))


def _warn_if_incomplete(checkout: Checkout, number: int) -> None:
    with open_records(checkout) as records:
        if not records.turn(number).is_complete:
            tell(f"turn {number} is incomplete")


def _report(checkout: Checkout, **fields: object) -> None:
    print(json.dumps({"version": JSON_VERSION, "root": checkout.root, **fields}))
