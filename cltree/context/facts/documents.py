"""A project's YAML as plain tables, lists and strings, and ways to look into data of any shape."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import yaml

from cltree.context.facts.scope import Unparsable
from cltree.context.library.survey import at

MOST_ALIASED_NODES = 100_000
MOST_ALIASED_CHARACTERS = 4 * 1024 * 1024
DEEPEST = 50
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
Repeated = Callable[[Any, Any], Any]


def yaml_documents(text: str, repeated: Repeated = lambda first, last: last) -> list[Any]:
    """No tag is acted on, so Compose's !reset is harmless and 22:22 stays text."""
    # libyaml's events: ruamel's parser is many times slower, and neither composer has limits.
    events = yaml.parse(text, yaml.CBaseLoader)
    builder = _Builder(events, repeated)
    try:
        starts = (event for event in events if isinstance(event, yaml.DocumentStartEvent))
        return [builder.node(next(events), 0) for _ in starts]
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise Unparsable("it is not plain YAML", mark.line + 1 if mark else None) from None


class _Builder:
    def __init__(self, events: Iterator[Any], repeated: Repeated) -> None:
        self._events, self._repeated = events, repeated
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._nodes = self._characters = self._aliased_nodes = self._aliased_characters = 0

    def node(self, event: Any, depth: int) -> Any:
        kind, nodes, characters = type(event), self._nodes, self._characters
        if kind is yaml.AliasEvent:
            return self._aliased(event)
        self._nodes += 1
        if kind is yaml.ScalarEvent:
            self._characters += len(event.value)
            value = None if event.value in _NULLS and not event.style else event.value
        elif depth > DEEPEST:
            raise Unparsable(f"it is nested more than {DEEPEST} levels deep")
        elif kind is yaml.MappingStartEvent:
            value = self._table(depth + 1)
        else:
            value = []
            while type(item := next(self._events)) is not yaml.SequenceEndEvent:
                value.append(self.node(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = value, self._nodes - nodes, self._characters - characters
        return value

    def _table(self, depth: int) -> dict[str, Any]:
        table: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while type(event := next(self._events)) is not yaml.MappingEndEvent:
            key = self.node(event, depth)
            if isinstance(key, dict | list):  # How a template's {{ value }} reads.
                raise Unparsable("it is not plain YAML", event.start_mark.line + 1)
            key, value = key or "null", self.node(next(self._events), depth)
            if key == "<<":
                for other in reversed(value) if isinstance(value, list) else [value]:
                    merged |= table_at(other)
            else:
                table[key] = self._repeated(table[key], value) if key in table else value
        return merged | table if merged else table

    def _aliased(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            raise Unparsable("an alias has no anchor before it", event.start_mark.line + 1)
        value, nodes, characters = self._anchors[event.anchor]
        self._nodes += nodes
        self._characters += characters
        self._aliased_nodes += nodes
        self._aliased_characters += characters
        if (
            self._aliased_nodes > MOST_ALIASED_NODES
            or self._aliased_characters > MOST_ALIASED_CHARACTERS
        ):
            raise Unparsable("it is too large, once its aliases are expanded")
        return value


def text_at(data: Any, *keys: str) -> str:
    return found if isinstance(found := at(data, *keys), str) else ""


def list_at(data: Any, *keys: str) -> list[Any]:
    return found if isinstance(found := at(data, *keys), list) else []


def table_at(data: Any, *keys: str) -> dict[str, Any]:
    return found if isinstance(found := at(data, *keys), dict) else {}


def names_at(data: Any, *keys: str) -> list[str]:
    """The strings of a list, or the keys of a table."""
    return [it for it in list_at(data, *keys) or table_at(data, *keys) if isinstance(it, str)]
