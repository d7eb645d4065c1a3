"""The kinds of token in a file's lines, by Pygments."""

from __future__ import annotations

import os
from functools import cache

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename

from cltree.viewer.budget import within
from cltree.viewer.frame import Span
from cltree.viewer.lines import LineIndex

LONGEST_LINE = 2000
WHOLE_FILE_LINES = 3000
BLOCK_LINES = 200
"""A longer file is lexed in blocks, each afresh, so that its end is as near as its start."""
BLOCK_SECONDS = 1.0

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
        self._lexer = _lexer_for(os.path.basename(path))
        self.language = self._lexer.name if self._lexer else ""
        self._size = WHOLE_FILE_LINES if len(lines) <= WHOLE_FILE_LINES else BLOCK_LINES
        self._blocks: dict[int, list[list[Span]]] = {}

    def spans(self, line: int) -> list[Span]:
        block, index = divmod(line, self._size)
        if block not in self._blocks:
            if not (lexer := self._lexer):
                return []
            spans = within(BLOCK_SECONDS, lambda: self._lex(lexer, block * self._size))
            if spans is None:
                self._lexer = None
                return []
            self._blocks[block] = spans
        return self._blocks[block][index]

    def _lex(self, lexer: Lexer, first: int) -> list[list[Span]]:
        lines = self._lines
        texts = [
            lines.cut(line, 0, LONGEST_LINE) if lines.length(line) <= LONGEST_LINE else ""
            for line in range(first, min(first + self._size, len(lines)))
        ]
        spans: list[list[Span]] = [[]]
        column = 0
        # Some lexers give wrong positions for what they embed, so these are counted here.
        for _, token, value in lexer.get_tokens_unprocessed("\n".join(texts) + "\n"):
            role = _role(token)
            for index, part in enumerate(value.split("\n")):
                if index:
                    spans.append([])
                    column = 0
                if role and part:
                    spans[-1].append((column, column + len(part), role))
                column += len(part)
        return spans + [[]] * (len(texts) - len(spans))


@cache
def _lexer_for(name: str) -> Lexer | None:
    kind = find_lexer_class_for_filename(name)
    return kind() if kind and kind.name != "Text only" else None


@cache
def _role(token: tuple[str, ...]) -> str:
    return (_ROLES.get(".".join(token)) or _role(token[:-1])) if token else ""
