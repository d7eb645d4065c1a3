"""The kinds of token in a file's lines, by Pygments."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from fnmatch import translate
from functools import cache
from itertools import islice

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename, get_all_lexers

from cltree.viewer.budget import within
from cltree.viewer.frame import Span
from cltree.viewer.lines import LineIndex

LONGEST_LINE = 2000
EXACT_LINES = 10_000
"""So many are lexed from the top, as far as they are looked at."""
BLOCK_LINES = 200
"""The rest are lexed in blocks, each afresh, so that a file's end is as near as its start."""
BLOCK_SECONDS = 1.0
EXACT_SECONDS = 1.5
_MOST_CHARACTERS = 2_000_000
_LINES_AHEAD = 8
_LONG_LINE = re.compile(rf"^.{{{LONGEST_LINE + 1},}}", re.MULTILINE)

_ROLES = {
    **dict.fromkeys(("Comment", "Literal.String.Doc"), "comment"),
    **dict.fromkeys(("Keyword", "Operator.Word", "Comment.Preproc"), "keyword"),
    **dict.fromkeys(("Literal.String", "Comment.PreprocFile", "Generic.Inserted"), "string"),
    **dict.fromkeys(("Literal.Number", "Keyword.Constant", "Name.Constant"), "constant"),
    **dict.fromkeys(("Literal.String.Escape", "Literal.String.Interpol"), "constant"),
    **dict.fromkeys(("Name.Function", "Name.Class", "Name.Tag", "Name.Decorator"), "name"),
    **dict.fromkeys(("Name.Builtin", "Keyword.Type", "Name.Exception", "Name.Attribute"), "type"),
    **dict.fromkeys(("Generic.Heading", "Generic.Subheading"), "heading"),
    "Generic.Strong": "strong",
    "Generic.Emph": "emphasis",
    "Generic.Deleted": "deleted",
}


class Syntax:
    def __init__(self, path: str, lines: LineIndex) -> None:
        self._lines = lines
        self._lexer = lexer = _lexer_for(_typical_name(os.path.basename(path)))
        self.language = lexer.name if lexer else ""
        self._exact: list[list[Span]] = []
        self._from_top = self._lex(lexer, 0, EXACT_LINES) if lexer else None
        self._blocks: dict[int, list[list[Span]]] = {}

    def spans(self, line: int) -> list[Span]:
        if len(self._exact) <= line < EXACT_LINES and self._from_top:
            more = islice(self._from_top, line + _LINES_AHEAD - len(self._exact))
            within(EXACT_SECONDS, lambda: self._exact.extend(more))
            if len(self._exact) <= line:
                self._from_top = None
        if line < len(self._exact):
            return self._exact[line]
        block, index = divmod(line, BLOCK_LINES)
        if block not in self._blocks and self._lexer:
            lines = self._lex(self._lexer, block * BLOCK_LINES, BLOCK_LINES)
            self._blocks[block] = spans = within(BLOCK_SECONDS, lambda: list(lines)) or []
            self._lexer = self._lexer if spans else None
        spans = self._blocks.get(block, [])
        return spans[index] if index < len(spans) else []

    def _lex(self, lexer: Lexer, first: int, count: int) -> Iterator[list[Span]]:
        text = self._lines.between(first, min(first + count, len(self._lines)) - 1)
        text = _LONG_LINE.sub("", text[:_MOST_CHARACTERS].replace("\r\n", "\n"))
        spans: list[Span] = []
        column = 0
        # Some lexers give wrong positions for what they embed, so these are counted here.
        for _, token, value in lexer.get_tokens_unprocessed(text + "\n"):
            role = _role(token)
            for index, part in enumerate(value.split("\n")):
                if index:
                    yield spans
                    spans, column = [], 0
                if role and part:
                    spans.append((column, column + len(part), role))
                column += len(part)


def _typical_name(name: str) -> str:
    """One with the same lexer. Finding a lexer is slow, so most names share the answer."""
    return (
        name
        if _special_names().match(name)
        else "a" + "".join(name.rpartition(".")[1:]) * ("." in name)
    )


@cache
def _special_names() -> re.Pattern[str]:
    patterns = {each for _, _, patterns, _ in get_all_lexers(plugins=False) for each in patterns}
    special = (each for each in patterns if not re.fullmatch(r"\*\.[^.*]+", each))
    return re.compile("|".join(map(translate, special)))


@cache
def _lexer_for(name: str) -> Lexer | None:
    kind = find_lexer_class_for_filename(name)
    return kind() if kind and kind.name != "Text only" else None


@cache
def _role(token: tuple[str, ...]) -> str:
    return (_ROLES.get(".".join(token)) or _role(token[:-1])) if token else ""
