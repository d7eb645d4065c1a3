"""NestJS routes, under the global prefix, the URI version and the controller's path."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from cltree.context.facts.scope import Fact, Facts, ScopeFiles, as_prefix, fact, url_path
from cltree.context.facts.script import Script

_METHODS = {
    **{it: it.upper() for it in ("Get", "Post", "Put", "Patch", "Delete", "Head", "Options")},
    **{"All": "ALL", "Sse": "GET"},
}
_MODIFIERS = ("export", "default", "abstract", "public", "private", "protected", "async")
_NONE = range(0)


class _Application(NamedTuple):
    prefix: str = ""
    excluded: tuple[tuple[str, str], ...] = ()
    """A method, or ALL, and a path."""
    default_versions: list[str] | None = None
    """None unless the version is in the URI."""


def extract(scope: ScopeFiles) -> Facts:
    holding = r"@Controller|\.setGlobalPrefix|\.enableVersioning|NestFactory\.create"
    scripts = {
        path: script
        for path, text in scope.sources("ts", "js", holding=holding)
        if (script := scope.parse(path, Script, text))
    }
    applications: dict[str, _Application] = {}
    for path, script in scripts.items():
        folder, application = as_prefix(posixpath.dirname(path)), _application(script)
        if application != _Application() or "NestFactory" in script.tokens:
            is_first = applications.get(folder, _Application()) == _Application()
            applications |= {folder: application} if is_first else {}
    routes: list[Fact] = []
    for path, script in scripts.items():
        above = [folder for folder in applications if path.startswith(folder)]
        nearest = max(above or (applications if len(applications) == 1 else []), default="")
        routes += _routes(script, applications.get(nearest, _Application()), path)
    return {"routes": routes}


def _application(script: Script) -> _Application:
    found = _Application()
    for index, token in enumerate(script.tokens):
        if token not in ("setGlobalPrefix", "enableVersioning") or script.at(index + 1) != "(":
            continue
        first, second, *_ = [*script.items(index + 1), _NONE, _NONE]
        if token == "setGlobalPrefix":
            listed = script.property(second, "exclude")
            items = script.items(listed.start) if listed else []
            excluded = [_exclusion(script, it) for it in items]
            found = found._replace(prefix="".join(script.strings(first)), excluded=tuple(excluded))
        elif not (kind := script.property(first, "type")) or script.at(kind[-1]) == "URI":
            default = script.property(first, "defaultVersion")
            found = found._replace(default_versions=_versions(script, default))
    return found


def _exclusion(script: Script, item: range) -> tuple[str, str]:
    method = script.property(item, "method")
    path = url_path(*script.strings(script.property(item, "path") or item))
    return script.at(method[-1]) if method else "ALL", path


def _versions(script: Script, value: range) -> list[str]:
    if value and script.at(value.start) == "VERSION_NEUTRAL":
        return [""]
    return [f"v{version}" for version in script.strings(value)]


def _decorated(script: Script) -> Iterator[tuple[dict[str, range], int]]:
    """Each run of decorators with their first arguments, and where what they decorate begins."""
    decorators: dict[str, range] = {}
    index = 0
    while token := script.at(index):
        if token == "@":
            is_called = script.at(index + 2) == "("
            arguments = script.items(index + 2) if is_called else []
            decorators[script.at(index + 1)] = arguments[0] if arguments else _NONE
            index = script.after(index + 2) if is_called else index + 2
            continue
        if decorators and token not in _MODIFIERS:
            yield decorators, index
            decorators = {}
        index += 1


def _routes(script: Script, application: _Application, source: str) -> Iterator[Fact]:
    controller, declared = "", _NONE
    for decorators, index in _decorated(script):
        if script.at(index) == "class":
            controller = script.at(index + 1) if "Controller" in decorators else ""
            declared = decorators.get("Controller", _NONE)
        is_table = bool(declared) and script.at(declared.start) == "{"
        bases = script.strings(script.property(declared, "path") if is_table else declared)
        versions: list[str] = []
        if application.default_versions is not None:
            own = decorators.get("Version") or script.property(declared, "version")
            versions = _versions(script, own) or application.default_versions
        for name in [name for name in decorators if controller and name in _METHODS]:
            method, tails = _METHODS[name], script.strings(decorators[name])
            for version, base, tail in product(versions or [""], bases or [""], tails or [""]):
                path = url_path(base, tail)
                is_excluded = {("ALL", path), (method, path)} & set(application.excluded)
                yield fact(
                    method=method,
                    path=url_path("" if is_excluded else application.prefix, version, path),
                    handler=f"{controller}.{script.at(index)}",
                    source=source,
                )
