"""``cltree completion``: shell completion, by argcomplete, from the commands' own parsers."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module

import argcomplete
from argcomplete.completers import BaseCompleter, DirectoriesCompleter, FilesCompleter

from cltree.commands.arguments import CommandParser
from cltree.core.errors import CltreeError
from cltree.workspace.locate import find_project

_SET_UP = """\
examples:
  eval "$(cltree completion bash)"     in ~/.bashrc
  eval "$(cltree completion zsh)"      in ~/.zshrc, after compinit
  cltree completion fish | source      in config.fish
"""


def build_parser() -> CommandParser:
    parser = CommandParser("cltree completion", "Print the code that completes cltree.", _SET_UP)
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))
    return parser


def main(arguments: list[str]) -> int:
    shell = build_parser().parse_args(arguments).shell
    print(argcomplete.shellcode(["cltree"], use_defaults=False, shell=shell))
    return 0


def complete(app: str, commands: Mapping[str, str]) -> None:
    """Answer the shell, and exit. Only the command on the line is imported."""
    words = os.environ.get("COMP_LINE", "").split()
    top = import_module(app).build_parser()
    choices = top.add_subparsers(parser_class=argparse.ArgumentParser)
    for name, module_name in commands.items():
        module = import_module(module_name) if name in words[1:2] else None
        if module and hasattr(module, "build_action_parser"):
            actions = choices.add_parser(name).add_subparsers()
            for action in module.ACTIONS:
                own = [module.build_action_parser(action)] if action in words[2:3] else []
                actions.add_parser(action, parents=own, add_help=False)
        else:
            own = [module.build_parser()] if module and hasattr(module, "build_parser") else []
            choices.add_parser(name, parents=own, add_help=False)
    argcomplete.autocomplete(top, always_complete_options=False, default_completer=_Values())


class _Values(BaseCompleter):
    """Files only where a path is wanted."""

    def __call__(self, *, prefix: str, action: argparse.Action, **_: object) -> Iterable[str]:
        if action.metavar == "DIR":
            return DirectoriesCompleter()(prefix)
        if action.metavar in ("FILE", "PATH", "CMD", "-- CMD"):
            return FilesCompleter()(prefix)
        typed, comma, _last = prefix.rpartition(",")
        return [typed + comma + name for name in _names(action.dest)]


def _names(option: str) -> Iterable[str]:
    if option == "tools":
        from cltree.context.library.fields import TOOLS

        return ("all", *TOOLS)
    if option in ("fragment", "fragments"):
        from cltree.context.library.catalogue import Library

        with suppress(CltreeError):
            return Library(find_project(None)).ids()
    return ()
