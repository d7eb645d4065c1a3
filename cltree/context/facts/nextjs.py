"""Next.js pages and route handlers, of both routers, under basePath."""

from __future__ import annotations

import posixpath
import re

from cltree.context.facts.python_modules import UNKNOWN
from cltree.context.facts.scope import Fact, Facts, ScopeFiles, as_prefix, fact, url_path
from cltree.context.facts.script import Script

_EXTENSIONS = ("js", "jsx", "ts", "tsx", "mjs", "mts", "cjs", "mdx")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_ROUTE_FILE = re.compile(r"(?:src/)?(app|pages)/(.+)\.(?:[jt]sx?|mdx)", re.DOTALL)
_NOT_A_PAGE = re.compile(r"_(app|document|error)$|.*\.(d|test|spec)$")


def extract(scope: ScopeFiles) -> Facts:
    paths = scope.paths(*_EXTENSIONS)
    base_paths = {
        as_prefix(posixpath.dirname(path)): ""
        for path in scope.paths("json")
        if path.endswith("package.json") and not scope.is_test(path)
        if scope.parse(path, lambda text: re.search(r'"next"\s*:', text))
    }
    for path in paths:
        if "next.config." in path and not scope.is_test(path):
            base_paths[as_prefix(posixpath.dirname(path))] = scope.parse(path, _base_path) or ""
    routes = [
        route
        for folder, base_path in sorted((base_paths or {scope.prefix: ""}).items())
        for path in paths
        if path.startswith(folder) and (found := _ROUTE_FILE.fullmatch(path, len(folder)))
        if (route := _route(scope, path, base_path, found[1], found[2]))
    ]
    return {"routes": routes}


def _base_path(text: str) -> str:
    script = Script(text)
    for index, token in enumerate(script.tokens):
        if token == "basePath" and script.at(index + 1) == ":":
            return script.strings(range(index + 2, index + 3))[0]
    return UNKNOWN if "basePath" in script.tokens else ""


def _route(scope: ScopeFiles, path: str, base_path: str, router: str, inside: str) -> Fact | None:
    *folders, name = inside.split("/")
    if router == "pages":
        url = url_path(base_path, *folders, "" if name == "index" else name)
        kind = "api" if folders[:1] == ["api"] else "page"
        return None if _NOT_A_PAGE.match(name) else fact(kind=kind, path=url, source=path)
    # A private folder has no route, and an intercepting one shows another's.
    if name not in ("page", "route") or any(it.startswith(("_", "(.")) for it in folders):
        return None
    url = url_path(base_path, *(it for it in folders if not it.startswith(("(", "@"))))
    if name == "page":
        is_slot_of_parent = bool(folders) and folders[-1].startswith("@")
        return None if is_slot_of_parent else fact(kind="page", path=url, source=path)
    methods = scope.parse(path, _exported_methods)
    return None if methods is None else fact(kind="api", methods=methods, path=url, source=path)


def _exported_methods(text: str) -> list[str]:
    script, names = Script(text), set()
    for index in [index for index, token in enumerate(script.tokens) if token == "export"]:
        index += 1
        while script.at(index) in ("async", "function", "const", "let", "var"):
            index += 1
        if script.at(index) == "{":
            names |= {script.at(item[-1]) for item in script.items(index)}
        names.add(script.at(index))
    return [method for method in _METHODS if method in names]
