"""NestJS applications: the controllers that each serves, and what it puts before their paths."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from cltree.context.facts.scope import UNKNOWN, url_path
from cltree.context.facts.script import CLASSES, FUNCTIONS, Script, ancestors, field, parts, source
from cltree.context.facts.script_reader import Scripts
from cltree.context.facts.script_values import Call, Code, Opaque, listed, setting, text_of

Key = tuple[str, int]
_CONDITIONS = ("if_statement", "switch_statement", "ternary_expression", "binary_expression")
_SERVES = re.compile(rb"\.(listen|init)\(|\breturn\b")
_SIMPLE_PATTERN = re.compile(r"((?:/(?::\w+|[\w.~@%-]+))*)(/?|/\(\.\*\)|/\{\*\w+\}|/\*\w+)")


def decorators(scripts: Scripts, owner: Code, nodes: list[Node]) -> dict[str, list[Code]]:
    """By name, with their arguments. The project's own are opened, and the topmost wins."""
    found: dict[str, list[Code]] = {}
    values = [scripts.value(owner.at(parts(it)[0])) for it in nodes]
    while values:
        value = values.pop()
        if isinstance(value, Call) and value.name == "applyDecorators":
            values += [scripts.value(it) for it in reversed(value.arguments)]
        elif isinstance(value, Call):
            found[value.name] = value.arguments
    return found


def class_decorators(scripts: Scripts, declared: Code) -> dict[str, list[Code]]:
    export = declared.node.parent
    holders = [export] if export and export.type == "export_statement" else []
    nodes = [
        it for at in (*holders, declared.node) for it in at.children_by_field_name("decorator")
    ]
    return decorators(scripts, declared, nodes)


def first_value(scripts: Scripts, arguments: list[Code] | None) -> Any:
    return scripts.value(arguments[0]) if arguments else None


def is_class(value: Any) -> bool:
    return isinstance(value, Code) and value.node.type in CLASSES


class Application:
    def __init__(self, scripts: Scripts, path: str, root: Any = None) -> None:
        self.path, self._scripts = path, scripts
        self.controllers: dict[Key, tuple[Code, list[Key]]] = {}
        """Each with the modules that list it."""
        self.is_complete = True
        self._module_paths: dict[Key, str] = {}
        self._has_unknown_module_path = False
        self._settings: dict[str, list[Any]] = {}
        self._walk(root)

    def configure(self, method: str, call: Code, *, is_certain: bool = True) -> None:
        arguments = self._scripts.arguments(call)
        is_certain &= not any(it.type in _CONDITIONS for it in _within_function(call.node))
        is_certain &= self._settings.get(method, arguments) == arguments
        self._settings[method] = arguments if is_certain else [Opaque()]

    def note_routes(self, routes: Any, above: str = "") -> None:
        """What RouterModule.register was given."""
        for route in listed(routes):
            if isinstance(route, dict) and UNKNOWN not in route:
                path = url_path(above, text_of(route.get("path")))
                self.note_routes(route.get("module"), path)
                self.note_routes(route.get("children"), path)
            elif is_class(route):
                is_first = self._module_paths.get(route.key, above) == above
                self._module_paths[route.key] = above if is_first else UNKNOWN
            else:
                self._has_unknown_module_path = True

    def module_paths(self, controller: Key) -> list[str]:
        if controller not in self.controllers:
            return [UNKNOWN if self._module_paths or self._has_unknown_module_path else ""]
        default = UNKNOWN if self._has_unknown_module_path else ""
        return sorted(
            {self._module_paths.get(it, default) for it in self.controllers[controller][1]}
        )

    def versions(self, own: Any) -> list[str]:
        if "enableVersioning" not in self._settings:
            return [""]
        options = next(iter(self._settings["enableVersioning"]), None)
        kind = setting(options, "type")
        if kind in map(Opaque, ("HEADER", "MEDIA_TYPE", "CUSTOM")):
            return [""]
        prefix = setting(options, "prefix")
        prefix = "v" if prefix is None else "" if prefix is False else text_of(prefix)
        is_in_path = options is None or kind == Opaque("URI")
        return [
            "" if it == Opaque("VERSION_NEUTRAL") else prefix + it if is_known else UNKNOWN
            for it in listed(own or setting(options, "defaultVersion"))
            for is_known in [is_in_path and isinstance(it, str)]
        ] or [""]

    def prefix(self, method: str, path: str, *, has_end_slash: bool) -> str:
        prefix, options, *_ = [*self._settings.get("setGlobalPrefix", []), None, None]
        verdicts = {
            _excludes(it, method, path, has_end_slash) for it in listed(setting(options, "exclude"))
        }
        if True in verdicts or not prefix:
            return ""
        return UNKNOWN if None in verdicts else text_of(prefix)

    def _walk(self, root: Any) -> None:
        pending, seen = [root], set()
        while pending:
            module = pending.pop()
            if isinstance(module, Call) and module.name == "forwardRef":
                function = first_value(self._scripts, module.arguments)
                is_function = isinstance(function, Code) and function.node.type in FUNCTIONS
                pending.append(self._scripts.result(function, []) if is_function else Opaque())
            elif isinstance(module, dict) and is_class(module.get("module")):
                pending += [module["module"], *self._note_module(module["module"], module)]
            elif is_class(module):
                if module.key not in seen:
                    seen.add(module.key)
                    arguments = class_decorators(self._scripts, module).get("Module")
                    pending += self._note_module(module, first_value(self._scripts, arguments))
            elif not (isinstance(module, Call) and module.name):  # A package's module.
                self.is_complete = False

    def _note_module(self, module: Code, metadata: Any) -> list[Any]:
        for it in listed(setting(metadata, "controllers")):
            if is_class(it):
                self.controllers.setdefault(it.key, (it, []))[1].append(module.key)
            else:
                self.is_complete = False
        return listed(setting(metadata, "imports"))


def _excludes(exclusion: Any, method: str, path: str, has_end_slash: bool) -> bool | None:
    """None if it cannot be told."""
    is_table = isinstance(exclusion, dict)
    pattern = url_path(text_of(setting(exclusion, "path") if is_table else exclusion))
    only = getattr(setting(exclusion, "method"), "name", "") if is_table else "ALL"
    if only.isupper() and only not in ("ALL", method):
        return False
    simple = _SIMPLE_PATTERN.fullmatch(pattern)
    if not simple or UNKNOWN in path or not only.isupper():
        starts = [re.split(r"<\?>|/?[:*({]", pattern)[0].lower(), path.split(UNKNOWN)[0].lower()]
        is_apart = not starts[1].startswith(starts[0]) and not (
            UNKNOWN in path and starts[0].startswith(starts[1])
        )
        return False if is_apart else None
    start = re.sub(r":\w+", "[^/]+", re.escape(simple[1]))
    rest = "/?" if len(simple[2]) < 2 else "/.+" if simple[2][1] == "*" else "/.*"
    # Nest matches before it trims the slash that a handler without a path leaves.
    return bool(re.fullmatch(start + rest, path.rstrip("/") + "/" * has_end_slash, re.IGNORECASE))


def _within_function(node: Node) -> Iterator[Node]:
    for it in ancestors(node):
        if it.type in FUNCTIONS:
            return
        yield it


def applications_in(scripts: Scripts, files: list[Script]) -> list[Application]:
    made: dict[tuple[str, int, str], Application] = {}
    for script in files:
        for receiver, call in script.calls("create"):
            if receiver.endswith("NestFactory"):
                root = next(iter(scripts.arguments(Code(script, call))), None)
                holders = (it for it in ancestors(call) if it.type == "variable_declarator")
                name = source(field(next(holders, None), "name"))
                made[_place(script, call, name)] = Application(scripts, script.path, root)
    # A script may create the application only to write out its OpenAPI document.
    serving = {it.path for it in files if _SERVES.search(it.data)}
    found = [it for it in made.values() if it.path in serving] or list(made.values())
    for script in files:
        for method in ("setGlobalPrefix", "enableVersioning"):
            for receiver, call in script.calls(method):
                found = found or [Application(scripts, script.path)]
                own = made.get(_place(script, call, receiver))
                # In a helper function, it could be for any application that is handed to it.
                for it in [own] if own else found:
                    it.configure(
                        method, Code(script, call), is_certain=bool(own) or len(found) == 1
                    )
        for method in ("register", "forRoutes"):
            for receiver, call in script.calls(method):
                if receiver.endswith("RouterModule"):
                    found = found or [Application(scripts, script.path)]
                    routes = next(iter(scripts.arguments(Code(script, call))), None)
                    holders = (it for it in ancestors(call) if it.type in _CONDITIONS)
                    is_certain = len(found) == 1 and not any(holders)
                    for it in found:
                        it.note_routes(routes, "" if is_certain else UNKNOWN)
    return found


def _place(script: Script, node: Node, variable: str) -> tuple[str, int, str]:
    function = next((it for it in ancestors(node) if it.type in FUNCTIONS), script.root)
    return script.path, function.id, variable
