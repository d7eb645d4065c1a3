"""Follows a Python project's assignments, imports, branches and loops by syntax. No code is run."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from cltree.context.facts.python_expressions import Definition, PythonExpressions, screened
from cltree.context.facts.python_values import (
    Class,
    Function,
    Imported,
    Namespace,
    Opaque,
    blur,
    either,
    items_of,
    last_name,
)
from cltree.context.facts.scope import UNKNOWN, ScopeFiles, Unparsable


class PythonReader(PythonExpressions):
    """A subclass gives meaning to a framework's calls and decorators."""

    def __init__(self, scope: ScopeFiles, paths: list[str], wanted: set[str]) -> None:
        super().__init__(paths)
        self._scope, self._wanted = scope, wanted
        self._modules: dict[str, Namespace] = {}
        self._uncalled: dict[Definition, Function] = {}

    def takes_handler(self, node: Definition, at: Namespace) -> bool:
        raise NotImplementedError

    def module(self, path: str) -> Namespace:
        if path not in self._modules:
            module = self._modules[path] = Namespace(path)
            calls, self._calls = self._calls, []
            self._scope.parse(path, lambda text: self._run(self._parse(text), module))
            self._calls = calls
        return self._modules[path]

    def is_loaded(self, path: str) -> bool:
        return path in self._modules

    def read_uncalled(self, words: set[str]) -> None:
        """Reads each function that names one of the words, as a server calls a factory.

        A word that starts with @ is a decorator's.
        """
        while self._uncalled:
            functions, self._uncalled = list(self._uncalled.values()), {}
            named = {it: set(_words(it.node)) for it in functions}
            used = {name for it, names in named.items() for name in names - {it.node.name}}
            # Callers first: they give the others their arguments.
            for it in sorted(
                functions, key=lambda it: (it.node.name in used, "FastAPI" not in named[it])
            ):
                if it.node not in self._called and named[it] & words:
                    try:
                        self._enter(it, {UNKNOWN: Opaque()})
                    except RecursionError:
                        self._scope.skip(it.outer.path, "it is nested too deeply")

    def _parse(self, text: str) -> list[ast.stmt]:
        self._allowance += 2 * len(text)
        try:
            return ast.parse(text).body
        except SyntaxError as error:
            raise Unparsable(line=error.lineno) from None

    def _run(self, body: list[ast.stmt], at: Namespace) -> None:
        for node in body:
            self._allowance -= 1
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    self._define(node, at)
                case ast.Expr():
                    self.value(node.value, at)
                case ast.Assign():
                    value = self.value(node.value, at)
                    for target in node.targets:
                        self._assign(target, screened(target, value), at)
                case ast.AnnAssign(value=ast.expr() as given):
                    self._assign(node.target, screened(node.target, self.value(given, at)), at)
                case ast.AugAssign():
                    total = ast.BinOp(node.target, node.op, node.value)
                    self._assign(node.target, self.value(total, at), at)
                case ast.Import() | ast.ImportFrom():
                    self._import(node, at)
                case ast.ClassDef():
                    inner = Namespace(at.path, at)
                    self._run(node.body, inner)
                    at.names[node.name] = Class(inner, [self.value(it, at) for it in node.bases])
                case ast.Global() | ast.Nonlocal():
                    self._blur_outer(node.names, at)
                case ast.Delete():
                    for target in node.targets:
                        if isinstance(target, ast.Subscript):
                            blur(self.value(target.value, at))
                case ast.Return():
                    at.results.append(self.value(node.value, at))
                case ast.For() | ast.AsyncFor():
                    self._loop(node, at)
                case ast.With() | ast.AsyncWith():
                    for item in node.items:
                        self._assign(item.optional_vars, Opaque(), at)
                    self._run(node.body, at)
                case ast.If() | ast.While():
                    for inner_node in ast.walk(node.test):
                        if isinstance(inner_node, ast.NamedExpr):
                            self.value(inner_node, at)
                    if isinstance(node, ast.While):
                        self._blur_carried(node.body, at)
                    self._branch([node.body, node.orelse], at)
                case ast.Try():
                    self._branch([node.body + node.orelse, *(it.body for it in node.handlers)], at)
                    self._run(node.finalbody, at)
                case ast.Match():
                    self._branch([*(it.body for it in node.cases), []], at)

    def _branch(self, bodies: list[list[ast.stmt]], at: Namespace) -> None:
        """Reads every side. A name on which they differ is opaque afterwards."""
        names = {name for body in bodies for name in _assigned(body)}
        before = {name: at.names[name] for name in names if name in at.names}
        outcomes: dict[str, list[Any]] = {}
        for body in bodies:
            self._run(body, at)
            for name in names & at.names.keys():
                outcomes.setdefault(name, []).append(at.names.pop(name))
            at.names |= before
        at.names |= {name: either(values) for name, values in outcomes.items()}
        self._blur_contents(bodies, at)

    def _blur_contents(self, bodies: list[list[ast.stmt]], at: Namespace) -> None:
        """A key or attribute that is set on one side only may or may not have been."""
        for statement in (it for body in bodies for it in body if isinstance(it, ast.Assign)):
            for target in statement.targets:
                if isinstance(target, ast.Attribute | ast.Subscript):
                    self._assign(target, Opaque((self.value(target, at),)), at)

    def _blur_outer(self, names: list[str], at: Namespace) -> None:
        while outer := at.outer:
            texts = [it for it in names if isinstance(outer.names.get(it), str)]
            outer.names |= dict.fromkeys(texts, Opaque())
            at = outer

    def _loop(self, node: ast.For | ast.AsyncFor, at: Namespace) -> None:
        values = self.value(node.iter, at)
        # Where a test may skip an item, which of them are used is not known.
        tests = (it for it in ast.walk(node) if isinstance(it, ast.If | ast.Break | ast.Continue))
        is_plain = isinstance(values, list | dict) and self._allowance > 0 and not any(tests)
        for item in items_of(values) if is_plain else [Opaque((values,))]:
            self._assign(node.target, item if self._allowance > 0 else Opaque((item,)), at)
            if is_plain:
                self._run(node.body, at)
            else:
                self._blur_carried(node.body, at)
                self._branch([node.body, []], at)
        self._branch([node.orelse] if is_plain else [node.orelse, []], at)

    def _blur_carried(self, body: list[ast.stmt], at: Namespace) -> None:
        """One round of the loop stands for all, and each may hand the next another text."""
        texts = [name for name in _assigned(body) if isinstance(at.names.get(name), str)]
        at.names |= dict.fromkeys(texts, Opaque())

    def _define(self, node: Definition, at: Namespace) -> None:
        if node.decorator_list and self.takes_handler(node, at):
            at.names[node.name] = Opaque()  # Its body is of no use, and most of the file.
            return
        at.names[node.name] = Function(node, at)
        if at.path in self._wanted and node not in self._called:
            self._uncalled[node] = at.names[node.name]

    def _import(self, node: ast.Import | ast.ImportFrom, at: Namespace) -> None:
        level, package = getattr(node, "level", 0), getattr(node, "module", None)
        for alias in node.names:
            parts = tuple(
                f"{package}.{alias.name}".split(".") if package else alias.name.split(".")
            )
            if alias.name == "*":
                at.stars.append(Imported(at.path, level, parts[:-1]))
            elif isinstance(node, ast.Import) and not alias.asname:
                at.names[parts[0]] = Imported(at.path, 0, parts[:1])
            else:
                at.names[alias.asname or alias.name] = Imported(at.path, level, parts)
            # Importing a file may be all that adds its routes.
            if (found := self._finder.find(at.path, level, parts)) and found[0] in self._wanted:
                self.module(found[0])


def _words(function: Definition) -> Iterator[str]:
    for node in ast.walk(function):
        yield last_name(node)
        for mark in getattr(node, "decorator_list", ()) if node is not function else ():
            yield "@" + last_name(getattr(mark, "func", None))


def _assigned(body: list[ast.stmt]) -> set[str]:
    names = set()
    for node in (inner for statement in body for inner in ast.walk(statement)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name)
    return names
