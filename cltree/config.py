"""The user's settings file. A new setting is a field of `Settings` and a row of `_RULES`."""

from __future__ import annotations

import codecs
import os
import stat
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from cltree.errors import CltreeError
from cltree.files import printable
from cltree.keymap import ACTIONS, Keymap, normalise_key

FORMAT_VERSION = 1
NARROWEST_PERCENT, WIDEST_PERCENT = 10, 50
SIZE_LIMIT_BYTES = 1_000_000


class Settings(NamedTuple):
    path: str = "."
    tree_width: int = 30
    show_hidden: bool = False
    depth: int | None = None
    command: str | None = None
    args: tuple[str, ...] = ()
    scrollback: int = 10_000
    icons: bool = True
    keymap: Keymap = Keymap()


class _Rule(NamedTuple):
    wanted: str
    kind: type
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
    "depth": _Rule("a whole number (0 for no limit)", int, lambda n: n >= 0, lambda n: n or None),
    "command": _Rule("a command, in quotes", str, _is_filled),
    "args": _Rule("a list of strings", list, lambda items: all(map(_is_argument, items)), tuple),
    "scrollback": _whole_number(0, 1_000_000),
}


def settings_path() -> str:
    base = os.environ.get("XDG_CONFIG_HOME", "")
    if not os.path.isabs(base):  # The XDG specification says to ignore a relative one.
        base = os.path.expanduser("~/.config")
    return os.path.join(base, "cltree", "config.toml")


def load_settings() -> Settings:
    """Read the settings file. Without one, every setting has its default."""
    path = settings_path()
    try:
        return _settings_from(_parse(_decode(_read(path))))
    except (FileNotFoundError, NotADirectoryError):
        if not os.path.islink(path):
            return Settings()
        cause = "is a link to a file that does not exist"
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
    except ValueError as error:
        cause = str(error)
    raise CltreeError(printable(f"{path}: {cause}"))


def parse_setting(name: str, text: str) -> object:
    """Check a flag's value by the file's rules. The ValueError reads "must be ..., not ..."."""
    rule = _RULES[name]
    if rule.kind is int and text.strip().removeprefix("-").isdecimal():
        return _check(rule, int(text))
    return _check(rule, text)


def _read(path: str) -> bytes:
    status = os.stat(path)
    if stat.S_ISFIFO(status.st_mode):  # Opening one would wait for a writer.
        raise ValueError("is a pipe, not a file")
    with open(path, "rb") as file:
        data = file.read(SIZE_LIMIT_BYTES + 1)
    if len(data) > SIZE_LIMIT_BYTES:
        raise ValueError("is over 1 MB, too large to be a settings file")
    return data


def _decode(data: bytes) -> str:
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8; save the file as UTF-8") from None
    if "\0" in text:
        raise ValueError("holds NUL bytes; save the file as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _parse(text: str) -> dict[str, Any]:
    import tomllib  # Slow to import, and many users have no settings file.

    try:
        # The last newline makes an error on the last line name that line.
        return tomllib.loads(text + "\n")
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"not valid TOML: {error}") from None
    except RecursionError:
        raise ValueError("not valid TOML: nested too deeply") from None


def _settings_from(table: dict[str, Any]) -> Settings:
    _check_version(table.pop("version", FORMAT_VERSION))
    values: dict[str, Any] = {"keymap": _keymap_from(table.pop("keys", {}))}
    for spelling, value in table.items():
        name = spelling.replace("-", "_")
        if name not in _RULES:
            raise _unknown("setting", spelling, [*_RULES, "keys", "version"])
        if name in values:
            raise ValueError(f"{name} is set twice")
        try:
            values[name] = _check(_RULES[name], value)
        except ValueError as error:
            raise ValueError(f"{spelling} {error}") from None
    return Settings(**values)


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"version must be {FORMAT_VERSION}, not {_show(version)}")
    if version > FORMAT_VERSION:
        raise ValueError(f"version {version} needs a newer cltree; this one reads {FORMAT_VERSION}")


def _check(rule: _Rule, value: object) -> object:
    if type(value) is not rule.kind or not rule.allows(value):  # To isinstance, true is an int.
        raise ValueError(f"must be {rule.wanted}, not {_show(value)}")
    return rule.convert(value)


def _keymap_from(table: object) -> Keymap:
    if not isinstance(table, dict):
        raise ValueError(f"keys must be a table, written [keys], not {_show(table)}")
    actions = [action.name for action in ACTIONS]
    chosen: dict[str, tuple[str, ...]] = {}
    for spelling, value in table.items():
        name = spelling.replace("-", "_")
        is_setting = name in _RULES and (name not in actions or isinstance(value, int))
        if is_setting:
            raise ValueError(f"keys.{spelling} is a setting; move it above [keys]")
        if name not in actions:
            raise _unknown("action in [keys]", spelling, actions)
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
        raise ValueError(f"keys.{action} must be a key or a list of keys, not {_show(value)}")
    try:
        return tuple(dict.fromkeys(map(normalise_key, spellings)))
    except ValueError as error:
        raise ValueError(f"keys.{action}: {error}") from None


def _unknown(what: str, spelling: str, known: Iterable[str]) -> ValueError:
    from difflib import get_close_matches

    close = get_close_matches(spelling.lower(), list(known), n=1)
    hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
    return ValueError(f"unknown {what}: {_show(spelling)}; {hint}")


def _show(value: object) -> str:
    """Spell a value briefly, much as TOML does."""
    if isinstance(value, bool):
        return str(value).lower()
    text = printable(f'"{value}"' if isinstance(value, str) else str(value))
    return text if len(text) <= 60 else text[:59] + "…"
