"""Bash's syntax tree, with tree-sitter's departures from Bash put right."""

from __future__ import annotations

import re
from collections.abc import Iterable

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from cltree.claude.shell.budget import MAX_COMMAND_BYTES, Budget, Unknowable

_BASH = Language(tree_sitter_bash.language())
_CHUNK_BYTES = 4096
_OPERATORS = {"&&", "||", "|", "|&", ";", "&"}


def _mask(match: re.Match[bytes]) -> bytes:
    return b"\n".ljust(len(match[0]), b"%")


class Stage:
    """A simple or compound command, with the redirections that Bash applies to it."""

    def __init__(self, node: Node | None) -> None:
        self.node = node
        self.words: list[Node] = []
        self.redirects: list[Node] = []


class Syntax:
    def __init__(self, command: str, budget: Budget) -> None:
        # These two characters stand for an unknown value and for a break between fields.
        if len(command) > MAX_COMMAND_BYTES or "\0" in command or "\1" in command:
            raise Unknowable
        self._source = f"{command}\n".encode(errors="surrogatepass")
        # The tree joins a line that starts with a backslash to the one before it. It is given a
        # stand-in of the same length; all text is taken from the real source.
        source = re.sub(rb"\n\\[ -&(-~]?(?!(?<=\\)['\n])", _mask, self._source)
        self._budget = budget
        # Recovery from errors can be quadratic, so the input ends when the time does.
        self.root = (
            Parser(_BASH)
            .parse(lambda at, _: source[at : at + _CHUNK_BYTES] if budget.seconds_left else b"")
            .root_node
        )
        budget.spend()
        if self.root.has_error:
            raise Unknowable

    def between(self, start: int, end: int) -> str:
        return self._source[start:end].decode(errors="surrogatepass")

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)

    def flatten(self, nodes: Iterable[Node]) -> list[Stage | str]:
        """Stages and the operators between them, as they were typed.

        The tree hangs a redirection on a whole list, and what follows a heredoc's mark under it.
        """
        items: list[Stage | str] = []
        for node in nodes:
            self._add(node, items)
        return items

    def _add(self, node: Node, items: list[Stage | str]) -> None:
        self._budget.spend()
        if node.type in _OPERATORS:
            items.append(node.type)
        elif node.type in ("list", "pipeline", "negated_command"):
            for child in node.children:
                self._add(child, items)
        elif node.type == "!":
            items.append("!")
        elif node.type == "redirected_statement":
            if body := node.child_by_field_name("body"):
                self._add(body, items)
            else:
                items.append(Stage(None))
            self._attach([child for child in node.children if child != body], items)
        elif node.type == "command":
            items.append(Stage(None))
            self._attach(node.children, items)
        elif node.type.endswith("_redirect"):
            items.append(Stage(None))
            self._attach([node], items)
        elif node.is_named and node.type != "comment":
            items.append(Stage(node))

    def _attach(self, nodes: list[Node], items: list[Stage | str]) -> None:
        stage = items[-1]
        if not isinstance(stage, Stage):
            raise Unknowable
        for node in nodes:
            # It sometimes takes the next line for more of this command.
            if self._starts_line(node) and (stage.words or stage.redirects):
                items.append(stage := Stage(None))
            if not node.type.endswith("_redirect"):
                stage.words += [] if node.type == "comment" else [node]
                continue
            stage.redirects.append(node)
            if node.type == "file_redirect":
                is_closing = self.text(node).lstrip("0123456789").startswith((">&-", "<&-"))
                targets = self.group(node.children_by_field_name("destination"))
                self._attach([n for word in targets[0 if is_closing else 1 :] for n in word], items)
            elif node.type == "heredoc_redirect":
                for index, child in enumerate(node.children):
                    field = node.field_name_for_child(index)
                    if field in ("redirect", "argument"):
                        self._attach([child], items)
                    elif field in ("operator", "right") or child.type == "pipeline":
                        self._add(child, items)

    def _starts_line(self, node: Node) -> bool:
        at = node.start_byte
        while at and self._source[at - 1] in b" \t":
            at -= 1
        if re.fullmatch(rb"\s\\", self._source[max(0, at - 2) : at]):
            raise Unknowable  # The tree takes a quoted blank for a gap between words.
        return self._source[at - 1 : at] == b"\n" and self._source[at - 2 : at] != b"\\\n"

    def group(self, nodes: list[Node]) -> list[list[Node]]:
        """The nodes of each word: the tree may split one in several."""
        words: list[list[Node]] = []
        for node in nodes:
            if words and self.between(words[-1][-1].end_byte, node.start_byte) in ("", "\\\n"):
                words[-1].append(node)
            else:
                words.append([node])
        return words

    def heredoc(self, node: Node) -> tuple[str, bool]:
        """Its body, and whether that is quoted. The tree's own body lacks leading blanks."""
        parts = {child.type: child for child in node.children}
        if not {"heredoc_start", "heredoc_body", "heredoc_end"} <= parts.keys():
            raise Unknowable
        header_end = len(self._source[: parts["heredoc_body"].start_byte].rstrip())
        start = self._source.index(b"\n", header_end) + 1
        end = self._source.index(b"\n", parts["heredoc_end"].end_byte)
        lines = self.between(start, end).split("\n")
        if "<<-" in parts:
            lines = [line.lstrip("\t") for line in lines]
        mark = self.text(parts["heredoc_start"])
        delimiter = re.sub(r"""['"\\]""", "", mark)
        # The tree also ends the body at a line that only resembles the delimiter.
        if lines.pop() != delimiter or delimiter in lines:
            raise Unknowable
        return "".join(f"{line}\n" for line in lines), mark != delimiter
