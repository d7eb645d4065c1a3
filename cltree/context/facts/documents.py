"""A project's YAML as plain tables, lists and strings, and ways to look into data of any shape."""

from __future__ import annotations

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, SequenceNode

from cltree.context.facts.scope import Unparsable
from cltree.context.library.survey import at

MAX_YAML_CHARACTERS = 256 * 1024
MOST_NODES = 100_000
MOST_EXPANDED_CHARACTERS = 16 * MAX_YAML_CHARACTERS
DEEPEST = 50


def yaml_documents(text: str) -> list[Any]:
    """No tag is acted on, so Compose's !reset is harmless and 22:22 stays text."""
    if len(text) > MAX_YAML_CHARACTERS:
        raise Unparsable("it is larger than 256 KiB")
    nodes = characters = 0

    def plain(node: Any, depth: int) -> Any:
        nonlocal nodes, characters
        nodes += 1
        characters += len(node.value)
        if nodes > MOST_NODES or characters > MOST_EXPANDED_CHARACTERS or depth > DEEPEST:
            raise Unparsable("it is too large or too deep, once its aliases are expanded")
        if isinstance(node, SequenceNode):
            return [plain(item, depth + 1) for item in node.value]
        if not isinstance(node, MappingNode):
            return None if str(node.tag).endswith(":null") else node.value
        table: dict[str, Any] = {}
        for key, inner in node.value:
            if not isinstance(key.value, str):  # How a template's {{ value }} reads.
                raise Unparsable("it is not plain YAML", key.start_mark.line + 1)
            characters += len(key.value)
            value = plain(inner, depth + 1)
            if key.value != "<<":
                table[key.value] = value
                continue
            for merged in value if isinstance(value, list) else [value]:
                table = table_at(merged) | table
        return table

    try:
        return [plain(node, 0) for node in YAML(typ="safe", pure=True).compose_all(text)]
    except (YAMLError, AssertionError) as error:  # ruamel asserts on an unknown %YAML version.
        mark = getattr(error, "problem_mark", None)
        raise Unparsable("it is not plain YAML", mark.line + 1 if mark else None) from None


def text_at(data: Any, *keys: str) -> str:
    return found if isinstance(found := at(data, *keys), str) else ""


def list_at(data: Any, *keys: str) -> list[Any]:
    return found if isinstance(found := at(data, *keys), list) else []


def table_at(data: Any, *keys: str) -> dict[str, Any]:
    return found if isinstance(found := at(data, *keys), dict) else {}


def names_at(data: Any, *keys: str) -> list[str]:
    """The strings of a list, or the keys of a table."""
    return [it for it in list_at(data, *keys) or table_at(data, *keys) if isinstance(it, str)]
