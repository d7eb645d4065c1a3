"""One TypeScript or JavaScript file's syntax tree: what it declares, imports and exports."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from cltree.context.facts.scope import Unparsable

EXTENSIONS = ("ts", "tsx", "js", "jsx", "mts", "mjs", "cts", "cjs")
CLASSES = ("class", "class_declaration", "abstract_class_declaration")
FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")


class Import(NamedTuple):
    source: str
    name: str
    """``*`` for the whole module."""


class Script:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.data = path, text.encode()
        self.root = _parser(path.endswith("ts")).parse(self.data).root_node
        if self.root.has_error:
            node = self.root
            while inner := next((it for it in node.children if it.has_error), None):
                node = inner
            raise Unparsable(line=self.data.count(b"\n", 0, node.start_byte) + 1)
        self._declared: dict[int, dict[str, Node | Import]] = {}

    def nodes_at(self, pattern: bytes) -> Iterator[Node]:
        """The smallest node around each match: quicker than a walk, or compiling a query."""
        for found in re.finditer(pattern, self.data):
            if node := self.root.descendant_for_byte_range(*found.span()):
                yield node

    def calls(self, method: str) -> Iterator[tuple[str, Node]]:
        """Each ``receiver.method(...)``, after the receiver's text."""
        for name in self.nodes_at(method.encode() + rb"\b"):
            member = name.parent
            if member and member.type == "member_expression" and source(name) == method:
                call = member.parent
                # The grammar reads `await a.b<T>()` as a call of `await a.b`.
                call = call.parent if call and call.type == "await_expression" else call
                if call and call.type == "call_expression":
                    yield source(field(member, "object")), call

    @cached_property
    def changed(self) -> set[str]:
        """Variables that are assigned again, or whose contents are changed."""
        names = set()
        for mark in self.nodes_at(rb"=(?![=>])|\b(?:push|pop|shift|unshift|splice|assign)\b"):
            if (parent := mark.parent) and parent.type.endswith("assignment_expression"):
                names.add(source(field(parent, "left")))
            elif parent and source(parent) == "Object.assign":
                names.update(map(source, parts(field(parent.parent, "arguments"))[:1]))
            elif parent and parent.type == "member_expression":
                names.add(source(parent))
        return {word for name in names for word in re.findall(r"[\w$]+", name)[:1]}

    def declared(self, block: Node) -> dict[str, Node | Import]:
        """A variable stands for its declarator, and anything else for its declaration."""
        if block.id not in self._declared:
            self._declared[block.id] = dict(
                pair for statement in parts(block) for pair in _declarations(statement)
            )
        return self._declared[block.id]

    @cached_property
    def exports(self) -> dict[str, Node | Import]:
        """Each name's expression here, or its place in another module."""
        found: dict[str, Node | Import] = {}
        for statement in parts(self.root):
            inner = parts(statement)
            if statement.type == "expression_statement":
                target, value = source(field(inner[0], "left")), field(inner[0], "right")
                if value and (named := re.fullmatch(r"(?:module\.)?exports(?:\.(\w+))?", target)):
                    found[named[1] or "default"] = value
            elif statement.type == "export_statement":
                origin = unquoted(field(statement, "source"))
                value = field(statement, "value") or field(statement, "declaration")
                if value and any(it.type == "default" for it in statement.children):
                    found["default"] = value
                elif value:
                    found |= dict(_declarations(value))
                elif origin and inner[0].type == "namespace_export":
                    found[source(parts(inner[0])[0])] = Import(origin, "*")
                elif origin and inner[0].type == "string":
                    found[f"*{origin}"] = Import(origin, "*")
                for it in parts(inner[0]) if inner and inner[0].type == "export_clause" else ():
                    name, alias = parts(it)[0], parts(it)[-1]
                    found[source(alias)] = Import(origin, source(name)) if origin else name
        return found


def _declarations(statement: Node) -> Iterator[tuple[str, Node | Import]]:
    kind = statement.type
    if kind == "export_statement" and (inner := field(statement, "declaration")):
        yield from _declarations(inner)
    elif kind in ("lexical_declaration", "variable_declaration"):
        for declarator in parts(statement):
            yield from ((name, declarator) for name in bound(field(declarator, "name")))
    elif kind in (*CLASSES, "function_declaration", "enum_declaration"):
        yield source(field(statement, "name")), statement
    elif kind == "import_statement" and parts(statement)[0].type == "import_clause":
        origin = unquoted(field(statement, "source"))
        for clause in parts(parts(statement)[0]):
            if clause.type == "identifier":
                yield source(clause), Import(origin, "default")
            for it in parts(clause):
                names = parts(it) or [it]
                is_whole = clause.type == "namespace_import"
                yield source(names[-1]), Import(origin, "*" if is_whole else source(names[0]))


def bound(pattern: Node | None) -> Iterator[str]:
    """The variables that a parameter list or a destructuring pattern binds."""
    if pattern and pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
        yield source(pattern)
    elif pattern and (inner := field(pattern, "pattern") or field(pattern, "left")):
        yield from bound(inner)
    elif pattern:
        yield from (name for part in parts(pattern) for name in bound(part))


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None) -> list[Node]:
    return [it for it in node.named_children if it.type != "comment"] if node else []


def source(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def unquoted(node: Node | None) -> str:
    return source(node).strip("'\"")


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


@cache
def _parser(is_typescript: bool) -> Parser:
    # Plain JavaScript may hold JSX, and only .ts may hold a <Type> cast.
    grammars = tree_sitter_typescript
    grammar = grammars.language_typescript() if is_typescript else grammars.language_tsx()
    return Parser(Language(grammar))
