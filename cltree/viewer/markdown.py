"""Markdown without its markup. A row stays its source line, so mentions and comments hold."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import TYPE_CHECKING

from rich.cells import cell_len

from cltree.viewer.documents import TextDocument, View
from cltree.viewer.frame import Piece, Span
from cltree.viewer.lines import LineIndex

if TYPE_CHECKING:
    from markdown_it.token import Token

SUFFIXES = (".md", ".markdown")
LONGEST_RENDERED = 500_000
_CONTAINERS = re.compile(r"(?:\s*(?:>|[-*+]\s|[0-9]+[.)]\s))*\s*")
_FRONT_MATTER = re.compile(r"\A---\n(?:.+\n)+?---\n")
_ROLES = {"strong": "strong", "em": "emphasis", "s": "deleted", "link": "type"}
_TASKS = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}
_RULE = "─" * 24
Line = list[Piece]


class MarkdownDocument(TextDocument):
    def arrange(self, view: View) -> bool:
        if view.renders_markdown == self.is_prose:
            return False
        self.is_prose = view.renders_markdown
        self.subject = self.subject.removesuffix(" · rendered") + " · rendered" * self.is_prose
        self.rows = self.file
        if self.is_prose:
            texts = ("".join(text for text, _ in line) + "\n" for line in self._rendered)
            self.rows = LineIndex("".join(texts))
        return True

    def spans(self, row: int, kind: str) -> Sequence[Span]:
        if not self.is_prose or self._rendered[row] == [(self._source[row], "code")]:
            return super().spans(row, kind)
        spans, end = [], 0
        for text, role in self._rendered[row]:
            start, end = end, end + len(text)
            spans += [(start, end, role)] * bool(role)
        return spans

    @cached_property
    def _source(self) -> list[str]:
        file = self.file
        return [file.cut(row, 0, file.length(row)).replace("\r", " ") for row in range(len(file))]

    @cached_property
    def _rendered(self) -> list[Line]:
        from markdown_it import MarkdownIt

        source, text = self._source, "\n".join([*self._source, ""])
        text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
        tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
        lines: list[Line] = [[(line, "code")] for line in source]
        table: dict[int, list[Line]] = {}
        for before, token in zip([*tokens[:1], *tokens], tokens, strict=False):
            first, end = token.map or (0, 0)
            if token.type == "inline" and before.tag in ("th", "td"):
                role = "strong" * (before.tag == "th")
                table.setdefault(first, []).append(next(_inline(token, role)))
            elif token.type == "inline":
                is_heading = before.type == "heading_open"
                rendered = _inline(token, "heading" * is_heading)
                for row, line in zip_longest(range(first, end), rendered, fillvalue=None):
                    if row is not None:
                        lines[row] = [(_margin(source[row]), ""), *(line or ())]
                if is_heading and before.markup in "=-":
                    lines[end] = [(_RULE, "heading")]
            elif token.type == "table_close":
                for row, line in _table(table):
                    lines[row] = line
                table = {}
            elif token.type == "fence":
                lines[first] = [(f"{_margin(source[first])}┌ {token.info}", "comment")]
                if end - 1 > first and source[end - 1].lstrip("> ").startswith(token.markup):
                    lines[end - 1] = [(f"{_margin(source[end - 1])}└", "comment")]
            elif token.type == "hr":
                lines[first] = [(_RULE, "comment")]
        return lines


def _margin(line: str) -> str:
    found = _CONTAINERS.match(line)
    return re.sub(r"[-*+]", "•", found[0]).replace(">", "│") if found else ""


def _inline(token: Token, base: str) -> Iterator[Line]:
    line: Line = []
    roles, address = [base], ""
    for child in token.children or ():
        name, _, edge = child.type.rpartition("_")
        if child.type in ("softbreak", "hardbreak"):
            yield line
            line = []
        elif edge == "open":
            roles.append(_ROLES.get(name, base))
            address = str(child.attrs.get("href", "")) if name == "link" else address
        elif edge == "close":
            roles.pop()
            if name == "link" and line and line[-1][0] != address:
                line.append((f" ({address})", "comment"))
        elif text := child.content.replace("\n", " "):
            if child.type == "text" and not line and text[:4] in _TASKS:
                text = _TASKS[text[:4]] + text[4:]
            line.append((text, "string" if child.type == "code_inline" else roles[-1]))
    yield line


def _table(rows: dict[int, list[Line]]) -> Iterator[tuple[int, Line]]:
    def width(cell: Line) -> int:
        return sum(cell_len(text) for text, _ in cell)

    widths = [max(map(width, column)) for column in zip(*rows.values(), strict=True)]
    yield min(rows) + 1, [("─┼─".join("─" * each for each in widths), "")]
    for row, cells in rows.items():
        line: Line = []
        for cell, room in zip(cells, widths, strict=True):
            line += [*cell, (" " * (room - width(cell)) + " │ ", "")]
        yield row, line[:-1]
