"""The regular expressions of grep, sed and awk, under a time limit."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Literal

from cltree.claude.shell.budget import Budget, Unknowable
from cltree.claude.shell.lines import Line, require

Dialect = Literal["fixed", "basic", "extended", "perl"]
_TOKEN = r"(?s)\\.|\[\^?\]?(?:\[:\w+:\]|[^\]])*+\]|."
_MAX_LENGTH = 2000
_MAX_REPEATS = 10_000


def matcher(
    patterns: list[str], dialect: Dialect, budget: Budget, *, around: str = "{}"
) -> Callable[[Line], bool]:
    """Whether a line matches any of them. `around` is a template for flags and anchors."""
    # Slow to import, but unlike `re` it can give up on a pattern that backtracks without end.
    import regex

    source = "|".join(f"(?:{_translate(pattern, dialect)})" for pattern in patterns)
    require(len(source) <= _MAX_LENGTH)
    # Compiling has no time limit, and unrolls counted repeats.
    repeats = 1
    for count in re.findall(r"\{(\d+)", source):
        repeats *= max(1, int(count))
    require(repeats <= _MAX_REPEATS)
    try:
        search = regex.compile(around.format(source)).search
    except regex.error as error:
        raise Unknowable from error

    def matches(line: Line) -> bool:
        budget.spend(0)
        return bool(search(line.text.removesuffix("\n"), timeout=budget.seconds_left))

    return matches


def _translate(pattern: str, dialect: Dialect) -> str:
    require(len(pattern) <= _MAX_LENGTH)
    if dialect == "fixed":
        return re.escape(pattern)
    if dialect == "perl":
        return pattern
    tokens: list[str] = []
    for token in re.findall(_TOKEN, pattern):
        if token.startswith("["):
            token = token.replace("\\", "\\\\")
        elif dialect == "basic" and token[-1] in "(){}|+?":
            token = token[1:] or f"\\{token}"
        elif token == "*" and (not tokens or tokens[-1] in ("(", "|", "^")):
            token = r"\*"
        tokens.append({r"\<": r"\m", r"\>": r"\M", r"\d": "d"}.get(token, token))
    return "".join(tokens)
