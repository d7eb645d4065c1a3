"""``cltree turns``: list the turns, show one as a patch, take one back, or blame a file."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
import time

from cltree.commands.arguments import CommandParser, action_parser, path_in_project
from cltree.core.errors import CltreeError
from cltree.core.text import decode
from cltree.core.wording import counted, printable, printable_line, tell
from cltree.turns.blame import blame
from cltree.turns.history import FileChange, History, Turn, TurnStep
from cltree.turns.mend import mend
from cltree.turns.model import GIT, OUTSIDE, UNSURE
from cltree.turns.patch import make_patch
from cltree.turns.recording.recorder import abandoned, catch_up, record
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
    "blame": "Show which turn and step wrote each line of a file.",
    "bisect": "Find the change after which a command fails, in a scratch copy.",
}
_MOST_PULLED_NAMED = 10
_ADVICE = {
    CHANGED_SINCE: "; see --merge and --force",
    ONLY_COPY: "; to go ahead, name it and add --force",
}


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
        add("--merge", action="store_true", help="in those, undo only Claude's lines")
        add("--all", action="store_true", help="also changes that may be someone else's")
    if action in ("diff", "restore"):
        add("--step", type=int, metavar="K", help="only this step of the turn, counted from 1")
    if action == "blame":
        add("file", metavar="PATH", help="the file")
    if action == "bisect":  # It needs the hub, so cli.py sends it there.
        add("--setup", metavar="CMD", help="run first, and again when a lock file differs")
        add("command", nargs="+", metavar="-- CMD", help="status 0 passes; 125 skips a state")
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
        if action != "restore":  # Its plan does that.
            catch_up(checkout)
        act = {"list": _list, "diff": _diff, "restore": _restore, "blame": _blame}[action]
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
        print(_heading(turn), *map(_row, turn.files), *map(_step_row, turn.steps), sep="\n")
        for commit in turn.commits:
            print(f"    commit   {commit.id[:7]} {printable(commit.subject)}")
        if turn.closing_words:
            print(f"    Claude:  {printable(' '.join(turn.closing_words.split()))}")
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
    return f"    {file.kind:9}{printable(file.path)}{''.join(f' ({x})' for x in file.labels)}"


def _step_row(step: TurnStep) -> str:
    notes = [f"exit {step.status}"] * bool(step.status)
    notes += [counted(len(step.files), "file")] * bool(step.files)
    summary = printable(step.headline)
    ending = f" ({', '.join(notes)})" if notes else ""
    return f"    step {step.number:<4}{printable(step.tool)} {summary}{ending}"


def _diff(checkout: Checkout, history: History, options: argparse.Namespace) -> int:
    if (number := options.number) is None:
        closed = [turn for turn in history.turns() if not (turn.is_open or turn.is_restore)]
        if not closed:
            raise CltreeError(f"no closed turn in {checkout.root}")
        number = closed[-1].number
    changes = history.changes(number, options.step)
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
    paths = [path_in_project(checkout.path, path) for path in options.paths]
    how = {"step": options.step, "force": options.force, "merge": options.merge}
    plan = history.plan_restore(options.number, paths, unsure=options.all, **how)
    undo = history.restore(plan) if plan.has_work else None
    if options.json:
        _report(
            checkout,
            number=plan.number,
            changes=[{"path": path, "action": verb} for path, verb in plan.changes],
            refusals=[{"path": path, "reason": reason} for path, reason in plan.refusals],
            left_outside=plan.left_to(OUTSIDE, GIT),
            left_unsure=plan.left_to(UNSURE),
            unstaged=sorted(plan.unstaged),
            head_moved=plan.head_moved,
            undo=undo,
        )
        return int(not plan.is_whole)
    _warn_if_incomplete(checkout, plan.number)
    for path, verb in plan.changes:
        print(f"{verb}d {printable(path)}")
    for path in sorted(plan.unstaged):
        print(f"put back in git's index: {printable(path)}")
    pulled, unsure = set(plan.left_to(GIT)), set(plan.left_to(UNSURE))
    for path, why in plan.explain_left():
        if path not in pulled or len(pulled) <= _MOST_PULLED_NAMED:
            way = ", or add --all," * (path in unsure)
            print(f"left {printable(path)}: {why}; name it{way} to restore it")
    if len(pulled) > _MOST_PULLED_NAMED:
        print(f"left {counted(len(pulled), 'file')} that git brought")
    for line in plan.remarks():
        print(printable(line))
    for path, reason in plan.refusals:
        advice = next((text for start, text in _ADVICE.items() if reason.startswith(start)), "")
        tell(f"refused {path}: {reason}{advice}")
    project = f" -p {printable(shlex.quote(checkout.root))}" if options.path else ""
    print(f"To undo this: cltree turns restore {undo}{project}" if undo else "Nothing was changed.")
    return int(not plan.is_whole)


def _blame(checkout: Checkout, history: History, options: argparse.Namespace) -> int:
    path = path_in_project(checkout.path, options.file)
    with open_records(checkout) as records:
        lines = list(enumerate(blame(records, path), 1))
    if options.json:
        _report(checkout, path=path, lines=[{"number": n, **o._asdict()} for n, (_, o) in lines])
        return 0
    width = max((len(origin.label) for _, (_, origin) in lines), default=0)
    text = decode(b"".join(line for _, (line, _) in lines)).split("\n")
    for (number, (_, origin)), line in zip(lines, text, strict=False):
        shown = printable_line(line.removesuffix("\r"))
        print(f"{origin.label:{width}}  {number:>{len(str(len(lines)))}}  {shown}")
    for turn, prompt in sorted({(o.turn, o.prompt) for _, (_, o) in lines if o.turn}):
        print(f"turn {turn}: {printable(prompt)}")
    return 0


def _warn_if_incomplete(checkout: Checkout, number: int) -> None:
    with open_records(checkout) as records:
        if not records.turn(number).is_complete:
            tell(f"turn {number} is incomplete")


def _report(checkout: Checkout, **fields: object) -> None:
    print(json.dumps({"version": JSON_VERSION, "root": checkout.root, **fields}))
