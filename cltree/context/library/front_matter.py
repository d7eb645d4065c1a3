"""Front matter as the agents read it: people write lines that are not quite YAML."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from cltree.context.library import sources
from cltree.context.text import plain
from cltree.core.errors import CltreeError

_HEAD = re.compile(r"\A\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.S | re.M)
_FIELD = re.compile(r"^([\w-]+):(.*(?:\n[ \t-].*)*)", re.M)


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    text = plain(text)
    if not (head := _HEAD.match(text)):
        return {}, text
    fields: dict[str, Any] = {}
    for field in _FIELD.finditer(head[1]):
        try:
            fields |= sources.split_front_matter(f"---\n{field[0]}\n---\n", Path())[0]
        except CltreeError:
            fields[field[1].lower()] = field[2].strip()
    return fields, text[head.end() :]


def with_field(text: str, line: str) -> str:
    """Add a first line to the front matter, and change no other byte."""
    return re.sub(r"\r?\n", lambda end: end[0] + line + end[0], text, count=1)


def with_name(text: str, name: str) -> str:
    """Change the name in the front matter, if it has one, and no other byte."""
    if not (head := _HEAD.match(text)):
        return text
    return re.sub(r"(?im)^(name:)[^\r\n]*", rf"\1 {name}", head[0], count=1) + text[head.end() :]
