"""The values that reading TypeScript can give, besides strings, lists and tables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tree_sitter import Node

from cltree.context.facts.scope import UNKNOWN
from cltree.context.facts.script import (
    Script,
)


@dataclass(frozen=True)
class Opaque:
    """A value that the project's files do not give. One from a package keeps its last name."""

    name: str = ""


@dataclass(frozen=True)
class Code:
    """A node, with the arguments of the calls that led to it. As a value: a class or function."""

    script: Script
    node: Node
    arguments: Mapping[tuple[int, str], Code] | None = None

    def at(self, node: Node) -> Code:
        return Code(self.script, node, self.arguments)

    @property
    def key(self) -> tuple[str, int]:
        return self.script.path, self.node.id


@dataclass(frozen=True)
class Call:
    """Of a function that is not the project's."""

    name: str
    arguments: list[Code]


def setting(options: Any, name: str) -> Any:
    """None only where it is certain that the options leave it out."""
    if isinstance(options, dict):
        return options.get(name, Opaque() if UNKNOWN in options else None)
    return None if options is None else Opaque()


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else UNKNOWN


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def texts_of(value: Any) -> list[str]:
    return [text_of(it) for it in listed(value)]
