"""The kinds of value that an agentfile and a fragment share."""

from __future__ import annotations

import posixpath
import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from cltree.core.wording import printable

TOOLS = CLAUDE, CODEX, CURSOR = ("claude-code", "codex", "cursor")


def tool_name(text: str) -> str:
    name = text.strip().lower()
    name = CLAUDE if name == "claude" else name
    if name not in TOOLS:
        raise ValueError(f"{text!r} is not one of {', '.join(TOOLS)}")
    return name


def plain_name(text: str) -> str:
    name = text.strip().lower()
    if len(name) > 64 or not re.fullmatch("[a-z0-9]+([-_][a-z0-9]+)*", name):
        raise ValueError(f"{text!r} must be letters, digits and hyphens")
    return name


def inner_path(text: str) -> str:
    path = posixpath.normpath(text.replace("\\", "/"))
    parts = path.lower().split("/")
    if path.startswith(("/", "~")) or ".." in parts or ".git" in parts or printable(path) != path:
        raise ValueError(f"{text!r} must be a plain relative path that stays inside")
    return path


def parameter_text(value: object) -> str:
    if isinstance(value, float):
        raise ValueError("put it in quotes, so that it stays as you typed it")
    if isinstance(value, list | dict):
        raise ValueError("must be text")
    text = str(value).lower() if isinstance(value, bool) else str(value)
    if printable(text) != text:
        raise ValueError("must be one line, with no control characters")
    return text


def lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Tool = Annotated[str, AfterValidator(tool_name)]
Name = Annotated[str, AfterValidator(plain_name)]
InnerPath = Annotated[str, AfterValidator(inner_path)]
Text = Annotated[str, BeforeValidator(parameter_text)]
Version = Annotated[int, Field(ge=1)]
# A bare id stands for {id: ...}.
ById = BeforeValidator(lambda value: {"id": value} if isinstance(value, str) else value)
