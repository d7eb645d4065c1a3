"""What a Python expression is worth: its names, imports and calls, followed by syntax."""

from __future__ import annotations

import ast
from typing import Any

from cltree.context.facts.python_modules import ModuleFinder
from cltree.context.facts.python_values import (
    LONGEST,
    Class,
    Function,
    Imported,
    Instance,
    Namespace,
    Opaque,
    blur,
    either,
    items_of,
    joined,
    last_name,
)
from cltree.context.facts.scope import UNKNOWN, unless_secret

_DEEPEST_CALL = 8
_TEXT_METHODS = ("strip", "lstrip", "rstrip", "lower", "upper", "removeprefix", "removesuffix")
_CHANGING_METHODS = (
    "update",
    "pop",
    "popitem",
    "setdefault",
    "clear",
    "insert",
    "remove",
    "discard",
    "add",
)
Definition = ast.FunctionDef | ast.AsyncFunctionDef


class PythonExpressions:
    """A subclass runs the statements of a module, or of a function that is called."""

    def __init__(self, paths: list[str]) -> None:
        self._finder = ModuleFinder(paths)
        self._called: set[Definition] = set()
        self._calls: list[Definition] = []
        # Grows with each file read. Once it is spent, loops and calls are no longer followed.
        self._allowance = 200_000

    def module(self, path: str) -> Namespace:
        raise NotImplementedError

    def _run(self, body: list[ast.stmt], at: Namespace) -> None:
        raise NotImplementedError

    def call_outside(
        self, node: ast.Call, callee: Any, given: dict[Any, Any], at: Namespace
    ) -> Any:
        """A call of what is not a function of the project's; ``callee`` may be (owner, name)."""
        raise NotImplementedError

    def _assign(self, target: ast.expr | None, value: Any, at: Namespace) -> None:
        match target:
            case ast.Name():
                at.names[target.id] = value
            case ast.Tuple() | ast.List():
                fits = isinstance(value, list) and len(value) == len(target.elts)
                for index, inner in enumerate(target.elts):
                    self._assign(inner, value[index] if fits else Opaque((value,)), at)
            case ast.Attribute():
                owner = self.value(target.value, at)
                if isinstance(owner, Imported) and owner.importer:
                    found = self._finder.find(owner.importer, owner.level, owner.parts)
                    owner = self.module(found[0]) if found else None
                owner = owner.body if isinstance(owner, Class) else owner
                getattr(owner, "names", {})[target.attr] = value
            case ast.Subscript():
                owner, key = self.value(target.value, at), self.value(target.slice, at)
                if isinstance(owner, dict) and isinstance(key, str) and UNKNOWN not in key:
                    owner[key] = value
                else:
                    blur(owner, value)

    def value(self, node: ast.expr | None, at: Namespace) -> Any:
        self._allowance -= 1
        match node:
            case ast.Constant():
                return node.value
            case ast.Name():
                return self._resolved(self._variable(node.id, at))
            case ast.Attribute():
                return self.attribute(self.value(node.value, at), node.attr)
            case ast.Call():
                return self._call(node, at)
            case ast.JoinedStr():
                return joined([self.value(it, at) for it in node.values])
            case ast.FormattedValue(conversion=-1, format_spec=None):
                value = self.value(node.value, at)
                return str(value) if type(value) is int and abs(value) < 10_000 else value
            case ast.NamedExpr():
                self._assign(node.target, screened(node.target, self.value(node.value, at)), at)
                return self.value(node.target, at)
            case ast.Await():
                return self.value(node.value, at)
            case ast.BinOp(op=ast.Add()):
                sides = [self.value(node.left, at), self.value(node.right, at)]
                if all(isinstance(it, list) and len(it) < LONGEST for it in sides):
                    return sides[0] + sides[1]
                is_text = any(isinstance(it, str) for it in sides)
                return joined(sides) if is_text else Opaque(tuple(sides))
            case ast.List() | ast.Tuple() | ast.Set():
                return self._list(node.elts, at)
            case ast.Dict():
                keys, values = self._list(node.keys, at), self._list(node.values, at)
                is_plain = all(isinstance(it, str) and UNKNOWN not in it for it in keys)
                return dict(zip(keys, values, strict=True)) if is_plain else Opaque(tuple(values))
            case ast.Subscript():
                owner, key = self.value(node.value, at), self.value(node.slice, at)
                if isinstance(owner, dict) and isinstance(key, str) and key in owner:
                    return unless_secret(key, it) if isinstance(it := owner[key], str) else it
                return Opaque((owner,))
            case ast.IfExp():
                return either([self.value(node.body, at), self.value(node.orelse, at)])
            case ast.BoolOp():
                return either(self._list(node.values, at))
        return Opaque()

    def _list(self, nodes: list[Any], at: Namespace) -> list[Any]:
        values: list[Any] = []
        for it in nodes:
            is_spread = isinstance(it, ast.Starred) and len(values) < LONGEST
            values += items_of(self.value(it.value, at)) if is_spread else [self.value(it, at)]
        return values

    def _variable(self, name: str, at: Namespace) -> Any:
        while name not in at.names and at.outer:
            at = at.outer
        if name in at.names:
            return at.names[name]
        stars, at.stars = at.stars, []  # Two files may import all from each other.
        found = (self._resolved(Imported(it.importer, it.level, (*it.parts, name))) for it in stars)
        value = next((it for it in found if not isinstance(it, Imported | Opaque)), None)
        at.stars = stars
        return Imported("", 0, (name,)) if value is None else value

    def _resolved(self, value: Any, steps: int = 12) -> Any:
        """An import stays as it is if it names a module, or something of a package's."""
        if not isinstance(value, Imported) or not value.importer:
            return value
        if not steps or not (found := self._finder.find(value.importer, value.level, value.parts)):
            return value
        path, count = found
        if count == len(value.parts):
            # `from .users import users` in a package hides the module of that name.
            above = (
                self._finder.find(value.importer, value.level, value.parts[:-1]) if count else None
            )
            if not above or above[1] != count - 1 or not above[0].endswith("__init__.py"):
                return value
            hiding = self.module(above[0]).names.get(value.parts[-1])
            is_same = isinstance(hiding, Imported) and (
                self._finder.find(hiding.importer, hiding.level, hiding.parts)
                == (path, len(hiding.parts))
            )
            return value if hiding is None or is_same else self._resolved(hiding, steps - 1)
        value_there = self._resolved(
            self._variable(value.parts[count], self.module(path)), steps - 1
        )
        for name in value.parts[count + 1 :]:
            value_there = self.attribute(value_there, name)
        return value_there

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, Imported):
            return self._resolved(Imported(owner.importer, owner.level, (*owner.parts, name)))
        if name in getattr(owner, "names", ()):
            return self._resolved(owner.names[name])
        if isinstance(owner, str) and name == "value":  # Of an enum's member.
            return owner
        kind = owner.kind if isinstance(owner, Instance) else owner
        for it in self.lineage(kind):
            if isinstance(it, Class) and name in it.body.names:
                found = self._resolved(it.body.names[name])
                if not isinstance(found, Function):
                    return found
                marks = {last_name(mark) for mark in found.node.decorator_list}
                is_bound = "classmethod" in marks or (
                    owner is not kind and "staticmethod" not in marks
                )
                method = Function(found.node, found.outer, (owner,) if is_bound else ())
                return (
                    self._enter(method, {}) if marks & {"property", "cached_property"} else method
                )
        return Opaque((owner,))

    def lineage(self, kind: Any) -> list[Any]:
        found = [kind] if isinstance(kind, Class) else []
        for it in found:
            found += [base for base in getattr(it, "bases", ()) if base not in found]
        return found

    def arguments(
        self, node: ast.Call, at: Namespace, only: tuple[Any, ...] = ()
    ) -> dict[Any, Any]:
        """By position or name. UNKNOWN is a key if there may be others."""
        given: dict[Any, Any] = {}
        for index, it in enumerate(node.args):
            if isinstance(it, ast.Starred):
                given[UNKNOWN] = Opaque((self.value(it.value, at),))
                break
            given[index] = self.value(it, at)
        for keyword in node.keywords:
            if keyword.arg is None:
                table = self.value(keyword.value, at)
                given |= table if isinstance(table, dict) else {UNKNOWN: Opaque((table,))}
            elif not only or keyword.arg in only:
                given[keyword.arg] = self.value(keyword.value, at)
        return given

    def _call(self, node: ast.Call, at: Namespace) -> Any:
        name = last_name(node.func)
        owner = self.value(node.func.value, at) if isinstance(node.func, ast.Attribute) else None
        callee = self.value(node.func, at) if owner is None else self.attribute(owner, name)
        given = self.arguments(node, at)
        if isinstance(callee, Function):
            return self._enter(callee, given)
        if isinstance(owner, dict) and name in ("items", "values", "keys"):
            views = {"items": map(list, owner.items()), "values": owner.values(), "keys": owner}
            return list(views[name])
        if isinstance(owner, list) and name in ("append", "extend") and len(owner) < LONGEST:
            owner += [given.get(0)] if name == "append" else items_of(given.get(0))
        elif name in _CHANGING_METHODS:
            blur(owner, given)
        elif isinstance(owner, str) and name in _TEXT_METHODS and UNKNOWN not in owner:
            if list(given) == [0] and isinstance(given[0], str) and name not in ("lower", "upper"):
                return getattr(owner, name)(given[0])
            return getattr(owner, name)() if not given and "remove" not in name else UNKNOWN
        made = self.call_outside(node, callee if owner is None else (owner, callee), given, at)
        if made is None and isinstance(callee, Class):
            made = Instance(callee, {})
            if isinstance(start := self.attribute(made, "__init__"), Function):
                self._enter(start, given)
            elif all(isinstance(key, str) and key != UNKNOWN for key in given):
                # A dataclass, or a model of settings.
                made.names |= {key: _screened_as(key, it) for key, it in given.items()}
            else:
                return Opaque((given,))
        maker = ".".join(callee.parts) if isinstance(callee, Imported) else ""
        return Opaque((owner, *given.values()), maker) if made is None else made

    def _enter(self, function: Function, given: dict[Any, Any]) -> Any:
        node, signature = function.node, function.node.args
        is_endless = node in self._calls or len(self._calls) > _DEEPEST_CALL
        if is_endless or (self._allowance < 0 and node in self._called):
            return Opaque(tuple(given.values()))
        self._called.add(node)
        inner, shift = Namespace(function.outer.path, function.outer), len(function.receiver)
        given = {key + shift if isinstance(key, int) else key: it for key, it in given.items()}
        given |= dict(enumerate(function.receiver))
        ordered = [*signature.posonlyargs, *signature.args]
        defaults = [*[None] * (len(ordered) - len(signature.defaults)), *signature.defaults]
        pairs = zip(
            [*ordered, *signature.kwonlyargs], [*defaults, *signature.kw_defaults], strict=True
        )
        for index, (parameter, default) in enumerate(pairs):
            keys = (index if index < len(ordered) else None, parameter.arg, UNKNOWN)
            found = [given[key] for key in keys if key in given]
            value = found[0] if found else self.value(default, function.outer)
            inner.names[parameter.arg] = _screened_as(parameter.arg, value)
        for rest in filter(None, (signature.vararg, signature.kwarg)):
            inner.names[rest.arg] = Opaque(tuple(given.values()))
        self._calls.append(node)
        try:
            self._run(node.body, inner)
        finally:
            self._calls.pop()
        return either(inner.results)


def screened(target: ast.expr, value: Any) -> Any:
    inner = getattr(target, "elts", None)
    if inner and isinstance(value, list) and len(inner) == len(value):
        return list(map(screened, inner, value))
    return _screened_as(last_name(target), value)


def _screened_as(name: str, value: Any) -> Any:
    is_part = isinstance(value, str) and not value.startswith("/")
    return unless_secret(name, value) if is_part else value
