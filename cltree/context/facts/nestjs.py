"""NestJS routes, under the global prefix, URI version, module's path and controller's path."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from tree_sitter import Node

from cltree.context.facts.nest_application import (
    Application,
    applications_in,
    class_decorators,
    decorators,
    first_value,
    is_class,
)
from cltree.context.facts.scope import (
    UNKNOWN,
    Fact,
    Facts,
    ScopeFiles,
    as_prefix,
    fact,
    is_test_file,
    url_path,
)
from cltree.context.facts.script import field, parts, source, unquoted
from cltree.context.facts.script_reader import Scripts
from cltree.context.facts.script_values import Code, setting, texts_of

_VERBS = "Get Post Put Patch Delete Head Options All Search Propfind Proppatch Mkcol Copy Move Lock"
_METHODS = {it: it.upper() for it in (*_VERBS.split(), "Unlock")} | {"Sse": "GET"}
_SET_UP = r"\.setGlobalPrefix|\.enableVersioning|NestFactory|RouterModule"
_IN_SOURCES = re.compile(r"^((apps|libs|packages)/)?([^/]+/)?(?<!test/)src/(?!.*__tests__/)")
_MOST_ANCESTORS = 20


class _Handler(NamedTuple):
    method: str
    tails: list[str]
    version: Any
    name: str
    source: str


def extract(scope: ScopeFiles) -> Facts:
    scripts = Scripts(scope)
    sources = [it for it in scripts.paths if it.endswith((".ts", ".js"))]
    candidates = scope.holding(sources, f"@Controller|{_SET_UP}")
    paths = [it for it in candidates if not scope.is_aside(it)]
    files = [script for path in paths if (script := scripts.load(path))]
    set_up = set(scope.holding(paths, _SET_UP))
    applications = applications_in(scripts, [it for it in files if it.path in set_up])
    # What a file that does not parse puts before the paths cannot be told.
    start = "" if all(map(scripts.load, set_up)) else UNKNOWN
    served = [(it, own, start) for own in applications for it, _ in own.controllers.values()]
    reached = {it.key for controller, _, _ in served for it in _lineage(scripts, controller) if it}
    if not any(it.is_complete for it in applications):
        # No module tells which of these are in use, but Nest keeps its tests outside src/.
        inside = (it for it in candidates if _IN_SOURCES.search(it) and not is_test_file(it))
        files += filter(None, (scripts.load(it) for it in inside if scope.is_aside(it)))
    scope.set_aside(it for it in candidates if not scripts.is_loaded(it))
    for script in files:
        for node in script.declared(script.root).values():
            if isinstance(node, Node) and node.type == "class_declaration":
                controller = Code(script, node)
                if controller.key not in reached and "Controller" in class_decorators(
                    scripts, controller
                ):
                    own = _likely_application(scripts, applications, script.path)
                    bare = Application(scripts, "")
                    served.append((controller, own or bare, start if own else UNKNOWN))
    served.sort(key=lambda it: (it[0].script.path, it[0].node.start_byte))
    routes = {tuple(route.values()): route for it in served for route in _routes(scripts, *it)}
    return {"routes": list(routes.values())}


def _likely_application(
    scripts: Scripts, found: list[Application], path: str
) -> Application | None:
    """For a controller that no module is seen to list."""
    if not found:
        return Application(scripts, "")
    partly_seen = [it for it in found if not it.is_complete]
    above = [it for it in partly_seen if path.startswith(as_prefix(posixpath.dirname(it.path)))]
    candidates = above if len(found) > 1 else partly_seen
    return candidates[0] if len(candidates) == 1 else None


def _routes(
    scripts: Scripts, controller: Code, application: Application, start: str
) -> Iterator[Fact]:
    lineage = list(_lineage(scripts, controller))
    marks = (class_decorators(scripts, it) for it in lineage if it)
    arguments = next((it["Controller"] for it in marks if "Controller" in it), None)
    declared = UNKNOWN if arguments is None else first_value(scripts, arguments)
    is_plain = declared is None or isinstance(declared, str | list)
    bases = texts_of(declared if is_plain else setting(declared, "path")) or [""]
    shared_version = None if is_plain else setting(declared, "version")
    modules = application.module_paths(controller.key)
    name = source(field(controller.node, "name"))
    for handler in _handlers(scripts, controller, lineage):
        versions = application.versions(handler.version or shared_version)
        for version, module, base, tail in product(versions, modules, bases, handler.tails):
            path = url_path(module, base, tail)
            has_end_slash = not tail or tail.endswith("/")
            prefix = application.prefix(handler.method, path, has_end_slash=has_end_slash)
            yield fact(
                method=handler.method,
                path=url_path(start or prefix, version, path),
                handler=f"{name}.{handler.name}",
                source=handler.source,
            )


def _lineage(scripts: Scripts, declared: Code) -> Iterator[Code | None]:
    """The class and its ancestors. None stands for one that the project does not hold."""
    for _ in range(_MOST_ANCESTORS):
        yield declared
        heritage = (it for it in parts(declared.node) if it.type == "class_heritage")
        clauses = (it for it in parts(next(heritage, None)) if it.type == "extends_clause")
        if not (parent := field(next(clauses, None), "value")):
            return
        if not is_class(declared := scripts.value(declared.at(parent))):
            break
    yield None


def _handlers(scripts: Scripts, controller: Code, lineage: list[Code | None]) -> Iterator[_Handler]:
    overridden: set[str] = set()
    for owner in lineage:
        if not owner:
            yield _Handler(UNKNOWN, [UNKNOWN], None, UNKNOWN, controller.script.path)
            return
        above: list[Node] = []
        for member in parts(field(owner.node, "body")):
            if member.type == "decorator":
                above.append(member)
                continue
            name = unquoted(field(member, "name"))
            if member.type == "method_definition" and name not in overridden:
                overridden.add(name)
                marks = decorators(scripts, owner, above)
                version = first_value(scripts, marks.get("Version"))
                # A method holds one route: the topmost decorator is applied last.
                for verb in [it for it in marks if it in _METHODS][-1:]:
                    tails = texts_of(first_value(scripts, marks[verb])) or [""]
                    yield _Handler(_METHODS[verb], tails, version, name, owner.script.path)
            above = []
