"""Follows a name through a project's imports to where it is assigned, by syntax alone."""

from __future__ import annotations

import ast
import posixpath
from typing import NamedTuple

from cltree.context.facts.scope import ScopeFiles, Unparsable

UNKNOWN = "<?>"
_MOST_STEPS = 12


class Name(NamedTuple):
    path: str
    name: str


class Module:
    def __init__(self, text: str) -> None:
        try:
            self.nodes = list(ast.walk(ast.parse(text)))
        except SyntaxError as error:
            raise Unparsable(line=error.lineno) from None
        self.values: dict[str, ast.expr] = {}
        self.rebound: set[str] = set()
        self.imports: dict[str, tuple[int, list[str]]] = {}
        for node in self.nodes:
            if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
                for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                    if isinstance(target, ast.Name):
                        if target.id in self.values:
                            self.rebound.add(target.id)
                        self.values.setdefault(target.id, node.value)
            elif isinstance(node, ast.ImportFrom):
                package = node.module.split(".") if node.module else []
                for alias in node.names:
                    self.imports[alias.asname or alias.name] = node.level, [*package, alias.name]
            elif isinstance(node, ast.Import):
                for alias in node.names:
                    parts = alias.name.split(".")
                    self.imports[alias.asname or parts[0]] = 0, parts if alias.asname else parts[:1]


class Modules:
    def __init__(self, scope: ScopeFiles) -> None:
        self._scope = scope
        self._paths = set(scope.paths("py"))
        self._parsed: dict[str, Module | None] = {}
        self._by_last_name: dict[str, list[str]] = {}
        for path in sorted(self._paths):
            self._by_last_name.setdefault(_stem(path).rpartition("/")[2], []).append(path)

    def load(self, path: str, text: str | None = None) -> Module | None:
        if path not in self._parsed:
            self._parsed[path] = self._scope.parse(path, Module, text)
        return self._parsed[path]

    def resolve(self, path: str, node: ast.expr) -> Name | None:
        parts: list[str] = []
        while isinstance(node, ast.Attribute):
            parts.insert(0, node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            return None
        parts = [node.id, *parts]
        for _ in range(_MOST_STEPS):
            if not (module := self.load(path)):
                return None
            if parts[0] in module.values:
                # For settings.PREFIX, the default in the class beside `settings`.
                return Name(path, parts[-1]) if parts[-1] in module.values else None
            if parts[0] not in module.imports:
                return None
            level, imported = module.imports[parts[0]]
            if not (found := self._find(path, level, imported + parts[1:])):
                return None
            path, parts = found
        return None

    def text(self, path: str, node: ast.expr | None, steps: int = 4) -> str:
        if node is None:
            return ""
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return node.value
        if isinstance(node, ast.FormattedValue):
            return self.text(path, node.value, steps)
        if steps and isinstance(node, ast.JoinedStr) and len(node.values) <= _MOST_STEPS:
            return "".join(self.text(path, part, steps - 1) for part in node.values)
        if steps and isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            return self.text(path, node.left, steps - 1) + self.text(path, node.right, steps - 1)
        if steps and (name := self.resolve(path, node)) and (module := self.load(name.path)):
            value = self.text(name.path, module.values[name.name], steps - 1)
            # A constant that is not a path may be a token, as in a webhook's URL.
            return value if value[:1] in ("", "/") else UNKNOWN
        return UNKNOWN

    def _find(self, importer: str, level: int, parts: list[str]) -> tuple[str, list[str]] | None:
        """The module that the longest start of a dotted name means, and the rest of the name."""
        for count in range(len(parts) - 1, -1 if level else 0, -1):
            stem = "/".join(parts[:count])
            if level:
                stem = posixpath.normpath(posixpath.join(importer, *[".."] * level, stem))
                files = map(posixpath.normpath, (f"{stem}.py", f"{stem}/__init__.py"))
                found = [path for path in files if path in self._paths]
            else:
                namesakes = self._by_last_name.get(parts[count - 1], [])
                found = [path for path in namesakes if f"/{_stem(path)}".endswith(f"/{stem}")]
            if found:
                nearest = max(found, key=lambda it: len(posixpath.commonpath([it, importer])))
                return nearest, parts[count:]
        return None


def _stem(path: str) -> str:
    return path[: -len(".py")].removesuffix("/__init__")
