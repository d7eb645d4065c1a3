"""Next.js pages and route handlers, of both routers, under basePath."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from cltree.context.facts.scope import UNKNOWN, Fact, Facts, ScopeFiles, as_prefix, fact, url_path
from cltree.context.facts.script import EXTENSIONS, FUNCTIONS, Script, field, source, unquoted
from cltree.context.facts.script_reader import Scripts
from cltree.context.facts.script_values import Call, Code, Opaque, text_of, texts_of

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_CONFIG = re.compile(r"(^|/)next\.config\.[cm]?[jt]s$")
_NOT_A_PAGE = re.compile(r"_(app|document|error)|.*\.(d|test|spec)", re.DOTALL)
_WORKSPACE_MEMBER = re.compile(r"(apps|packages)/[^/]+/[^/]+")


class _Site(NamedTuple):
    base_path: str = ""
    extensions: tuple[str, ...] = ("tsx", "ts", "jsx", "js")

    def stem(self, name: str) -> str | None:
        """A file's name without its page extension, if it has one."""
        for extension in sorted(self.extensions, key=len, reverse=True):
            if name.endswith(f".{extension}"):
                return name[: -len(extension) - 1]
        if any(UNKNOWN in extension for extension in self.extensions):
            first, *suffixes = name.split(".")
            return first if len(suffixes) == 1 or first in ("page", "route") else UNKNOWN
        return None


def extract(scope: ScopeFiles) -> Facts:
    scripts = Scripts(scope)
    paths = scope.paths(*EXTENSIONS, "md", "mdx", vendored=True)
    routes: list[Fact] = []
    for folder, site in sorted(_sites(scope, scripts).items()):
        found = list(_app_routes(scope, scripts, site, _files_of(paths, folder, "app")))
        found += _pages(site, _files_of(paths, folder, "pages"))
        routes += sorted(found, key=lambda route: route["source"])
    return {"routes": routes}


def _sites(scope: ScopeFiles, scripts: Scripts) -> dict[str, _Site]:
    manifests = [it for it in scope.paths("json") if posixpath.basename(it) == "package.json"]
    configs = [it for it in scripts.paths if "next.config." in it and _CONFIG.search(it)]
    sites: dict[str, _Site] = {}
    for path in [*scope.holding(manifests, r'"next"\s*:'), *configs]:
        if scope.is_aside(path) and not _WORKSPACE_MEMBER.fullmatch(path, len(scope.prefix)):
            scope.set_aside([path])
            continue
        site = _Site() if path.endswith(".json") else _configured(scripts, path)
        sites[as_prefix(posixpath.dirname(path))] = site
    return sites or {scope.prefix: _Site()}


def _configured(scripts: Scripts, path: str) -> _Site:
    if not (script := scripts.load(path)):
        return _Site(UNKNOWN)
    config = scripts.exported(script, "default")
    for _ in range(20):  # Plugins wrap the table, and a function may return it.
        if isinstance(config, Call) and config.arguments:
            config = scripts.value(config.arguments[0])
        elif isinstance(config, Code) and config.node.type in FUNCTIONS:
            config = scripts.result(config, [])
    extensions = texts_of(_option(scripts, script, config, "pageExtensions"))
    base_path = text_of(_option(scripts, script, config, "basePath"))
    return _Site(base_path, tuple(extensions) or _Site().extensions)


def _option(scripts: Scripts, script: Script, config: Any, name: str) -> Any:
    table = config if isinstance(config, dict) else {UNKNOWN: config}
    unseen = table.get(UNKNOWN)
    if name in table:
        return table[name]
    if isinstance(unseen, Opaque) and unseen.name and script.exports:
        return unseen  # Settings from a package.
    # Where the table could not be followed, an option that no file names is not set.
    specifiers = map(unquoted, script.nodes_at(rb"""["']\.[^"'\n]*["']""")) if unseen else ()
    files = [script, *(scripts.module(script, it) for it in specifiers)]
    nodes = (node for file in files if file for node in file.nodes_at(name.encode()))
    # A redirect opts out with `basePath: false`.
    named = (it for it in nodes if source(field(it.parent, "value")) != "false")
    return Opaque() if any(it.type != "comment" for it in named) else None


def _files_of(paths: list[str], site: str, router: str) -> list[tuple[str, list[str], str]]:
    """Each file's path, folders and name. Next.js looks in src/ only if it finds none beside it."""
    for top in (f"{site}{router}", f"{site}src/{router}"):
        # "0" is the letter after "/".
        if inside := paths[bisect_left(paths, f"{top}/") : bisect_left(paths, f"{top}0")]:
            split = ((path, path[len(top) + 1 :].split("/")) for path in inside)
            return [(path, parts[:-1], parts[-1]) for path, parts in split]
    return []


def _pages(site: _Site, files: list[tuple[str, list[str], str]]) -> Iterator[Fact]:
    for path, folders, name in files:
        stem = site.stem(name)
        if stem and not _NOT_A_PAGE.fullmatch("/".join([*folders, stem])):
            url = url_path(site.base_path, *folders, "" if stem == "index" else stem)
            yield fact(
                kind="api" if [*folders, stem][0] == "api" else "page", path=url, source=path
            )


def _app_routes(
    scope: ScopeFiles, scripts: Scripts, site: _Site, files: list[tuple[str, list[str], str]]
) -> Iterator[Fact]:
    pages: dict[str, Fact] = {}
    # A slot's page is part of the page with its URL, and stands for it only if there is none.
    for path, folders, name in sorted(files, key=lambda file: "/@" in "/" + "/".join(file[1])):
        stem = site.stem(name)
        # A private folder has no route, and an intercepting one shows another's.
        if stem not in ("page", "route") or any(it.startswith(("_", "(.")) for it in folders):
            continue
        shown = (it for it in folders if it[0] != "@" and (it[0], it[-1]) != ("(", ")"))
        url = url_path(site.base_path, *(it.replace("%5F", "_") for it in shown))
        if stem == "page":
            pages.setdefault(url, fact(kind="page", path=url, source=path))
        else:
            methods = _methods(scripts, scope.parse(path, partial(Script, path)))
            yield fact(kind="api", methods=methods, path=url, source=path)
    yield from pages.values()


def _methods(scripts: Scripts, script: Script | None) -> list[str]:
    names: set[str] = set()
    modules = [script]
    for module in modules:
        names |= {*module.exports} if module else {UNKNOWN}
        modules += [it for it in scripts.passed_on(module) if it not in modules] if module else []
    return [method for method in (*_METHODS, UNKNOWN) if method in names]
