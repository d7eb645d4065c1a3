"""Reads back the `- {key: value}` items that cltree writes, also as a formatter lays them out.

A YAML parser takes about a second for each thousand of them, and `status` reads them all.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

Fact = dict[str, Any]

_QUOTED = r""""(?:[^"\\\n]|\\.|\n {4})*+"|'(?:[^'\n]|''|\n {4})*+'"""
_INSIDE = rf"""(?:[^"'{{}}#]++|{_QUOTED})"""
# A mapping holds others one level deep. One with a comment in or after it does not match.
_KEY_OR_ITEM = re.compile(
    rf"^(?:(\w+):| *- +(\{{(?:{_INSIDE}|\{{{_INSIDE}*+\}})*+\}}) *$\n?)", re.MULTILINE
)
_TOKEN = re.compile(rf"""({_QUOTED})|([^\s"'\[\]{{}},:]+)|,(?=\s*[\]}}])""")
_ESCAPE = re.compile(r"\\(?:U(000[0-9a-f]{5}|0010[0-9a-f]{4})|(.))")


class Item(NamedTuple):
    section: str
    fact: Fact
    start: int
    end: int


def fact_items(text: str) -> Iterator[Item]:
    """Every scalar is text. An item in any other form is passed over."""
    section = ""
    for found in _KEY_OR_ITEM.finditer(text):
        if found[1]:
            section = found[1]
            continue
        try:
            fact = json.loads(_TOKEN.sub(_as_json, found[2]))
        except (ValueError, RecursionError):
            continue
        yield Item(section, fact, found.start(), found.end())


def _as_json(token: re.Match[str]) -> str:
    quoted, plain = token.groups()
    if not quoted:
        return f'"{plain}"' if plain else ""
    if "\n" in quoted:  # A formatter folded it.
        quoted = re.sub(r"\n +", " ", quoted)
    if quoted[0] == "'":
        return json.dumps(quoted[1:-1].replace("''", "'"))
    if "\\" not in quoted:
        return quoted
    return json.dumps(_ESCAPE.sub(lambda it: it[2] or chr(int(it[1], 16)), quoted[1:-1]))
