"""Gitignore patterns, matched one name at a time.

Nothing here backtracks, for a clone could bring a pattern such as ``*a*a*a*a*a*a*a*b``.
"""

from __future__ import annotations

import re
from collections.abc import Collection

_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^\]\\])*+\]|.", re.DOTALL)
_MEMBER = re.compile(r"\[:(\w+):\]|(\\.|.)(?:-(\\.|.))?", re.DOTALL)
_CLASSES = {
    **{"alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "digit": "0-9", "xdigit": "0-9a-fA-F"},
    **{"lower": "a-z", "upper": "A-Z", "blank": r" \t", "space": r" \t\n\r"},
    **{"cntrl": r"\x00-\x1f\x7f", "graph": "!-~", "print": " -~", "punct": r"!-/:-@\[-`{-~"},
}
_SPECIAL = frozenset("*?[\\")
_ANY_FOLDERS = "**"
_LONGEST_NAME = 1024
_NOTHING = "(?!)"


class Glob:
    """One line of a ``.gitignore``."""

    def __init__(self, line: str) -> None:
        trimmed = line.rstrip(" ")
        backslashes = len(trimmed) - len(trimmed.rstrip("\\"))
        line = line[: len(trimmed) + backslashes % 2]
        self.is_exception = line.startswith("!")
        line = "" if line.startswith("#") else line.removeprefix("!")
        self.folders_only = line.endswith("/")
        line = line.removesuffix("/")
        self.may_backtrack = line.count("*") > 3
        parts = line.removeprefix("/").split("/") if "/" in line else [_ANY_FOLDERS, line]
        self._parts = [_ANY_FOLDERS if part[1:] and not part.strip("*") else part for part in parts]
        if self._parts[-1] == _ANY_FOLDERS:  # What is inside, and not the folder itself.
            self._parts.append("*")

    def fixed_start(self) -> list[str]:
        """The names with which every matching path begins."""
        names = []
        for part in self._parts:
            if not _SPECIAL.isdisjoint(part):
                break
            names.append(part)
        return names

    def matching_depths(self, names: list[str]) -> set[int]:
        """Which of a file's folders match, counted from 1, and last the file itself."""
        depths = _depths(self._parts, names)
        return depths - {len(names)} if self.folders_only else depths

    def matching_entries(self, folder: list[str], names: Collection[str]) -> list[str]:
        """Which names in one folder match, whatever their kind."""
        parts = self._parts
        last = parts[-1]
        is_plain = _SPECIAL.isdisjoint(last)
        if is_plain and last not in names:
            return []
        is_anywhere = len(parts) == 2 and parts[0] == _ANY_FOLDERS
        if not is_anywhere and len(folder) not in _depths(parts[:-1], folder):
            return []
        return [last] if is_plain else list(filter(_expression(last).fullmatch, names))

    def tries(self, names: list[str]) -> float:
        """Roughly how many ways a matcher that backtracks, as git's does, may try on a path."""
        tries = 1.0
        for part in self._parts:
            if part == _ANY_FOLDERS:
                tries *= len(names)
            else:
                for run in _runs(part)[1:-1]:
                    tries *= max(1, *(len(re.findall(f"(?={run})", name)) for name in names))
        return tries


def deciding_glob(globs: list[Glob], names: list[str]) -> Glob | None:
    """The line that covers a file. As in git, nothing inside a covered folder can be excepted."""
    last_match = {depth: glob for glob in globs for depth in glob.matching_depths(names)}
    return next((glob for _, glob in sorted(last_match.items()) if not glob.is_exception), None)


def _depths(parts: list[str], names: list[str]) -> set[int]:
    depths = {0}
    for part in parts:
        if part == _ANY_FOLDERS:
            depths = set(range(min(depths), len(names) + 1))
        else:
            depths = {at + 1 for at in depths if at < len(names) and _fits(part, names[at])}
        if not depths:
            break
    return depths


def _fits(part: str, name: str) -> bool:
    if _SPECIAL.isdisjoint(part):
        return part == name
    return _expression(part).fullmatch(name) is not None


_expressions: dict[str, re.Pattern[str]] = {}


def _expression(part: str) -> re.Pattern[str]:
    if part not in _expressions:
        runs = _runs(part)
        # The first place where a run between stars fits is as good as any, so it is never retried.
        middle = "".join(f"(?>.*?{run})" for run in runs[1:-1])
        end = f".*{runs[-1]}" if runs[1:] else ""
        _expressions[part] = re.compile(runs[0] + middle + end, re.DOTALL)
    return _expressions[part]


def _runs(part: str) -> list[str]:
    """Expressions for what lies before, between and after the stars."""
    runs, length = [""], 0
    for token in _TOKEN.finditer(part):
        if token[0] != "*":
            character, length = _one_character(token[0]), length + 1
            if character == _NOTHING or length > _LONGEST_NAME:
                return [_NOTHING]
            runs[-1] += character
        elif runs[-1] or len(runs) == 1:
            runs.append("")
    return runs


def _one_character(token: str) -> str:
    if token == "?":
        return "."
    if token in ("[", "\\"):  # Left open, which in git matches nothing.
        return _NOTHING
    if not token.startswith("["):
        return re.escape(token[-1])
    is_negated = token[1] in "!^"
    members = ""
    for name, first, last in _MEMBER.findall(token[1 + is_negated : -1]):
        if not name:
            members += f"{re.escape(first[-1])}-{re.escape(max(first[-1], last[-1:]))}"
        elif name in _CLASSES:
            members += _CLASSES[name]
        else:
            return _NOTHING
    return f"[{'^' * is_negated}{members}]"
