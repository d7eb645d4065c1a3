"""Managed items of lists in a JSON file that is otherwise the user's."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from typing import Any

from cltree.context.json_faults import explain_json
from cltree.context.text import digest, plain, require_text, with_line_ends_of
from cltree.core.errors import CltreeError
from cltree.core.text import BOM
from cltree.core.wording import printable

MOST_VALUES = 200_000
DEEPEST = 50
# A string that is never closed matches too, or the search would start over at each quote.
_STRING_OR_MARK = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{},]')


def check_json_size(text: str) -> None:
    """Raises ValueError, before a parser spends memory on the text."""
    depth = values = 0
    for count, found in enumerate(_STRING_OR_MARK.finditer(text)):
        mark = text[found.start()]
        depth += (mark in "[{") - (mark in "]}")
        values += mark in "[{,"
        if depth > DEEPEST:
            raise ValueError(f"it is nested more than {DEEPEST} levels deep")
        if values > MOST_VALUES or count > 4 * MOST_VALUES:
            raise ValueError(f"it holds more than {MOST_VALUES:,} values")


def parse_json(text: str, path: str) -> dict[str, Any]:
    """Strictly, since whatever the parser skipped would be lost on writing."""
    require_text(text, path)

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for key, value in pairs:
            if key in result:
                raise json.JSONDecodeError(f"the key {key} appears twice", text, _last(text, key))
            result[key] = value
        return result

    text = plain(text)
    try:
        check_json_size(text)
    except ValueError as error:
        raise CltreeError(printable(f"{path}: {error}")) from None
    try:
        data = json.loads(text, object_pairs_hook=without_repeats) if text.strip() else {}
        json.dumps(data, allow_nan=False)
    except json.JSONDecodeError as error:
        line, cause = explain_json(text, error)
        raise CltreeError(printable(f"{path}:{line}: {cause}")) from None
    except ValueError as error:
        raise CltreeError(printable(f"{path}: not valid JSON: {error}")) from None
    if not isinstance(data, dict):
        raise CltreeError(printable(f"{path}:1: expected a JSON object"))
    return data


def as_text(value: object) -> str:
    """One spelling for each value, so that layout and key order are not edits."""
    return _dump(value, "  ", sort_keys=True)


class JsonList:
    """The list at `location` in a file's text."""

    def __init__(
        self, text: str, path: str, location: tuple[str, ...], skeleton: dict[str, Any]
    ) -> None:
        self._text, self._location = text, location
        self._data = parse_json(text if plain(text).strip() else json.dumps(skeleton), path)
        self._parents: list[dict[str, Any]] = []
        node: Any = self._data
        for depth, name in enumerate(location, 1):
            kind = list if depth == len(location) else dict
            self._parents.append(node)
            node = node.setdefault(name, kind())
            if not isinstance(node, kind):
                line = text.count("\n", 0, _last(text, name)) + 1
                expected = "a list" if kind is list else "an object"
                raise CltreeError(printable(f"{path}:{line}: {name} should be {expected}"))
        self._items: list[Any] = node

    def find(self, key: str, known: Collection[str]) -> int | None:
        """The item with a known hash comes first: one of the user's may name the script too."""
        texts = [as_text(item) for item in self._items]
        mention = re.compile(re.escape(json.dumps(key, ensure_ascii=False)[1:-1]) + r"(?![\w.-])")
        matches = [index for index, text in enumerate(texts) if digest(text) in known]
        matches += [index for index, text in enumerate(texts) if mention.search(text)]
        return matches[0] if matches else None

    def text_at(self, index: int) -> str:
        return as_text(self._items[index])

    def with_item(self, index: int | None, value: object) -> str:
        if index is None:
            self._items.append(value)
        else:
            self._items[index] = value
        return self._file_text()

    def without_item(self, index: int) -> str:
        del self._items[index]
        for parent, name in reversed(list(zip(self._parents, self._location, strict=True))):
            if not parent[name]:
                del parent[name]
        return self._file_text()

    def _file_text(self) -> str:
        indent = re.search(r'^[ \t]{1,8}(?=")', self._text, re.M)
        text = with_line_ends_of(self._text, _dump(self._data, indent[0] if indent else "  "))
        return BOM * self._text.startswith(BOM) + text


def _dump(value: object, indent: str, *, sort_keys: bool = False) -> str:
    text = json.dumps(value, indent=indent, ensure_ascii=False, sort_keys=sort_keys) + "\n"
    # Half of a surrogate pair has no UTF-8 form, unless it stands for a stray byte.
    return re.sub("[\ud800-\udc7f\udd00-\udfff]", lambda half: f"\\u{ord(half[0]):04x}", text)


def _last(text: str, key: str) -> int:
    return max(text.rfind(json.dumps(key, ensure_ascii=False)), 0)
