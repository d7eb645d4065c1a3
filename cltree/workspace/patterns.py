"""The rules of one ``.gitignore``, for where git cannot be asked."""

from __future__ import annotations

import codecs
import os
import re
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern


class Rule(NamedTuple):
    expression: re.Pattern[str]
    ignores: bool
    folders_only: bool

    def matches(self, path: str, is_folder: bool) -> bool:
        if self.folders_only and not is_folder:
            return False
        match = self.expression.search(path)
        # pathspec also matches what is inside a matching folder, and captures the slash to say so.
        # Git judges each level on its own.
        return match is not None and match.lastgroup is None


def read_rules(path: str) -> list[Rule]:
    """The rules in a file, last first. As in git, a line that makes no sense matches nothing."""
    try:
        with open(path, "rb") as file:
            text = os.fsdecode(file.read().removeprefix(codecs.BOM_UTF8))
    except OSError:
        return []
    rules = []
    for line in text.replace("\r\n", "\n").split("\n"):
        if not line.rstrip(" ").endswith("\\"):
            line = line.rstrip(" ")
        try:
            pattern = GitIgnoreSpecPattern(line.removesuffix("/"))
        except (ValueError, re.error):
            continue
        if pattern.regex is not None and pattern.include is not None:
            rules.append(Rule(pattern.regex, pattern.include, line.endswith("/")))
    return rules[::-1]
