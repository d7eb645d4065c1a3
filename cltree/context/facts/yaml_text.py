"""Writes facts as YAML, one a line: short for an agent to read, and plain in a diff."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from cltree.core.wording import printable

_PLAIN = re.compile(r"[A-Za-z_/][\w./-]*", re.ASCII)
_KEYWORDS = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})


class Commented(NamedTuple):
    """An item of a list, with a remark at the end of its line."""

    value: object
    comment: str


def yaml_text(comment: str, document: Mapping[str, object], *, above_lists: str = "") -> bytes:
    lines = [f"# {comment}"]
    for key, value in document.items():
        if not isinstance(value, list):
            lines.append(f"{key}: {_flow(value)}")
        elif value:
            lines += [f"{above_lists}{key}:", *(f"  - {_flow(item)}" for item in value)]
    return "\n".join([*lines, ""]).encode()


def _flow(value: object) -> str:
    if isinstance(value, Commented):
        return f"{_flow(value.value)} # {printable(value.comment)}"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(it)}" for key, it in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if not isinstance(value, str):
        return str(value).lower()
    if _PLAIN.fullmatch(value) and value.lower() not in _KEYWORDS:
        return value
    if value.isascii() and value.isprintable() and '"' not in value and "\\" not in value:
        return f'"{value}"'
    return '"' + "".join(map(_escaped, value)) + '"'


def _escaped(letter: str) -> str:
    if letter in '"\\':
        return "\\" + letter
    is_visible = letter.isprintable() and printable(letter) == letter
    return letter if is_visible else f"\\U{ord(letter):08x}"
