"""One folder's files, for the drafts. Ignored files, links and secrets are never opened."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from cltree.context.facts.scope import ScopeFiles, Unparsable
from cltree.context.json_faults import explain_json
from cltree.context.text import plain
from cltree.settings.file import parse_toml

_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'


class Folder:
    def __init__(self, scope: ScopeFiles, prefix: str, names: Iterable[str]) -> None:
        self._scope, self.prefix = scope, prefix
        self.names = sorted(names)
        self._by_lower_case = {name.lower(): name for name in self.names}

    def has(self, *names: str) -> bool:
        return any(name.lower() in self._by_lower_case for name in names)

    def ending(self, *suffixes: str) -> list[str]:
        return [name for name in self.names if name.lower().endswith(suffixes)]

    def text(self, *names: str) -> str:
        """Of the first that exists."""
        return self._parse(names, lambda text: text) or ""

    def toml(self, *names: str) -> Any:
        return self._parse(names, parse_toml)

    def json(self, *names: str) -> Any:
        return self._parse(names, _json)

    def json_with_comments(self, *names: str) -> Any:
        return self._parse(names, _json_with_comments)

    def _parse(self, names: Iterable[str], parser: Callable[[str], Any]) -> Any:
        for name in names:
            if found := self._by_lower_case.get(name.lower()):
                return self._scope.parse(
                    self.prefix + found, lambda text: parser(plain(text).replace("\r", "\n"))
                )
        return None


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line, cause = explain_json(text, error)
        raise Unparsable(cause, line) from None


def _json_with_comments(text: str) -> Any:
    for unwanted in (r"//.*|/\*[\s\S]*?(?:\*/|\Z)", r",(?=\s*[\]}])"):
        text = re.sub(f"{_STRING}|{unwanted}", r"\1", text)
    return _json(text)
