"""What a TypeScript expression is worth, as far as syntax and imports tell. No code is run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from cltree.context.facts.scope import UNKNOWN, ScopeFiles, unless_secret
from cltree.context.facts.script import (
    CLASSES,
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
from cltree.context.facts.script_modules import ScriptModules
from cltree.context.facts.script_values import Call, Code, Opaque, text_of

_MOST_STEPS = 500_000
_DEEPEST = 60
_LONGEST_TEXT = 2_000
_LONGEST_LIST = 50_000
_WRAPPERS = ("parenthesized", "as", "satisfies", "non_null", "await")
_NAMES = ("identifier", "shorthand_property_identifier")


class Scripts(ScriptModules):
    """Values are strings, booleans, None, lists, tables, Code, Call, Script and Opaque.

    A table into which something opaque was spread holds that under the key UNKNOWN.
    """

    def __init__(self, scope: ScopeFiles) -> None:
        super().__init__(scope)
        self._known: dict[tuple[str, int, str], Any] = {}
        self._depth = self._steps = 0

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
