"""``cltree context update``: show what the library would change, and change it."""

from __future__ import annotations

import argparse
import json
import os
from pathlib import Path

from cltree.commands.report import wants_colour
from cltree.context.commands import prompts
from cltree.context.commands.show import as_data, describe, three_way
from cltree.context.commands.standing import Review
from cltree.context.handoff import delivery, freshness
from cltree.context.install.apply import apply_plan
from cltree.context.install.plan import Choice, LocalEdit
from cltree.context.render import project_docs
from cltree.core.errors import CltreeError
from cltree.core.wording import printable

KEEP = "Keep it"
PROMOTE = "Promote it to .cltree/overrides/"
DISCARD = "Discard it"
COMPARE = "See the three-way diff"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--apply", action="store_true", help="back up, then write the changes")
    mode.add_argument("--check", action="store_true", help="exit 1 if --apply would change a file")
    parser.add_argument("--yes", action="store_true", help="ask nothing; local edits are kept")
    parser.add_argument(
        "--allow-exec-adapters",
        action="store_true",
        help="write hooks, skills and commands, which can run code",
    )
    project_docs.add_arguments(parser)


def run(root: Path, options: argparse.Namespace) -> int:
    review = Review(root)
    plan = review.plan(allow_exec=options.allow_exec_adapters, choices={}, docs=options)
    if options.apply and not (options.yes or options.json) and prompts.can_ask():
        choices = {edit.key: _ask_about(edit) for edit in plan.edits}
        answered = review.plan(
            allow_exec=options.allow_exec_adapters, choices=choices, docs=options
        )
        if answered.withheld and prompts.may_write_executables(answered.withheld, options):
            answered = review.plan(allow_exec=True, choices=choices, docs=options)
        # An answer holds only for the text that it was given about.
        asked = {edit.key: edit.yours for edit in plan.edits}
        if any(asked.get(edit.key) != edit.yours for edit in answered.edits):
            raise CltreeError("a managed file has just changed; run the command again")
        plan = answered
    retention = review.agentfile.spec.settings.backup_retention
    backup = apply_plan(root, plan, retention=retention) if options.apply else None
    is_refreshed = options.apply and freshness.refresh(root)
    outdated = freshness.outdated_paths(root)
    is_outdated = bool(outdated)
    saved = backup and os.path.relpath(backup, root)
    is_due = is_outdated or not plan.is_empty
    drifts = plan.has_drift or is_outdated
    if options.json:
        outcome = {"applied": backup is not None, "backup": saved}
        report = {**outcome, **as_data(plan), **review.as_data(), "drift": drifts}
        report["refreshes"] = outdated
        print(json.dumps({"version": 1, **report}))
    else:
        if not (options.apply or outdated) and any("/ontology/" in it.path for it in plan.changes):
            outdated = [f"{delivery.SESSION_FILE}, if these changes reach it"]
        patch = describe(plan, patch=not options.apply, colour=wants_colour(), refreshes=outdated)
        print(patch, *review.announcements(), sep="\n")
        if saved:
            print(f"Applied. The backup is in {printable(saved)}.")
        elif is_refreshed:
            print(f"Refreshed {delivery.SESSION_FILE}.")
        elif is_due:
            print("Nothing was written. To write it, run: cltree context update --apply")
    return int(options.check and is_due)


def _ask_about(edit: LocalEdit) -> Choice:
    state = "is not cltree's, and is in the way" if edit.base is None else "has a local edit"
    answers = [KEEP, DISCARD, COMPARE] if edit.new is None else [KEEP, PROMOTE, DISCARD, COMPARE]
    while True:
        answer = prompts.choose(f"{edit.label} {state}.", answers, KEEP)
        if answer == KEEP:
            return "keep"
        if answer == PROMOTE:
            return "promote"
        if answer == COMPARE:
            print(three_way(edit, colour=wants_colour()))
        elif prompts.confirm(f"Discard your text in {edit.label}? Only the backup will have it."):
            return "discard"
