"""FastAPI routes, under the prefixes of every router that includes theirs."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import islice

from cltree.context.facts.python_modules import UNKNOWN, Module, Modules, Name
from cltree.context.facts.scope import Facts, ScopeFiles, fact

_METHODS = ("get", "post", "put", "patch", "delete", "head", "options", "trace", "websocket")
_SIGNS = r"FastAPI|APIRouter|include_router|@[\w.]+\.(api_route|" + "|".join(_METHODS) + r")\("
_MOST_MOUNTS = 20


def extract(scope: ScopeFiles) -> Facts:
    modules = Modules(scope)
    loaded = {
        path: module
        for path, text in scope.sources("py", holding=_SIGNS)
        if (module := modules.load(path, text))
    }
    routers = _Routers(modules, loaded)
    routes = [
        fact(method=method, path=prefix + tail or "/", handler=handler, source=path)
        for path, module in loaded.items()
        for router, method, tail, handler in _declared(modules, path, module)
        for prefix in routers.prefixes(router)
    ]
    return {"routes": routes}


class _Routers:
    def __init__(self, modules: Modules, loaded: dict[str, Module]) -> None:
        self._own_prefixes: dict[Name, str] = {}
        self._mounts: dict[Name, list[tuple[Name | None, str]]] = {}
        self._known: dict[Name, list[str]] = {}
        for path, module in loaded.items():
            for name, value in module.values.items():
                if isinstance(value, ast.Call) and _called(value).endswith(("FastAPI", "Router")):
                    prefix = modules.text(path, _argument(value, "prefix"))
                    self._own_prefixes[Name(path, name)] = (
                        UNKNOWN if name in module.rebound else prefix
                    )
            for call in module.nodes:
                if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
                    self._note_mount(modules, path, call, call.func)

    def _note_mount(self, modules: Modules, path: str, call: ast.Call, func: ast.Attribute) -> None:
        if func.attr == "include_router":
            inner, prefix = _argument(call, "router", 0), _argument(call, "prefix")
        elif func.attr == "mount":
            inner, prefix = _argument(call, "app", 1), _argument(call, "path", 0)
        else:
            return
        if inner and (router := modules.resolve(path, inner)):
            mount = modules.resolve(path, func.value), modules.text(path, prefix).rstrip("/")
            self._mounts.setdefault(router, []).append(mount)

    def prefixes(self, router: Name) -> list[str]:
        """Empty for what is not a router, such as a Flask app."""
        if router not in self._own_prefixes:
            return []
        if router not in self._known:
            self._known[router] = []  # Routers may include one another.
            above = (
                start + prefix
                for outer, prefix in self._mounts.get(router, [(None, "")])
                for start in (outer and self.prefixes(outer)) or [""]
            )
            own = self._own_prefixes[router]
            self._known[router] = sorted({it + own for it in islice(above, _MOST_MOUNTS)})
        return self._known[router]


def _declared(modules: Modules, path: str, module: Module) -> Iterator[tuple[Name, str, str, str]]:
    calls: list[tuple[ast.expr, str]] = []
    for node in module.nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            calls += [(decorator, node.name) for decorator in node.decorator_list]
        elif isinstance(node, ast.Call) and _called(node) == "add_api_route":
            calls.append((node, _last_name(_argument(node, "endpoint", 1))))
    for call, handler in calls:
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
            methods = _methods(call)
            if methods and (router := modules.resolve(path, call.func.value)):
                tail = modules.text(path, _argument(call, "path", 0))
                yield from ((router, method.upper(), tail, handler) for method in methods)


def _methods(call: ast.Call) -> list[str]:
    if _called(call) not in ("api_route", "add_api_route"):
        return [_called(call)] if _called(call) in _METHODS else []
    if not (listed := _argument(call, "methods")):
        return ["get"]
    items = getattr(listed, "elts", [listed])
    return [str(it.value) if isinstance(it, ast.Constant) else UNKNOWN for it in items]


def _called(call: ast.Call) -> str:
    return _last_name(call.func)


def _last_name(node: ast.expr | None) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def _argument(call: ast.Call, name: str, position: int | None = None) -> ast.expr | None:
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)
