"""The user's settings file. A new setting is a field of `Settings` and a row of `_RULES`."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from cltree.settings.checks import WANTED_CHECKS, are_checks
from cltree.settings.file import broken, read_table, settings_path, show, unknown
from cltree.settings.guard import DEFAULT_MODE, check_guard_table, mode_from, patterns_from
from cltree.settings.keymap import ACTIONS, Keymap, normalise_key

NARROWEST_PERCENT, WIDEST_PERCENT = 10, 50


class Guard(NamedTuple):
    mode: str = DEFAULT_MODE
    protected: tuple[str, ...] = ()


class ProjectCommands(NamedTuple):
    setup: str | None = None
    check: str | None = None


class Settings(NamedTuple):
    path: str = "."
    tree_width: int = 30
    show_hidden: bool = False
    depth: int | None = None
    command: str | None = None
    args: tuple[str, ...] = ()
    scrollback: int = 10_000
    icons: bool = True
    changes: bool = True
    hub: bool = False
    hooks: bool | None = None  # None leaves it to the program's name.
    checks: tuple[str, ...] = ()
    guard: Guard = Guard()
    keymap: Keymap = Keymap()
    projects: tuple[tuple[str, ProjectCommands], ...] = ()
    flags: frozenset[str] = frozenset()  # Which of these the command line gave.

    def commands_for(self, project: str) -> ProjectCommands:
        """Only its own entry: a folder above may hold other people's clones."""
        saved = {os.path.realpath(folder): commands for folder, commands in self.projects}
        return saved.get(os.path.realpath(project), ProjectCommands())


class _Rule(NamedTuple):
    wanted: str
    kind: type | None
    allows: Callable[[Any], bool] = lambda _: True
    convert: Callable[[Any], object] = lambda value: value


def _whole_number(lowest: int, highest: int) -> _Rule:
    return _Rule(
        f"a whole number from {lowest} to {highest}", int, lambda n: lowest <= n <= highest
    )


def _is_argument(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _is_filled(text: str) -> bool:
    return _is_argument(text) and bool(text.strip())


_RULES = {
    "path": _Rule("a folder's path, in quotes", str, _is_filled, os.path.expanduser),
    "tree_width": _whole_number(NARROWEST_PERCENT, WIDEST_PERCENT),
    "show_hidden": _Rule("true or false", bool),
    "icons": _Rule("true or false", bool),
    "changes": _Rule("true or false", bool),
    "hub": _Rule("true or false", bool),
    "depth": _Rule("a whole number (0 for no limit)", int, lambda n: n >= 0, lambda n: n or None),
    "command": _Rule("a command, in quotes", str, _is_filled),
    "args": _Rule("a list of strings", list, lambda items: all(map(_is_argument, items)), tuple),
    "checks": _Rule(WANTED_CHECKS, list, are_checks, tuple),
    "scrollback": _whole_number(0, 1_000_000),
    "hooks": _Rule(
        'true, false or "auto"',
        None,
        lambda value: isinstance(value, bool) or value == "auto",
        lambda value: None if value == "auto" else value,
    ),
}


def load_settings() -> Settings:
    """Read the settings file. Without one, every setting has its default."""
    path = settings_path()
    try:
        return _settings_from(read_table(path))
    except ValueError as error:
        raise broken(path, error) from None


def parse_setting(name: str, text: str) -> object:
    """Check a flag's value by the file's rules. The ValueError reads "must be ..., not ..."."""
    rule = _RULES[name]
    if rule.kind is int and text.strip().removeprefix("-").isdecimal():
        return _check(rule, int(text))
    return _check(rule, text)


def _settings_from(table: dict[str, Any]) -> Settings:
    values: dict[str, Any] = {"guard": _guard_from(table.pop("guard", {}))}
    values["projects"] = _projects_from(table.pop("projects", {}))
    if "keys" in table:
        values["keymap"] = _keymap_from(table.pop("keys"))
    for spelling, value in table.items():
        name = spelling.replace("-", "_")
        if name not in _RULES:
            raise unknown("setting", spelling, [*_RULES, "guard", "keys", "projects", "version"])
        if name in values:
            raise ValueError(f"{name} is set twice")
        try:
            values[name] = _check(_RULES[name], value)
        except ValueError as error:
            raise ValueError(f"{spelling} {error}") from None
    return Settings(**values)


def _check(rule: _Rule, value: object) -> object:
    is_right_kind = rule.kind in (None, type(value))  # To isinstance, true is an int.
    if not is_right_kind or not rule.allows(value):
        raise ValueError(f"must be {rule.wanted}, not {show(value)}")
    return rule.convert(value)


def _guard_from(table: Any) -> Guard:
    for spelling in table if isinstance(table, dict) else ():
        if spelling.replace("-", "_") in _RULES:
            raise ValueError(f"guard.{spelling} is a setting; move it above [guard]")
    check_guard_table(table, ("mode", "protected"))
    return Guard(mode_from(table), patterns_from(table))


def _projects_from(table: object) -> tuple[tuple[str, ProjectCommands], ...]:
    if not isinstance(table, dict) or not all(isinstance(each, dict) for each in table.values()):
        raise ValueError('projects must hold tables, each written [projects."/its/folder"]')
    for folder, commands in table.items():
        if not _is_argument(folder) or not os.path.isabs(os.path.expanduser(folder)):
            raise ValueError(f"the project {show(folder)} must start with / or ~")
        for name, value in commands.items():
            if name not in ProjectCommands._fields:
                raise unknown(f"setting of {folder}", name, list(ProjectCommands._fields))
            if not _is_argument(value) or not value.strip():
                raise ValueError(f"{name} of {folder} must be a command, not {show(value)}")
    return tuple((os.path.expanduser(key), ProjectCommands(**each)) for key, each in table.items())


def _keymap_from(table: object) -> Keymap:
    if not isinstance(table, dict):
        raise ValueError(f"keys must be a table, written [keys], not {show(table)}")
    actions = [action.name for action in ACTIONS]
    chosen: dict[str, tuple[str, ...]] = {}
    for spelling, value in table.items():
        name = spelling.replace("-", "_")
        is_setting = name in _RULES and (name not in actions or isinstance(value, int))
        if is_setting:
            raise ValueError(f"keys.{spelling} is a setting; move it above [keys]")
        if name not in actions:
            raise unknown("action in [keys]", spelling, actions)
        if name in chosen:
            raise ValueError(f"keys.{name} is set twice")
        chosen[name] = _keys_from(spelling, value)
    try:
        return Keymap(chosen)
    except ValueError as error:
        raise ValueError(f"in [keys], {error}") from None


def _keys_from(action: str, value: object) -> tuple[str, ...]:
    spellings: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(spelling, str) for spelling in spellings):
        raise ValueError(f"keys.{action} must be a key or a list of keys, not {show(value)}")
    try:
        return tuple(dict.fromkeys(map(normalise_key, spellings)))
    except ValueError as error:
        raise ValueError(f"keys.{action}: {error}") from None
