"""Enough of JavaScript and TypeScript to tell code from comments and strings."""

from __future__ import annotations

import re

from cltree.context.facts.scope import Unparsable

_TOKEN = re.compile(
    r"""//.*|/\*[\s\S]*?(?:\*/|\Z)
    |"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\[\s\S])*`
    |[\w$]+|\S""",
    re.VERBOSE,
)
_REGEX = re.compile(r"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}\]){1,500}/")
_BEFORE_REGEX = frozenset({*"(,=:[!&|?{;>", "return"})
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Script:
    def __init__(self, text: str) -> None:
        self.tokens: list[str] = []
        self._closed_at: dict[int, int] = {}
        opened: list[int] = []
        position = 0
        while found := _TOKEN.search(text, position):
            if found[0] == "/" and self.at(len(self.tokens) - 1) in _BEFORE_REGEX:
                found = _REGEX.match(text, found.start()) or found
            token, position = found[0], found.end()
            if token in _CLOSERS:
                opened.append(len(self.tokens))
            elif token in _CLOSERS.values():
                if not opened or _CLOSERS[self.tokens[opened[-1]]] != token:
                    raise Unparsable(line=text.count("\n", 0, position) + 1)
                self._closed_at[opened.pop()] = len(self.tokens)
            if not token.startswith(("//", "/*")):
                self.tokens.append(token)
        if opened:
            raise Unparsable("a bracket is never closed")

    def at(self, index: int) -> str:
        return self.tokens[index] if 0 <= index < len(self.tokens) else ""

    def after(self, index: int) -> int:
        """The next token's index, past the whole bracket if one opens here."""
        return self._closed_at.get(index, index) + 1

    def items(self, opening: int) -> list[range]:
        """What commas divide the bracket into."""
        items, start, index = [], opening + 1, opening + 1
        while index < self.after(opening):
            if self.at(index) == "," or index == self.after(opening) - 1:
                items += [range(start, index)] if index > start else []
                start = index + 1
            index = self.after(index)
        return items

    def property(self, table: range, name: str) -> range:
        items = self.items(table.start) if table and self.at(table.start) == "{" else []
        return next((it[2:] or it for it in items if self.at(it.start) == name), range(0))

    def strings(self, value: range) -> list[str]:
        """A string or an array of them. What only running the code would tell is <?>."""
        if not value:
            return []
        items = self.items(value.start) if self.at(value.start) == "[" else [value]
        return [self._string(item) for item in items]

    def _string(self, value: range) -> str:
        token = self.at(value.start)
        is_literal = len(value) == 1 and token[0] in "'\"`" and "${" not in token
        return token[1:-1] if is_literal else "<?>"
