"""``cltree conversations land``."""

from __future__ import annotations

import argparse
import json
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from cltree.claude.launch import Launch
from cltree.conversations.landing.result import Result
from cltree.conversations.listing import find
from cltree.conversations.model import Listed
from cltree.core.errors import CltreeError
from cltree.core.wording import printable, printable_line, tell
from cltree.hub.stored import describe, some_of
from cltree.workspace.checkout import Checkout

_LINES_SHOWN, _FILES_NAMED = 40, 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, checks = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    checks("--check", metavar="CMD", type=_command, help="must pass (default: the saved check)")
    checks("--no-check", action="store_true", help="land without the saved check")
    add("--committed-only", action="store_true", help="leave its uncommitted work behind")
    add("--remove", action="store_true", help="then remove its worktree, if nothing is lost")


def _command(text: str) -> str:
    if not text.strip():  # As from a variable that is not set. A shell would pass it.
        raise argparse.ArgumentTypeError("it needs a command")
    return text


def run(
    project: Checkout,
    conversations: Sequence[Listed],
    claude: Launch | None,
    options: argparse.Namespace,
) -> int:
    # Listing the conversations needs none of these.
    from cltree.conversations.landing.land import Request, land
    from cltree.conversations.landing.removal import remove_worktree
    from cltree.conversations.landing.sides import saved_check

    try:
        listed = find(project, conversations, options.name)
        check = "" if options.no_check else options.check or saved_check(project)
        result = land(project, listed, Request(check, options.committed_only), tell)
    except CltreeError as error:
        result = Result(options.name, error=str(error))
    if options.remove and result.worktree and not result.error:
        try:
            remove_worktree(project, listed, result.worktree, claude)
            result.removed = True
        except (CltreeError, OSError) as error:
            result.warnings.append(f"the worktree stays: {describe(error)}")
    if options.json:
        print(json.dumps({"version": 1, **asdict(result)}))
    else:
        for line in result.output.splitlines()[-_LINES_SHOWN:]:
            print(printable_line(line))
        for line in _report(result, options):
            print(printable(line))
    sys.stdout.flush()
    for warning in result.warnings:
        tell(f"warning: {warning}")
    if result.error:
        tell(result.summary)
    return int(bool(result.error))


def _report(result: Result, options: argparse.Namespace) -> Iterator[str]:
    if not result.error:
        yield result.summary
    if result.status == "failed":
        yield f"the whole output is in {result.log_path}"
    yield from (f"conflict  {path}" for path in result.conflicts)
    yield from (f"in the way  {path}" for path in result.in_the_way)
    for title, paths in (
        ("uncommitted in its worktree", result.uncommitted),
        ("ignored in its worktree, so not landed", [] if result.removed else result.ignored),
        ("uncommitted in the main checkout, and left as it is", result.main_uncommitted),
    ):
        if paths:
            yield f"{title}: {some_of(paths, _FILES_NAMED)}"
    folder = shlex.quote(result.worktree or "")
    if result.in_the_way:
        yield "review and commit those in the main checkout (cltree, then R), or move them away"
    elif result.status == "uncommitted":
        yield f"to review it: cltree review list --base head -p {folder}"
        yield f"to commit it: git -C {folder} add -A && git -C {folder} commit"
        if result.commits:
            yield "to land the commits without it, add --committed-only"
    elif result.removed:
        yield f"removed {result.worktree}"
    elif result.worktree and not result.error and not options.remove:
        name = shlex.quote(result.name)
        yield f"to remove its worktree: cltree conversations land {name} --remove"
