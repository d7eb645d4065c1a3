"""The values that reading Python can give, besides strings, lists and tables."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Any

from cltree.context.facts.scope import UNKNOWN

LONGEST = 50_000


@dataclass(frozen=True, eq=False)
class Opaque:
    """What only running the code would tell. It may be, or wrap, any of ``held``."""

    held: tuple[Any, ...] = ()
    maker: str = ""
    """The dotted name of the package's function that returned it."""


@dataclass(frozen=True)
class Imported:
    """A dotted name. It is looked up only when used, so that most files are never parsed."""

    importer: str
    level: int
    parts: tuple[str, ...]


@dataclass(eq=False)
class Namespace:
    """Of a module, a call, a class or an instance."""

    path: str
    outer: Namespace | None = None
    names: dict[str, Any] = field(default_factory=dict)
    stars: list[Imported] = field(default_factory=list)
    results: list[Any] = field(default_factory=list)


@dataclass(eq=False)
class Class:
    body: Namespace
    bases: list[Any]


@dataclass(eq=False)
class Instance:
    kind: Class
    names: dict[str, Any]


@dataclass(eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef
    outer: Namespace
    receiver: tuple[Any, ...] = ()


def either(values: list[Any]) -> Any:
    first = values[0] if values else None
    is_same = all(it is first or (isinstance(it, str | Imported) and it == first) for it in values)
    return first if is_same else Opaque(tuple(values))


def blur(changed: Any, *added: Any) -> None:
    """Forgets what a list or table holds. In place, as it may go by other names too."""
    if isinstance(changed, list | dict):
        rest = Opaque((changed.copy(), *added))
        changed.clear()
        if isinstance(changed, list):
            changed.append(rest)
        else:
            changed[UNKNOWN] = rest


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else UNKNOWN


def joined(values: list[Any]) -> str:
    text = "".join(map(text_of, values))
    return text if len(text) <= 2_000 else UNKNOWN


def items_of(value: Any) -> list[Any]:
    """Of what cannot be seen, one opaque item stands for all."""
    return list(value) if isinstance(value, list | dict) else [Opaque((value,))]


def last_name(node: ast.AST | None) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))
