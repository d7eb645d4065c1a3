"""Reads the YAML that people type, and names the file and line of each fault."""

from __future__ import annotations

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import (
    AliasEvent,
    CollectionEndEvent,
    MappingStartEvent,
    NodeEvent,
    ScalarEvent,
)

from cltree.core.errors import CltreeError
from cltree.core.look_alikes import hint
from cltree.settings.file import broken, read_text

MOST_NODES = 100_000
MOST_CHARACTERS = 4_000_000
DEEPEST = 50
_LONG_NUMBER = re.compile(r"[-+]?\d[\da-fA-Fxo_:]{1000,}")
# A tag that does not fit its value fails in ruamel with whatever error comes first.
_BAD_TAG_ERRORS = (LookupError, TypeError, AttributeError, AssertionError, OverflowError)
Location = tuple[str | int, ...]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)


Checked = TypeVar("Checked", bound=Model)


def read_typed(path: Path) -> str:
    try:
        return read_text(str(path))
    except OSError as error:
        raise broken(str(path), f"cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise broken(str(path), error) from None


def load_yaml(path: Path) -> Any:
    return parse_yaml(read_typed(path), path)


def parse_yaml(text: str, path: Path) -> Any:
    try:
        _check_size(text, path)
        return _yaml(text).load(text)
    except (YAMLError, ValueError, *_BAD_TAG_ERRORS) as error:
        mark = getattr(error, "problem_mark", None)
        problem = " ".join(str(getattr(error, "problem", None) or error).split())
        line = mark.line + 1 if mark else 1
        # YAML reads a look-alike as text, and stumbles some lines later.
        raise fault(path, line, f"not valid YAML: {problem}{hint(text, 1, line)}") from None


def dump_yaml(data: Any, *, like: str = "") -> str:
    """``like`` is text whose indentation to keep."""
    output = io.StringIO()
    _yaml(like).dump(data, output)
    return output.getvalue()


def fault(path: Path, line: int, cause: str) -> CltreeError:
    return broken(f"{path}, line {line}", cause)


def validate(model: type[Checked], data: Any, path: Path) -> Checked:
    """Keys may be in any letter case, and one with no value counts as left out."""
    lines: dict[Location, int] = {}
    try:
        return model.model_validate(_plain(data, (), lines, path))
    except ValidationError as errors:
        # A misspelt key also makes the right one missing; the first is the cause.
        error = min(errors.errors(), key=lambda each: each["type"] != "extra_forbidden")
    location = error["loc"]
    known = next((location[:n] for n in range(len(location), 0, -1) if location[:n] in lines), ())
    name = ".".join(str(part) for part in location if isinstance(part, str)) or "the file"
    cause = {
        "extra_forbidden": f"unknown key {name}{_suggestion(model, name.rpartition('.')[2])}",
        "missing": f"{name} is missing",
        "model_type": f"{name} must hold keys and values",
    }.get(error["type"], f"{name}: {error['msg'].removeprefix('Value error, ')}")
    raise fault(path, lines.get(known, 1), cause)


def key_in(table: Any, name: str) -> Any:
    """The key as the file spells it."""
    return next((key for key in table if _normal(key) == name), name)


def _normal(key: object) -> str:
    return str(key).strip().lower()


def _suggestion(model: type[Model], key: str) -> str:
    from difflib import get_close_matches

    schema = model.model_json_schema()
    tables = [schema, *schema.get("$defs", {}).values()]
    names = {name for table in tables for name in table.get("properties", ())}
    return "".join(f"; did you mean {each}?" for each in get_close_matches(key, names - {key}, 1))


def _plain(data: Any, location: Location, lines: dict[Location, int], path: Path) -> Any:
    places = getattr(getattr(data, "lc", None), "data", None) or {}
    if isinstance(data, list):
        lines.update({(*location, index): place[0] + 1 for index, place in places.items()})
        return [_plain(item, (*location, index), lines, path) for index, item in enumerate(data)]
    if not isinstance(data, dict):
        return data
    table = {}
    for key, value in data.items():
        inner = (*location, name := _normal(key))
        line = lines[inner] = places[key][0] + 1 if key in places else lines.get(location, 1)
        if name in table:
            raise fault(path, line, f"{name} is set twice")
        if value is not None:
            table[name] = _plain(value, inner, lines, path)
    return table


def _yaml(text: str) -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    has_flush_lists = re.search(r"^- ", text, re.MULTILINE)
    yaml.indent(mapping=2, sequence=2 if has_flush_lists else 4, offset=0 if has_flush_lists else 2)
    return yaml


@dataclass
class _Extent:
    """Of a node, once its aliases are expanded."""

    nodes: int = 1
    characters: int = 0
    depth: int = 0


@dataclass
class _Collection:
    anchor: str | None
    is_mapping: bool
    nodes_before: int
    characters_before: int
    children: int = 0
    depth: int = 1


def _check_size(text: str, path: Path) -> None:
    """Measures what the aliases would expand to, without expanding them."""
    nodes = characters = 0
    anchors: dict[str | None, _Extent] = {}
    opened = [_Collection(None, False, 0, 0)]
    for event in YAML().parse(text):
        line = event.start_mark.line + 1
        if isinstance(event, CollectionEndEvent):
            done = opened.pop()
            sizes = (nodes - done.nodes_before, characters - done.characters_before)
            anchors[done.anchor] = _Extent(*sizes, done.depth)
            opened[-1].depth = max(opened[-1].depth, done.depth + 1)
        if not isinstance(event, NodeEvent):
            continue
        parent, level = opened[-1], len(opened) - 1
        if isinstance(event, AliasEvent):
            extent = anchors.get(event.anchor, _Extent())
        elif isinstance(event, ScalarEvent):
            extent = anchors[event.anchor] = _Extent(characters=len(event.value))
            if not event.style and _LONG_NUMBER.fullmatch(event.value):
                raise fault(path, line, "this number is too long")
        else:
            extent, is_mapping = _Extent(depth=1), isinstance(event, MappingStartEvent)
            opened.append(_Collection(event.anchor, is_mapping, nodes, characters))
            anchors[event.anchor] = _Extent(MOST_NODES)  # An alias from inside would never end.
        if extent.depth and parent.is_mapping and parent.children % 2 == 0:
            raise fault(path, line, "a key must be plain text; put quotes around brackets")
        parent.children, parent.depth = parent.children + 1, max(parent.depth, extent.depth + 1)
        nodes, characters = nodes + extent.nodes, characters + extent.characters
        if nodes > MOST_NODES or characters > MOST_CHARACTERS or level + extent.depth > DEEPEST:
            raise fault(path, line, "too large or too deep, once its aliases are expanded")
