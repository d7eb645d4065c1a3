"""Ignore files applied without git, and the search for a file that holds git up."""

from __future__ import annotations

import codecs
import os
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from cltree.core.globs import Glob
from cltree.core.rule_files import (
    ATTRIBUTES_FILE,
    IGNORE_FILE,
    LARGEST,
    RuleFileError,
    SlowPatternError,
    has_rules,
)

Ask = Callable[..., bytes]
"""``run_git`` for the folder in question."""

_OUTSIDE_THE_TREE = {
    IGNORE_FILE: ("info/exclude", "core.excludesFile", "ignore"),
    ATTRIBUTES_FILE: ("info/attributes", "core.attributesFile", "attributes"),
}
_MOST_TRIES = 10**7


class Rules(NamedTuple):
    path: str
    base: str
    """The folder that the patterns start from, with its final slash."""
    globs: list[Glob]
    """The last line first."""


def read_rules(path: str, base: str) -> list[Rules]:
    """One item, or none if there is no such file."""
    with suppress(OSError):
        if has_rules(path):
            with open(path, "rb") as file:
                text = file.read(LARGEST).removeprefix(codecs.BOM_UTF8).decode("latin-1")
            lines = dict.fromkeys(reversed(text.replace("\r\n", "\n").split("\n")))
            globs = [Glob(line) for line in lines if line and line[0] != "#"]
            return [Rules(path, os.path.join(base, ""), globs)]
    return []


def ignored_among(rules: list[Rules], folder: str, entries: Mapping[str, bool]) -> set[str]:
    """Which of a folder's names, each with whether it is a folder, the strongest rule ignores."""
    names = {_bytewise(name): name for name in entries} if rules else {}
    ignored = set()
    for each in rules:
        above = _steps(each.base, folder)
        for glob in each.globs:
            for match in glob.matching_entries(above, names):
                if not glob.folders_only or entries[names[match]]:
                    name = names.pop(match)
                    if not glob.is_exception:
                        ignored.add(name)
    return ignored


def entries_of(folder: str) -> dict[str, bool]:
    """The names that git sees in a folder, each with whether it is a folder."""
    try:
        with os.scandir(folder) as found:
            return {
                entry.name: entry.is_dir(follow_symlinks=False)
                for entry in found
                if entry.name != ".git"
                and (entry.is_symlink() or entry.is_file() or entry.is_dir())
            }
    except OSError:
        return {}


def outer_files(
    folder: str, kind: str, ask: Ask, known: tuple[str, str] | None = None
) -> Iterator[tuple[str, str]]:
    """The files of one kind that apply from above a folder, strongest first, with their bases.

    ``known`` is the folder's prefix and git's common folder, if the caller has them.
    """

    def line(*command: str) -> str:
        return os.fsdecode(ask(*command)).removesuffix("\n")

    prefix, common = known or (
        line("rev-parse", "--show-prefix"),
        line("rev-parse", "--git-common-dir"),
    )
    common = os.path.join(folder, common)
    for _ in range(prefix.count("/")):
        folder = os.path.dirname(folder)
        yield os.path.join(folder, kind), folder
    private, setting, usual = _OUTSIDE_THE_TREE[kind]
    yield os.path.join(common, private), folder
    chosen = line("config", "--path", "--default=", setting) or user_git_file(usual)
    yield os.path.join(folder, chosen), folder


def user_git_file(name: str) -> str:
    configs = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return os.path.join(configs, "git", name)


def find_obstacle(root: str, kinds: Collection[str], ask: Ask, go_on: Callable[[], bool]) -> None:
    """Look where git looks, and raise RuleFileError at a file that it cannot get past."""
    root = os.path.realpath(root)
    if ATTRIBUTES_FILE in kinds:
        for path, _ in outer_files(root, ATTRIBUTES_FILE, ask):
            has_rules(path)

    def read(path: str, base: str) -> list[Rules]:
        try:
            return read_rules(path, base)
        except RuleFileError:
            if IGNORE_FILE in kinds:
                raise
            return []

    outer = [each for place in outer_files(root, IGNORE_FILE, ask) for each in read(*place)]
    waiting = deque([(root, outer)])
    while waiting and go_on():
        folder, rules = waiting.popleft()
        entries = entries_of(folder)
        if ATTRIBUTES_FILE in kinds:
            has_rules(os.path.join(folder, ATTRIBUTES_FILE))
        rules = read(os.path.join(folder, IGNORE_FILE), folder) + rules
        if IGNORE_FILE in kinds:
            _refuse_slow_patterns(rules, folder, entries)
        inner = {name: True for name, is_folder in entries.items() if is_folder}
        for name in inner.keys() - ignored_among(rules, folder, inner):
            if not os.path.lexists(os.path.join(folder, name, ".git")):
                waiting.append((os.path.join(folder, name), rules))


def _refuse_slow_patterns(rules: list[Rules], folder: str, names: Collection[str]) -> None:
    for each in rules:
        above = _steps(each.base, folder)
        for glob in each.globs:
            if glob.may_backtrack and any(
                glob.tries([*above, _bytewise(name)]) > _MOST_TRIES for name in names
            ):
                raise SlowPatternError(each.path, "has a pattern with too many * for git to match")


def _steps(base: str, folder: str) -> list[str]:
    return _bytewise(os.path.join(folder, "")[len(base) :]).split("/")[:-1]


def _bytewise(name: str) -> str:
    """To git a character is a byte, so that ``?`` does not match ``é``."""
    return name if name.isascii() else os.fsencode(name).decode("latin-1")
