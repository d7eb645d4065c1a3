"""What a command may write, told before it runs."""

from __future__ import annotations

import os
from collections.abc import Iterator

from cltree.claude.shell import dev_tools
from cltree.claude.shell.budget import Budget, Unknowable
from cltree.claude.shell.file_programs import FILE_PROGRAMS
from cltree.claude.shell.git_commands import git
from cltree.claude.shell.model import Effects
from cltree.claude.shell.script import Command, commands_of
from cltree.claude.shell.timing import timing_of
from cltree.claude.shell.words import UNKNOWN
from cltree.claude.shell.writes import Writes

FAILURES = (Unknowable, RecursionError, OSError, ValueError)
"""The ways in which a command turns out to be past telling."""

_READ_ONLY = """: [ basename bat batcat break cat cksum cmp column comm continue cut date df diff
    dirname du echo egrep exit expand expr false fgrep file fmt fold free getopts grep head hexdump
    hostname id join jq less let ls lsof mapfile md5sum more nl nproc od paste pgrep printenv
    printf ps pwd read readarray readlink realpath return rev rg seq set sha1sum sha256sum shasum
    shift sleep stat strings tac tail test tr true type uname uptime wait wc whereis which whoami
    yes zcat zgrep"""
_REPORTS = [
    *(["cltree", "turns", name] for name in ("list", "show", "diff", "blame")),
    *(["cltree", name] for name in ("read", "--version", "--help")),
    *([pip, name] for pip in ("pip", "pip3") for name in ("list", "show", "freeze")),
    *(["npm", name] for name in ("ls", "list", "view", "outdated")),
]


def effects_of(command: str, cwd: str | os.PathLike[str]) -> Effects:
    budget = Budget()
    try:
        commands = commands_of(command, os.path.abspath(cwd), budget, succeeded=False)
        each = list(writes_of(commands, budget))
    except FAILURES:
        return Effects(may_write_more=True, may_remove=True)
    paths = tuple(dict.fromkeys(path for writes in each for path in writes.paths))
    places = {path: place for place, path in enumerate(paths)}
    return Effects(
        writes=paths,
        timing=tuple(sorted(set(timing_of(each, places)))),
        may_write_more=any(writes.may_write_more for writes in each),
        may_remove=any(writes.may_remove for writes in each),
        is_server=any(
            writes.may_write_more and dev_tools.is_server(writes.command.words) for writes in each
        ),
        git=tuple(dict.fromkeys(name for writes in each for name in writes.git)),
    )


def writes_of(commands: list[Command], budget: Budget) -> Iterator[Writes]:
    new_folders: set[str] = set()
    has_linked = False
    for command in commands:
        writes = Writes(command, budget, new_folders)
        _collect(command, writes)
        # A link or a move that is yet to be made leads a later write somewhere else.
        if has_linked and writes.paths:
            writes.unknown(removes=False)
        has_linked |= command.words[0] in ("ln", "mv") or "mv" in writes.git
        yield writes


def _collect(command: Command, writes: Writes) -> None:
    words = command.words
    name, *rest = words
    if command.opens:
        writes.files([command.opens.path])
    elif _only_reads(words):
        pass
    elif name == "git":
        git(rest, writes)
    elif name in FILE_PROGRAMS:
        FILE_PROGRAMS[name](rest, writes)
        # It could be any option.
        if any(word.lstrip("-").startswith(UNKNOWN) for word in rest):
            writes.unknown(removes=name in ("find", "sed", "tar"))
    elif not dev_tools.run_formatter(words, writes) and not dev_tools.run_package_manager(
        words, writes
    ):
        writes.unknown()


def _only_reads(words: list[str]) -> bool:
    name, *rest = words
    if name in ("source", "."):
        return len(rest) == 1 and rest[0].endswith("bin/activate")
    if name == "rg":
        return not any(word.partition("=")[0] == "--pre" for word in rest)
    return (
        name in _READ_ONLY.split()
        or (rest == ["--version"] and name.isalnum())
        or any(words[: len(report)] == report for report in _REPORTS)
    )
