"""``cltree conversations``. It lives here because it needs the plugin, and may start the app."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import subprocess
import sys
from typing import Any

from cltree.app.conversations.agents import find_claude, new_claude, other_agent
from cltree.app.conversations.rows import describe
from cltree.claude.launch import Launch, plan_launch
from cltree.commands.arguments import CommandParser, action_parser
from cltree.conversations.landing import command as landing
from cltree.conversations.listing import Listing, list_conversations
from cltree.conversations.model import Listed
from cltree.conversations.progress import Progress, progress_of
from cltree.conversations.starting import note_agent, prepare_for_agent, start_claude
from cltree.conversations.survey import Survey, Surveyor
from cltree.core.errors import CltreeError
from cltree.core.wording import printable, tell
from cltree.settings.user import load_settings
from cltree.workspace.checkout import Checkout
from cltree.workspace.locate import find_project

JSON_VERSION = 1
ACTIONS = {
    "list": "Show this repository's conversations, and where they collide.",
    "new": "Start one in a new worktree.",
    "land": "Merge one's branch into the main checkout's, if the check passes.",
}


def build_parser() -> CommandParser:
    return action_parser("cltree conversations", "Work with several conversations.", ACTIONS)


def build_action_parser(action: str) -> CommandParser:
    parser = CommandParser(f"cltree conversations {action}", ACTIONS[action])
    add = parser.add_argument
    if action == "new":
        add("name", metavar="NAME", help="for the conversation and its worktree")
        add("--command", metavar="CMD", help="run this agent there instead of claude")
    if action == "land":
        add("name", metavar="NAME", help="the conversation's name, id or branch")
        landing.add_arguments(parser)
    add("-p", "--path", metavar="DIR", help="the project (default: the one around this folder)")
    add("--json", action="store_true", help="print one JSON object")
    return parser


def main(arguments: list[str]) -> int:
    action = build_parser().parse_args(arguments[:1]).action
    options = build_action_parser(action).parse_args(arguments[1:])
    project = Checkout(find_project(options.path))
    if action == "new":
        return _new(project, options)
    listing, claude = _listing(project)
    if action == "land":
        return landing.run(project, listing.conversations, claude, options)
    _print(project, listing, as_json=options.json)
    return 0


def _listing(project: Checkout) -> tuple[Listing, Launch | None]:
    settings = load_settings()
    try:
        claude = find_claude(project.path, settings)
    except CltreeError as error:
        return list_conversations(project, None, str(error)), None
    return list_conversations(project, claude), claude


def _print(project: Checkout, listing: Listing, *, as_json: bool) -> None:
    conversations = listing.conversations
    survey, progress = Surveyor(project).look(), progress_of(conversations)
    if as_json:
        rows = [_fields(each) | _details(each, progress[each.id], survey) for each in conversations]
        whole = {"version": JSON_VERSION, "root": project.root, "conversations": rows}
        print(json.dumps(whole | {"problem": listing.problem or None}))
    else:
        for each in conversations:
            for line in describe(each, progress[each.id], survey, each.id[:8]):
                print(printable("".join(text for text, _ in line)))
        if not conversations:
            print("No conversations. Start one with: cltree conversations new NAME")
    if listing.problem:
        sys.stdout.flush()
        tell(listing.problem)


def _fields(listed: Listed) -> dict[str, Any]:
    return {
        "id": listed.id,
        "name": listed.name,
        "state": listed.state,
        "root": listed.root,
        "branch": listed.branch or None,
        "background": listed.is_background,
    }


def _details(listed: Listed, progress: Progress, survey: Survey) -> dict[str, Any]:
    work, check = survey.work.get(listed.root), progress.check
    return {
        "waiting_for": listed.waiting_for or None,
        "deleted": not os.path.isdir(listed.root),
        "added": work.added if work else None,
        "removed": work.removed if work else None,
        "check": check
        and {"name": check.name, "verdict": check.verdict, "out_of_date": check.is_out_of_date},
        "hunks": progress.hunks,
        "collisions": [
            {
                "path": each.path,
                "kind": each.kind,
                "with": each.other_name,
                "merges_cleanly": each.merges_cleanly,
            }
            for each in survey.collisions
            if each.root == listed.root
        ],
    }


def _new(project: Checkout, options: argparse.Namespace) -> int:
    settings = load_settings()
    command = other_agent(project.path, settings) if options.command is None else options.command
    if command is None:
        listed = start_claude(project.root, options.name, new_claude(project.path, settings))
        way = f"open it with T in cltree, or: cltree -- attach {listed.id}"
    else:
        # The program is found first: a missing one must change nothing, and ./agent means here.
        command = shlex.join(plan_launch(project.path, command, ()).argv)
        if sys.stdin.isatty() and sys.stdout.isatty() and not options.json:
            from cltree.app.command import main as run_app

            listed = prepare_for_agent(project.root, options.name, command)
            note_agent(listed, os.getpid())
            return run_app(["--path", listed.root, "--command", command, "--no-hub"])
        listed = prepare_for_agent(project.root, options.name, command, _start_detached)
        listed, way = listed._replace(state="unknown"), f"its output goes to {_log_of(listed)}"
    if options.json:
        print(json.dumps({"version": JSON_VERSION, **_fields(listed)}))
    else:
        print(printable(f"Started {listed.name} in {listed.root}; {way}"))
    return 0


def _log_of(listed: Listed) -> str:
    state = Checkout(listed.root).repository.state_folder
    return os.path.join(state, "worktrees", listed.name, "output.log")


def _start_detached(listed: Listed) -> None:
    checkout = Checkout(listed.root)
    checkout.register()
    launch, log = plan_launch(checkout.path, listed.command, ()), _log_of(listed)
    try:
        with open(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as output:
            process = subprocess.Popen(
                launch.argv,
                cwd=listed.root,
                env=launch.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
    except OSError as error:
        raise CltreeError(f"cannot start {launch.name}: {error.strerror}") from None
    try:
        note_agent(listed, process.pid, launch.run_id)
    except CltreeError as error:  # It is at work now, so its worktree must stay.
        tell(f"warning: it will not be listed: {error}")
