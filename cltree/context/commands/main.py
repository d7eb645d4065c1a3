"""``cltree context``: install agent files from a library, and keep them current."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from cltree.commands.arguments import CommandParser, action_parser, project_root
from cltree.core.errors import CltreeError
from cltree.workspace.locate import find_project

ACTIONS = {
    "init": "Choose fragments for this folder and write each agent's files.",
    "update": "Show what the library would change, and with --apply change it.",
    "promote": "Copy a hook, skill, command or text into your library.",
    "status": "Summarise what is installed and what was edited.",
    "doctor": "Find faults in the agent files, each with its fix.",
    "pre-commit": "Run the checks from git's pre-commit hook too.",
    "handoff": "Write down where the work stands, for the next conversation.",
    "benchmark": "Report what each agent will receive.",
}


def build_parser() -> CommandParser:
    return action_parser(
        "cltree context", "Keep agent files current, and keep your edits.", ACTIONS
    )


def build_action_parser(action: str) -> CommandParser:
    parser = CommandParser(f"cltree context {action}", ACTIONS[action])
    _module(action).add_arguments(parser)
    default = "this folder" if action == "init" else "the one around this folder"
    parser.add_argument("-p", "--path", metavar="DIR", help=f"the project (default: {default})")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    return parser


def main(arguments: list[str]) -> int:
    _restart_in_utf8()
    action = build_parser().parse_args(arguments[:1]).action
    options = build_action_parser(action).parse_args(arguments[1:])
    module = _module(action)
    from cltree.context.library.survey import one_listing

    try:
        with one_listing():
            status: int = module.run(_root_for(action, options.path), options)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CltreeError(f"cannot use {error.filename or 'a file'}: {error.strerror}") from None
    return status


def _restart_in_utf8() -> None:
    """Names pass between paths and the agent files, which are UTF-8 whatever the locale."""
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def _module(action: str) -> ModuleType:
    return import_module(f"cltree.context.commands.{action.replace('-', '_')}")


def _root_for(action: str, path: str | None) -> Path:
    if path is not None:
        return project_root(path)
    here = project_root(os.curdir)
    if action == "init":
        return here
    for folder in (here, *here.parents):
        if _has_agentfile(folder):
            return folder
        if os.path.lexists(folder / ".git"):
            break  # An agentfile further up belongs to another project.
    return find_project(None)


def _has_agentfile(folder: Path) -> bool:
    # Slow to import, and --help has no need of it.
    from cltree.context.library.agentfile import NAMES

    try:
        return any(name.lower() in NAMES for name in os.listdir(folder))
    except OSError:
        return False
