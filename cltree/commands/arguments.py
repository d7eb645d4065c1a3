"""What the commands' argument parsers share."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NoReturn

from cltree.core.errors import CltreeError, UsageError
from cltree.settings.file import broken, settings_path
from cltree.settings.user import parse_setting


class CommandParser(argparse.ArgumentParser):
    """Reports wrong usage in one line. Flags are never abbreviated, so new ones break no script."""

    def __init__(self, prog: str, description: str, epilog: str | None = None) -> None:
        super().__init__(
            prog,
            description=description,
            epilog=epilog,
            allow_abbrev=False,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}{self._suggestion(message)} (see {self.prog} --help)")

    def _suggestion(self, message: str) -> str:
        from difflib import get_close_matches

        if not (
            typed := re.search(r"(?:unrecognized arguments: |invalid choice: ')([\w-]+)", message)
        ):
            return ""
        known = [*self._option_string_actions, *re.findall(r"cltree (\w+) ", self.epilog or "")]
        known += [str(choice) for action in self._actions for choice in action.choices or ()]
        close = get_close_matches(typed[1], [word for word in known if word != typed[1]], 1)
        return f"; did you mean {close[0]}?" if close else ""


def action_parser(prog: str, description: str, actions: Mapping[str, str]) -> CommandParser:
    """For a command whose first argument picks one of several actions."""
    listed = "\n".join(f"  {name:11}{summary}" for name, summary in actions.items())
    parser = CommandParser(prog, description, listed)
    parser.add_argument("action", choices=actions, help="each has its own --help")
    return parser


def setting(name: str) -> Callable[[str], object]:
    """An argument type with the rules of the setting that has this name."""

    def parse(text: str) -> object:
        try:
            return parse_setting(name, text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return parse


def project_root(path: str) -> Path:
    """The real path of a folder that can be listed and entered."""
    try:
        os.scandir(path).close()
        os.stat(os.path.join(path, os.curdir))
        return Path(os.path.realpath(path))
    except OSError as error:
        raise CltreeError(f"cannot open {path or 'an empty path'}: {error.strerror}") from None


def chosen_root(path: str, *, is_flag: bool) -> Path:
    """The folder that -p or the settings give. A fault in the settings names them."""
    try:
        return project_root(path)
    except CltreeError as error:
        if is_flag or path == os.curdir:
            raise
        raise broken(settings_path(), f"path: {error}") from None


def path_in_project(root: Path, path: str) -> str:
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
