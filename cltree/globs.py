"""Gitignore patterns, matched one name at a time.

pathspec takes longer to import than a hook may spend, and its expressions can backtrack for
minutes on a pattern such as ``*a*a*a*a*a*a*a*b``, which a clone could bring.
"""

from __future__ import annotations

import re

_TOKEN = re.compile(r"\\.|\[[!^]?+\]?+(?:\[:\w+:\]|\\.|[^\]\\])*+\]|.", re.DOTALL)
_MEMBER = re.compile(r"\[:(\w+):\]|(\\.|.)(?:-(\\.|.))?", re.DOTALL)
_CLASSES = {
    **{"alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "digit": "0-9", "xdigit": "0-9a-fA-F"},
    **{"lower": "a-z", "upper": "A-Z", "blank": r" \t", "space": r" \t\n\r"},
    **{"cntrl": r"\x00-\x1f\x7f", "graph": "!-~", "print": " -~", "punct": r"!-/:-@\[-`{-~"},
}
_SPECIAL = frozenset("*?[\\")
_ANY_FOLDERS = "**"


class Glob:
    """One line of a ``.gitignore``."""

    def __init__(self, line: str) -> None:
        trimmed = line.rstrip(" ")
        line = line[: len(trimmed) + trimmed.endswith("\\")]
        self.is_exception = line.startswith("!")
        line = "" if line.startswith("#") else line.removeprefix("!")
        self._folders_only = line.endswith("/")
        line = line.removesuffix("/")
        self._parts = line.removeprefix("/").split("/") if "/" in line else [_ANY_FOLDERS, line]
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
        depths = {0}
        for part in self._parts:
            if part == _ANY_FOLDERS:
                depths = set(range(min(depths), len(names) + 1))
            else:
                depths = {at + 1 for at in depths if at < len(names) and _fits(part, names[at])}
            if not depths:
                break
        return depths - {len(names)} if self._folders_only else depths


def deciding_glob(globs: list[Glob], names: list[str]) -> Glob | None:
    """The line that covers a file. As in git, nothing inside a covered folder can be excepted."""
    last_match = {depth: glob for glob in globs for depth in glob.matching_depths(names)}
    return next((glob for _, glob in sorted(last_match.items()) if not glob.is_exception), None)


def _fits(part: str, name: str) -> bool:
    if _SPECIAL.isdisjoint(part):
        return part == name
    if part not in _expressions:
        _expressions[part] = _compile(part)
    return _expressions[part].fullmatch(name) is not None


_expressions: dict[str, re.Pattern[str]] = {}


def _compile(part: str) -> re.Pattern[str]:
    runs = [""]
    for token in _TOKEN.findall(part):
        if token == "*":
            runs.append("")
        else:
            runs[-1] += _one_character(token)
    # The first place where a run between stars fits is as good as any, so it is never retried.
    middle = "".join(f"(?>.*?{run})" for run in runs[1:-1])
    return re.compile(runs[0] + middle + (f".*{runs[-1]}" if runs[1:] else ""), re.DOTALL)


def _one_character(token: str) -> str:
    if token == "?":
        return "."
    if token in ("[", "\\"):  # Left open, which in git matches nothing.
        return "(?!)"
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
            return "(?!)"
    return f"[{'^' * is_negated}{members}]"
