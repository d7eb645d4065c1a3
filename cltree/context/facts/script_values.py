"""What a TypeScript expression is worth, as far as syntax and imports tell. No code is run."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from tree_sitter import Node

from cltree.context.facts.scope import UNKNOWN, ScopeFiles, as_prefix, unless_secret
from cltree.context.facts.script import (
    CLASSES,
    EXTENSIONS,
    FUNCTIONS,
    Import,
    Script,
    ancestors,
    bound,
    field,
    parts,
    source,
    unquoted,
)

_MOST_STEPS = 500_000
_DEEPEST = 60
_LONGEST_TEXT = 2_000
_LONGEST_LIST = 50_000
_WRAPPERS = ("parenthesized", "as", "satisfies", "non_null", "await")
_NAMES = ("identifier", "shorthand_property_identifier")


@dataclass(frozen=True)
class Opaque:
    """A value that the project's files do not give. One from a package keeps its last name."""

    name: str = ""


@dataclass(frozen=True)
class Code:
    """A node, with the arguments of the calls that led to it. As a value: a class or function."""

    script: Script
    node: Node
    arguments: Mapping[tuple[int, str], Code] | None = None

    def at(self, node: Node) -> Code:
        return Code(self.script, node, self.arguments)

    @property
    def key(self) -> tuple[str, int]:
        return self.script.path, self.node.id


@dataclass(frozen=True)
class Call:
    """Of a function that is not the project's."""

    name: str
    arguments: list[Code]


class Scripts:
    """Values are strings, booleans, None, lists, tables, Code, Call, Script and Opaque.

    A table into which something opaque was spread holds that under the key UNKNOWN.
    """

    def __init__(self, scope: ScopeFiles) -> None:
        self._scope = scope
        self.paths = scope.paths(*EXTENSIONS, vendored=True)
        self._parsed: dict[str, Script | None] = {}
        self._known: dict[tuple[str, int, str], Any] = {}
        self._aliases: dict[str, list[tuple[str, str]]] = {}
        self._depth = self._steps = 0

    def load(self, path: str) -> Script | None:
        if path not in self._parsed:
            self._parsed[path] = self._scope.parse(path, partial(Script, path))
        return self._parsed[path]

    def is_loaded(self, path: str) -> bool:
        return path in self._parsed

    def value(self, code: Code) -> Any:
        self._steps = self._steps + 1 if self._depth else 0
        if self._depth > _DEEPEST or self._steps > _MOST_STEPS:
            return Opaque()
        self._depth += 1
        try:
            return self._evaluate(code)
        finally:
            self._depth -= 1

    def arguments(self, call: Code) -> list[Any]:
        return [self.value(call.at(it)) for it in parts(field(call.node, "arguments"))]

    def exported(self, script: Script, name: str, seen: set[str] | None = None) -> Any:
        found, seen = script.exports.get(name), seen or set()
        if script.path in seen:
            return Opaque(name)
        seen.add(script.path)
        if isinstance(found, Import):
            return self._imported(script, found, seen)
        if found:
            return self._declared(Code(script, found), name)
        for other in self.passed_on(script):
            if other and (value := self.exported(other, name, seen)) != Opaque(name):
                return value
        whole = script.exports.get("default")
        if isinstance(whole, Node) and b"module.exports" in script.data:
            return self.member(self._declared(Code(script, whole), "default"), name)
        return Opaque(name)

    def passed_on(self, script: Script) -> list[Script | None]:
        """The modules of each ``export *``."""
        return [self.module(script, it[1:]) for it in script.exports if it.startswith("*")]

    def module(self, importer: Script, specifier: str) -> Script | None:
        folder = posixpath.dirname(importer.path)
        stems = [posixpath.join(folder, specifier)] if specifier.startswith(".") else []
        for pattern, target in [] if stems else self._aliases_in(folder):
            start, star, _ = pattern.partition("*")
            if specifier.startswith(start) if star else specifier == pattern:
                stems.append(target.replace("*", specifier[len(start) :]))
        for stem in map(posixpath.normpath, stems):
            starts = (stem.removesuffix(".js"), as_prefix(stem) + "index")
            for path in (stem, *(f"{start}.{it}" for start in starts for it in EXTENSIONS)):
                if path in self._files:
                    return self.load(path)
        return None

    def member(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Script):
            return self.exported(owner, name)
        if isinstance(owner, dict):
            value = owner.get(name, Opaque())
            return unless_secret(name, value) if isinstance(value, str) else value
        if isinstance(owner, Code) and owner.node.type in CLASSES:
            for it in parts(field(owner.node, "body")):
                if source(field(it, "name")) == name and "static" in map(source, it.children):
                    return self.member({name: self.value(owner.at(field(it, "value") or it))}, name)
        return Opaque(name if isinstance(owner, Opaque) and owner.name else "")

    def result(self, function: Code, arguments: list[Code]) -> Any:
        """What a function returns, if it has one return only."""
        body = field(function.node, "body")
        if body and body.type == "statement_block":
            returns = list(_returns(body))
            body = parts(returns[0])[0] if len(returns) == 1 and parts(returns[0]) else None
        given = dict(function.arguments or {})
        signature = [*parts(field(function.node, "parameters")), field(function.node, "parameter")]
        for index, parameter in enumerate(filter(None, signature)):
            name = field(parameter, "pattern") or parameter
            default = [function.at(it) for it in [field(parameter, "value")] if it]
            for argument in (arguments[index:] or default)[:1]:
                given[function.node.id, source(name)] = argument
        return self.value(Code(function.script, body, given)) if body else Opaque()

    @cached_property
    def _files(self) -> set[str]:
        return {*self.paths, *self._scope.paths("json")}

    def _aliases_in(self, folder: str) -> list[tuple[str, str]]:
        """From the nearest tsconfig.json: each pattern of `paths` with a target, then `baseUrl`."""
        if folder not in self._aliases:
            path = as_prefix(folder) + "tsconfig.json"
            if path in self._files:
                self._aliases[folder] = self._read_aliases(path, 5)
            else:
                self._aliases[folder] = (
                    self._aliases_in(posixpath.dirname(folder)) if folder else []
                )
        return self._aliases[folder]

    def _read_aliases(self, path: str, levels: int) -> list[tuple[str, str]]:
        # It is JSON with comments and trailing commas, which is a TypeScript expression.
        script = self._scope.parse(path, lambda text: Script(path, f"({text}\n)"))
        config = script and self.value(Code(script, parts(parts(script.root)[0])[0]))
        options, folder = setting(config, "compilerOptions"), posixpath.dirname(path)
        base, paths = setting(options, "baseUrl"), setting(options, "paths")
        root = posixpath.join(folder, text_of(base))
        aliases = [
            (pattern, posixpath.join(root, target))
            for pattern, targets in (paths.items() if isinstance(paths, dict) else ())
            for target in texts_of(targets)
        ]
        aliases.sort(key=lambda alias: -len(alias[0]))
        parent = posixpath.normpath(posixpath.join(folder, text_of(setting(config, "extends"))))
        if levels and parent in self._files and paths is None:
            aliases += self._read_aliases(parent, levels - 1)
        return aliases + [("*", posixpath.join(root, "*"))] * (base is not None)

    def _evaluate(self, code: Code) -> Any:
        node, kind = code.node, code.node.type
        if kind in ("string", "template_string"):
            return _joined([self._piece(code.at(it)) for it in node.named_children])
        if kind in _NAMES:
            return self._variable(code, source(node))
        if kind == "call_expression":
            return self._call(code)
        if kind in CLASSES or kind in FUNCTIONS:
            return code
        if kind in ("true", "false", "null", "undefined"):
            return {"true": True, "false": False}.get(kind)
        if kind in ("object", "enum_declaration"):
            return self._table(code.at(field(node, "body") or node))
        inner = [code.at(it) for it in parts(node)]
        if kind.removesuffix("_expression") in _WRAPPERS or kind == "type_assertion":
            return self.value(inner[-1 if kind == "type_assertion" else 0])
        if kind == "member_expression":
            return self.member(self.value(inner[0]), source(inner[-1].node))
        if kind == "subscript_expression":
            return self.member(self.value(inner[0]), text_of(self.value(inner[-1])))
        if kind == "binary_expression" and source(field(node, "operator")) == "+":
            return _joined([self.value(it) for it in inner])
        return self._list(inner) if kind == "array" else Opaque()

    def _piece(self, code: Code) -> Any:
        if code.node.type == "template_substitution":
            return self.value(code.at(parts(code.node)[0]))
        if code.node.type == "escape_sequence":
            return letter if (letter := source(code.node)[1:]) in "\\/'\"`.()*" else UNKNOWN
        return source(code.node)

    def _list(self, items: list[Code]) -> list[Any]:
        values: list[Any] = []
        for item in items:
            if item.node.type != "spread_element":
                values.append(self.value(item))
                continue
            spread = self.value(item.at(parts(item.node)[0]))
            fits = isinstance(spread, list) and len(values) + len(spread) <= _LONGEST_LIST
            values += spread if fits else [Opaque()]
        return values

    def _table(self, code: Code) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for it in parts(code.node):
            key = field(it, "key") or field(it, "name") or it
            if it.type == "spread_element":
                spread = self.value(code.at(parts(it)[0]))
                spread = spread if isinstance(spread, dict) else {UNKNOWN: spread}
                # What cannot be seen may replace any key before it.
                table = (dict.fromkeys(table, Opaque()) if UNKNOWN in spread else table) | spread
            elif key.type == "computed_property_name":
                name = text_of(self.value(code.at(parts(key)[0])))
                table[name] = self.value(code.at(field(it, "value") or it))
            else:
                table[unquoted(key)] = self.value(code.at(field(it, "value") or it))
        return table

    def _call(self, code: Code) -> Any:
        callee = field(code.node, "function")
        function = self.value(code.at(callee)) if callee else Opaque()
        arguments = [code.at(it) for it in parts(field(code.node, "arguments"))]
        if isinstance(function, Code) and function.node.type in FUNCTIONS:
            return self.result(function, arguments)
        name = function.name if isinstance(function, Opaque | Call) else ""
        if name == "require" and arguments:
            module = self.module(code.script, text_of(self.value(arguments[0])))
            if module and "default" in module.exports:
                return self.exported(module, "default")
            return module or Opaque("*")
        return self.value(arguments[0]) if name == "freeze" and arguments else Call(name, arguments)

    def _variable(self, code: Code, name: str) -> Any:
        for block in ancestors(code.node):
            if block.type in ("program", "statement_block"):
                found = code.script.declared(block).get(name)
                if isinstance(found, Import):
                    return self._imported(code.script, found)
                if found:
                    return self._declared(code.at(found), name)
            elif block.type in FUNCTIONS:
                if name in bound(field(block, "parameters") or field(block, "parameter")):
                    argument = (code.arguments or {}).get((block.id, name))
                    is_fixed = argument and name not in code.script.changed
                    value = self.value(argument) if argument and is_fixed else Opaque()
                    return unless_secret(name, value) if isinstance(value, str) else value
            elif block.type in ("for_statement", "for_in_statement") and name in bound(
                field(block, "left") or field(block, "initializer")
            ):
                return Opaque()
        return Opaque(name)

    def _imported(self, importer: Script, imported: Import, seen: set[str] | None = None) -> Any:
        if not (module := self.module(importer, imported.source)):
            return Opaque(imported.name)
        return module if imported.name == "*" else self.exported(module, imported.name, seen)

    def _declared(self, code: Code, name: str) -> Any:
        key = (*code.key, name)
        if code.arguments:
            return self._initial(code, name)
        if key not in self._known:
            self._known[key] = Opaque()  # A constant may lead back to itself.
            self._known[key] = self._initial(code, name)
        return self._known[key]

    def _initial(self, code: Code, name: str) -> Any:
        if code.node.type != "variable_declarator":
            return self.value(code)
        pattern, initial = field(code.node, "name"), field(code.node, "value")
        if not initial or name in code.script.changed:
            return Opaque()
        value = self.value(code.at(initial))
        if source(pattern) == name:
            return unless_secret(name, value) if isinstance(value, str) else value
        return self.member(value, name) if name in map(source, parts(pattern)) else Opaque()


def _returns(node: Node) -> Iterator[Node]:
    for it in parts(node):
        if it.type == "return_statement":
            yield it
        elif it.type.endswith(("_statement", "_block", "_clause", "_body", "_case", "_default")):
            yield from _returns(it)


def _joined(values: list[Any]) -> str:
    text = "".join(it if isinstance(it, str) else UNKNOWN for it in values)
    return text if len(text) <= _LONGEST_TEXT else UNKNOWN


def setting(options: Any, name: str) -> Any:
    """None only where it is certain that the options leave it out."""
    if isinstance(options, dict):
        return options.get(name, Opaque() if UNKNOWN in options else None)
    return None if options is None else Opaque()


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else UNKNOWN


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def texts_of(value: Any) -> list[str]:
    return [text_of(it) for it in listed(value)]
