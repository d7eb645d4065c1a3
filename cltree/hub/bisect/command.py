"""``cltree turns bisect``. Its parser is with those of the other actions."""

from __future__ import annotations

import json
from pathlib import Path

from cltree.core.wording import printable, printable_line, tell
from cltree.hub.bisect.trials import bisect
from cltree.turns.command import JSON_VERSION, build_action_parser
from cltree.workspace.checkout import Checkout
from cltree.workspace.locate import find_project


def main(arguments: list[str]) -> int:
    options = build_action_parser("bisect").parse_args(arguments)
    checkout = Checkout(find_project(options.path))
    here = Path.cwd()
    below = here.relative_to(checkout.path) if here.is_relative_to(checkout.path) else Path()
    found = bisect(
        checkout, options.command, Path() if options.path else below, options.setup, tell
    )
    turn, step, author, files, patch = culprit = found.culprit
    if options.json:
        report = {
            "version": JSON_VERSION,
            "root": checkout.root,
            "turn": turn and turn.number,
            "step": step and step.number,
            "author": author,
            "files": [file._asdict() for file in files],
            "prompt": turn and turn.prompt,
            "is_restore": bool(turn and turn.is_restore),
            "patch": patch,
            "runs": found.runs,
            "log": found.log,
            "from_working_copy": found.borrowed,
        }
        print(json.dumps(report))
        return 0
    print(f"The command first fails after {culprit.name}.")
    print(*map(printable, [*culprit.describe(), f"output: {found.log}"]), "", sep="\n")
    print(*map(printable_line, patch.split("\n")), sep="\n")
    if turn and (step or turn.is_restore):
        which = f"{turn.number} --step {step.number}" if step else turn.number
        print(f"To undo it: cltree turns restore {which} --merge")
    return 0
