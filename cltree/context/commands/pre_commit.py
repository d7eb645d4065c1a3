"""``cltree context pre-commit``: run the checks from git's pre-commit hook, or stop doing so."""

from __future__ import annotations

import argparse
import json
import os
from pathlib import Path

from cltree.context.commands import prompts
from cltree.context.install.git_hook import GitHook, HookChange
from cltree.context.library.checks import PRE_COMMIT
from cltree.core.errors import CltreeError
from cltree.core.wording import printable

JSON_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--remove", action="store_true", help="take the checks out of the hook")


def run(root: Path, options: argparse.Namespace) -> int:
    hook = GitHook(root)
    changes = hook.removal() if options.remove else hook.installation()
    for change in changes:
        change.apply()
    if options.json:
        report = {"installed": not options.remove, "changes": [str(c.path) for c in changes]}
        print(json.dumps({"version": JSON_VERSION, "root": str(root), **report}))
    elif not options.remove:
        _show_installed(root, changes)
    else:
        places = " and ".join(os.path.relpath(change.path, root) for change in changes)
        print(printable(f"Removed the checks from {places}." if changes else "Nothing to remove."))
    return 0


def offer(root: Path, options: argparse.Namespace, *, asking: bool) -> None:
    """The last step of `init`. Only the flag, or a yes to this very question, installs it."""
    if not options.pre_commit:
        try:
            is_open = asking and (root / PRE_COMMIT).is_file() and GitHook(root).installation()
        except CltreeError:
            return  # No repository, or a hook that cannot be chained: nothing to offer.
        if not (is_open and prompts.confirm("Also run the checks before each git commit?")):
            return
    changes = GitHook(root).installation()
    for change in changes:
        change.apply()
    if not options.json:
        _show_installed(root, changes)


def _show_installed(root: Path, changes: list[HookChange]) -> None:
    for change in changes:
        place = os.path.relpath(change.path, root)
        print(printable(f"The checks run before each commit, from {place}. {change.note}".strip()))
    if not changes:
        print("The checks already run before each commit.")
    if not (root / PRE_COMMIT).is_file():
        print("There is no check yet: add a fragment that has one, with --allow-exec-adapters.")
