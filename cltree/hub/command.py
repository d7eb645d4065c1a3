"""``cltree hub``: sync the hub, use it, bring work back from it, or remove it."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cltree.commands.arguments import CommandParser, action_parser, project_root
from cltree.core.errors import CltreeError
from cltree.core.git import without_repository_variables
from cltree.core.wording import counted, printable, tell
from cltree.hub import keeping
from cltree.hub.api import standing_at
from cltree.hub.place import enclosing_hub, locate
from cltree.hub.result import Result, load_result, now
from cltree.hub.run import run_in_hub
from cltree.hub.running import run_attended
from cltree.hub.stored import as_json, describe
from cltree.hub.sync import SyncOptions, sync
from cltree.settings.user import load_settings
from cltree.workspace.locate import find_project

ACTIONS = {
    "sync": "Put your commits on top of the latest remote, in the hub.",
    "commit": "Run git commit with these arguments, then sync.",
    "status": "Show how the hub stands, and its last sync.",
    "path": "Print the hub's folder.",
    "run": "Sync the hub, set it up, and run a command there.",
    "pull": "Bring commits made in the hub into your repository, as a new branch.",
    "remove": "Delete the hub.",
}
_FLAGS_BEFORE_GITS = ("--json", "--offline", "--force", "--snapshot", "-h", "--help")


def build_parser() -> CommandParser:
    return action_parser(
        "cltree hub", "A clean clone of your commits on top of the remote.", ACTIONS
    )


def build_action_parser(action: str) -> CommandParser:
    note = "Give these flags first; the rest goes to git commit." if action == "commit" else None
    parser = CommandParser(f"cltree hub {action}", ACTIONS[action], note)
    add = parser.add_argument
    add("-p", "--path", metavar="DIR", help="the project (default: the one around this folder)")
    if action in ("sync", "commit", "run"):
        add("--remote", metavar="NAME", help="default: the branch's upstream, else origin")
        add("--onto", metavar="BRANCH", help="merge with this branch of the remote")
        add("--offline", action="store_true", help="use the remote as last fetched")
    if action in ("sync", "commit"):
        add("--snapshot", action="store_true", help="keep the file list, and compare with the last")
    if action in ("sync", "commit", "remove"):
        add("--force", action="store_true", help="discard work that was done in the hub")
    if action == "run":
        add("--setup", metavar="CMD", help="run on first use, and when it or a lock file changes")
        add("--no-sync", action="store_true", help="run the hub as it is")
        add("command", nargs=argparse.REMAINDER, metavar="-- CMD", help="run without a shell")
    else:
        add("--json", action="store_true", help="print one JSON object")
    return parser


def main(arguments: list[str]) -> int:
    action, rest = build_parser().parse_args(arguments[:1]).action, arguments[1:]
    own = _count_own_arguments(rest) if action == "commit" else len(rest)
    options = build_action_parser(action).parse_args(rest[:own])
    try:
        if action == "commit":
            return _commit(options, _without_separator(rest[own:]))
        others = {"sync": _sync, "status": _status, "path": _path, "run": _run, "pull": _pull}
        return {**others, "remove": _remove}[action](options)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CltreeError(describe(error)) from None


def _count_own_arguments(arguments: list[str]) -> int:
    at = 0
    while at < len(arguments):
        word, following = arguments[at], "".join(arguments[at + 1 : at + 2])
        if word in _FLAGS_BEFORE_GITS or word.startswith(("--path=", "--remote=", "--onto=")):
            at += 1
        elif word in ("--path", "--remote", "--onto") or (
            word == "-p" and os.path.isdir(following)
        ):
            at += 2  # Without a folder, -p is git's --patch.
        else:
            break
    return at


def _without_separator(arguments: list[str]) -> list[str]:
    return arguments[1:] if arguments[:1] == ["--"] else arguments


def _root(options: argparse.Namespace) -> Path:
    root = find_project(options.path)
    if options.path is None and not enclosing_hub(root):
        place = enclosing_hub(project_root(os.curdir))  # The search may have climbed out of one.
        return place.clone if place else root
    return root


def _sync(options: argparse.Namespace) -> int:
    try:
        wanted = SyncOptions(
            options.remote, options.offline, options.force, options.snapshot, options.onto
        )
        result, _ = sync(_root(options), wanted)
    except CltreeError as error:
        result = Result(error=str(error), ended_at=now())
    conflicts = [f"conflict  {path}" for path in result.conflicts]
    _answer(options, vars(result), *_summary(result) if result.status == "ok" else conflicts)
    if result.error:
        sys.stdout.flush()
        raise CltreeError(result.error)
    return 0


def _commit(options: argparse.Namespace, arguments: list[str]) -> int:
    root = _root(options)
    if enclosing_hub(root):  # From here it would commit whatever the user has staged.
        raise CltreeError("this is a hub: use git commit here, then cltree hub pull")
    locate(root)
    folder = root if options.path else Path.cwd()
    output = sys.stderr.fileno() if options.json else None
    command = ["git", "commit", *arguments]
    if status := run_attended(command, folder, without_repository_variables(), output):
        cause = f"git commit ended with status {status}, so nothing was synced"
        _answer(options, vars(Result(error=cause, ended_at=now())))
        raise CltreeError(cause)
    return _sync(options)


def _status(options: argparse.Namespace) -> int:
    place = locate(_root(options))
    if not (result := load_result(place.result_path)):
        place.require_hub()
        raise CltreeError("the hub's last sync left no result; run cltree hub sync")
    standing = standing_at(place) or "no hub"
    lines = [standing, f"last sync: {result.status} at {result.ended_at}"]
    lines += [result.error] if result.error else _summary(result)
    lines += [*(f"warning: {warning}" for warning in result.warnings), f"logs: {result.log_path}"]
    return _answer(options, {**vars(result), "standing": standing}, *lines)


def _path(options: argparse.Namespace) -> int:
    place = locate(_root(options))
    place.require_hub()
    if options.json or sys.stdout.isatty():
        return _answer(options, {"hub_path": str(place.clone)}, str(place.clone))
    sys.stdout.buffer.write(os.fsencode(place.clone) + b"\n")
    return 0


def _run(options: argparse.Namespace) -> int:
    if options.no_sync and (options.onto is not None or options.remote):
        build_action_parser("run").error("--onto and --remote need a sync; leave out --no-sync")
    root = _root(options)
    if not (command := _without_separator(options.command)):
        hub = enclosing_hub(root)
        if not (check := load_settings().commands_for(str(hub.project if hub else root)).check):
            build_action_parser("run").error("give a command after --")
        command = ["sh", "-c", check]
    wanted = SyncOptions(options.remote, options.offline, onto=options.onto)
    outcome = run_in_hub(locate(root), command, None if options.no_sync else wanted, options.setup)
    tell(outcome.summary)
    return outcome.status


def _pull(options: argparse.Namespace) -> int:
    branches = keeping.pull(locate(_root(options)))
    lines = [f"created branch {name}" for name in branches]
    record = {"branches": [{"name": name, "sha": sha} for name, sha in branches.items()]}
    return _answer(options, record, *lines or ["The hub has no commit that you lack."])


def _remove(options: argparse.Namespace) -> int:
    place = locate(_root(options))
    keeping.remove(place, force=options.force)
    return _answer(options, {"removed": str(place.clone)}, f"removed {place.clone}")


def _answer(options: argparse.Namespace, record: dict[str, Any], *lines: str) -> int:
    for line in [as_json(record)] if options.json else map(printable, lines):
        print(line)
    return 0


def _summary(result: Result) -> Iterator[str]:
    for commit in result.applied_commits[-10:]:
        subject = commit["message"].partition("\n")[0]
        yield f"  {commit['sha'][:7]} {subject}"
    applied = counted(len(result.applied_commits), "local commit")
    changed = counted(len(result.changed_files), "file")
    yield f"ok: {applied}, {changed}; the hub is at {str(result.hub_head_sha)[:7]}"
    if result.snapshot is not None:
        counts = (f"{len(names):,} {kind}" for kind, names in result.snapshot.items())
        yield f"since the last snapshot: {', '.join(counts)}"
    yield str(result.hub_path)
