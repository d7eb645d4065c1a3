"""Why JSON that a person typed does not parse."""

from __future__ import annotations

import json
import re

from cltree.core.look_alikes import hint


def explain_json(text: str, error: json.JSONDecodeError) -> tuple[int, str]:
    """The line and the cause."""
    rest, before = text[error.pos :], text[: error.pos].rstrip()
    if rest.startswith(("//", "/*")):
        return error.lineno, "JSON has no comments; remove this one"
    if rest.startswith(("<<<<<<<", "=======")):
        return error.lineno, "a merge conflict is not resolved"
    # Python 3.13 points at the comma, and earlier versions at the bracket.
    is_at_comma = bool(re.match(r",\s*[]}]", rest))
    if is_at_comma or (before.endswith(",") and rest.startswith(("]", "}"))):
        line = error.lineno if is_at_comma else before.count("\n") + 1
        return line, "JSON allows no trailing comma; remove this one"
    return error.lineno, error.msg + hint(text, error.lineno, error.lineno)
