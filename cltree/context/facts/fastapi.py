"""FastAPI routes, under the prefixes of every router that includes theirs."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cltree.context.facts.python_expressions import Definition
from cltree.context.facts.python_reader import PythonReader
from cltree.context.facts.python_values import (
    Class,
    Imported,
    Namespace,
    Opaque,
    items_of,
    last_name,
    text_of,
)
from cltree.context.facts.scope import UNKNOWN, Facts, ScopeFiles, fact, is_test_file

_VERBS = ("get", "post", "put", "patch", "delete", "head", "options", "trace", "websocket")
_DECORATORS = {it: it for it in _VERBS} | {
    "websocket_route": "websocket",
    "api_route": "",
    "route": "",
}
_ADDERS = {"add_api_route": "", "add_route": ""}
_ADDERS |= {"add_api_websocket_route": "websocket", "add_websocket_route": "websocket"}
_WORDS = {"FastAPI", "APIRouter", "include_router", "mount", *_ADDERS}
_DECORATED = rf"@[\w.]+\.(?:{'|'.join(_DECORATORS)})\("
_SIGNS = rf"FastAPI|APIRouter|include_router|add_api_|\.mount\(|{_DECORATED}"
_MOST_MOUNTS = 200


@dataclass(eq=False)
class _Router:
    is_application: bool
    names: dict[str, Any]
    """Its attributes, which code may set later."""
    mounts: list[tuple[_Router | None, str]] = field(default_factory=list)
    """Where it is included, and under what. None is a place that cannot be seen."""

    @property
    def prefix(self) -> str:
        return text_of(self.names["prefix"])


def extract(scope: ScopeFiles) -> Facts:
    paths = scope.paths("py", vendored=True)
    wanted = scope.holding(paths, _SIGNS)
    reader = _Reader(scope, paths, set(wanted))
    own = [path for path in wanted if not scope.is_aside(path)]
    # Applications first, as a server imports them: the order settles circular imports.
    applications = scope.holding(own, r"FastAPI\(")
    for path in (*applications, *own):
        reader.module(path)
    reader.read_uncalled(_WORDS | {f"@{it}" for it in _DECORATORS})
    is_library = not (applications or reader.has_application or reader.has_unseen_router)
    # No application tells whether these are in use, or only named like tests.
    if reader.has_unseen_router or is_library:
        others = [it for it in wanted if scope.is_aside(it) and not is_test_file(it)]
        for path in sorted({*others} - {*scope.holding(others, r"FastAPI\(|pytest|TestClient")}):
            reader.module(path)
    scope.set_aside(it for it in wanted if not reader.is_loaded(it))
    routes = {
        (path, method, url, handler): None
        for path, router, method, tail, handler in sorted(reader.routes, key=lambda it: it[0])
        for prefix in reader.prefixes(router, "" if is_library else UNKNOWN)
        for url in [(prefix + tail).replace(UNKNOWN * 2, UNKNOWN) or "/"]
    }
    return {
        "routes": [
            fact(method=method, path=url, handler=handler, source=path)
            for path, method, url, handler in routes
        ]
    }


class _Reader(PythonReader):
    def __init__(self, scope: ScopeFiles, paths: list[str], wanted: set[str]) -> None:
        super().__init__(scope, paths, wanted)
        self.routes: list[tuple[str, _Router, str, str, str]] = []
        self.has_application = self.has_unseen_router = False
        self._hosts_of_unseen: set[_Router | None] = set()
        self._prefixes: dict[_Router, list[str]] = {}

    def prefixes(self, router: _Router, loose: str) -> list[str]:
        """``loose`` stands before a router that nothing is seen to include."""
        if router not in self._prefixes:
            self._prefixes[router] = [UNKNOWN]  # Routers may include one another.
            found = {
                start + prefix
                for outer, prefix in router.mounts
                for start in (self.prefixes(outer, loose) if outer else [UNKNOWN])
            }
            if not found and router.is_application:
                found = {UNKNOWN if self._hosts_of_unseen - {router} else ""}
            self._prefixes[router] = (
                [UNKNOWN] if len(found) > _MOST_MOUNTS else sorted(found) or [loose]
            )
        return self._prefixes[router]

    def attribute(self, owner: Any, name: str) -> Any:
        if isinstance(owner, _Router) and owner.is_application and name == "router":
            return owner
        return super().attribute(owner, name)

    def takes_handler(self, node: Definition, at: Namespace) -> bool:
        count = len(self.routes)
        for call in node.decorator_list:
            if (
                isinstance(call, ast.Call)
                and isinstance(call.func, ast.Attribute)
                and call.func.attr in _DECORATORS
            ):
                given = self.arguments(call, at, only=("path", "methods"))
                self._add(self.value(call.func.value, at), call.func.attr, given, node.name, at)
        return len(self.routes) > count

    def call_outside(
        self, node: ast.Call, callee: Any, given: dict[Any, Any], at: Namespace
    ) -> Any:
        owner, callee = callee if isinstance(callee, tuple) else (None, callee)
        name = last_name(node.func)
        if name == "include_router":
            prefix = owner.prefix if isinstance(owner, _Router) else ""
            prefix += text_of(_argument(given, "prefix", default=""))
            self._mount(owner, prefix, _argument(given, "router", 0), is_application=False)
        elif name in ("mount", "Mount"):
            host = owner if isinstance(owner, _Router) and owner.is_application else None
            prefix = text_of(_argument(given, "path", 0)).rstrip("/")
            self._mount(host, prefix, _argument(given, "app", 1), is_application=True)
        elif name in ("VersionedFastAPI", "Versionizer"):  # Packages that move every route.
            self._mount(None, UNKNOWN, list(given.values()), is_application=True)
        elif name in _ADDERS:
            endpoints = [
                *node.args[1:2],
                *(it.value for it in node.keywords if it.arg == "endpoint"),
            ]
            self._add(owner, name, given, last_name(next(iter(endpoints), None)), at)
        elif isinstance(maker := node.func, ast.Call) and isinstance(maker.func, ast.Attribute):
            if maker.func.attr in _DECORATORS and node.args:  # app.get("/")(handler)
                router, given = self.value(maker.func.value, at), self.arguments(maker, at)
                self._add(router, maker.func.attr, given, last_name(node.args[0]), at)
        else:
            return self._made(callee, given)
        return None

    def _made(self, callee: Any, given: dict[Any, Any]) -> _Router | None:
        lineage = self.lineage(callee) or [callee]
        names = {it.parts[-1] for it in lineage if isinstance(it, Imported) and it.parts}
        if not names & {"FastAPI", "APIRouter"}:
            return None
        self.has_application |= "FastAPI" in names
        prefix = "" if "FastAPI" in names else _argument(given, "prefix", default="")
        # A subclass may do anything to a path.
        changed = {name for it in lineage if isinstance(it, Class) for name in it.body.names}
        if changed & {
            *_ADDERS,
            *_DECORATORS,
            "include_router",
            *["__init__"] * ("FastAPI" not in names),
        }:
            prefix = UNKNOWN
        return _Router("FastAPI" in names, {"prefix": prefix})

    def _mount(self, host: Any, prefix: str, inner: Any, *, is_application: bool) -> None:
        host = host if isinstance(host, _Router) else None
        if isinstance(inner, _Router):
            inner.mounts.append((host, prefix))
            return
        held = [it for it in _routers_in(inner) if it is not host]
        for router in held:
            router.mounts.append((host, UNKNOWN))
        maker = getattr(inner, "maker", "")
        if not is_application:
            self.has_unseen_router = True
        elif not held and host and (not maker or maker.endswith(("getattr", "import_string"))):
            self._hosts_of_unseen.add(host)

    def _add(
        self, router: Any, verb: str, given: dict[Any, Any], handler: str, at: Namespace
    ) -> None:
        tail = text_of(_argument(given, "path", 0))
        if not isinstance(router, _Router):
            # Flask and others have decorators of the same names.
            if not (any(_routers_in(router)) or (tail[:1] in "/" and _imports_fastapi(at))):
                return
            router = _Router(False, {"prefix": ""}, [(None, "")])
        methods = (_DECORATORS | _ADDERS)[verb] or _argument(given, "methods") or "get"
        # Starlette's own routes take no prefix from their router.
        is_plain = verb in ("route", "add_route", "websocket_route", "add_websocket_route")
        tail = (UNKNOWN if is_plain and router.prefix else router.prefix) + tail
        for method in [methods] if isinstance(methods, str) else items_of(methods):
            self.routes.append((at.path, router, text_of(method).upper(), tail, handler))


def _argument(given: dict[Any, Any], name: str, position: int = -1, default: Any = None) -> Any:
    return next((given[key] for key in (name, position, UNKNOWN) if key in given), default)


def _routers_in(value: Any) -> Iterator[_Router]:
    pending, seen = [value], set()
    while pending:
        if id(value := pending.pop()) not in seen:
            seen.add(id(value))
            if isinstance(value, _Router):
                yield value
            elif isinstance(value, Opaque):
                pending += value.held
            elif isinstance(value, list | dict):
                pending += value.values() if isinstance(value, dict) else value


def _imports_fastapi(at: Namespace) -> bool:
    while at.outer:
        at = at.outer
    imports = (it for it in at.names.values() if isinstance(it, Imported))
    return any("fastapi" in "".join(it.parts[:1]) for it in imports)
