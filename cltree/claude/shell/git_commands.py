"""What git's commands write in the working tree."""

from __future__ import annotations

import os
import re

from cltree.claude.shell.file_programs import FILE_PROGRAMS
from cltree.claude.shell.options import Arguments
from cltree.claude.shell.words import UNKNOWN
from cltree.claude.shell.writes import Writes

GIT_OPTIONS = "-C -c --git-dir --work-tree"
_REPORTS = """annotate blame cat-file check-attr check-ignore cherry count-objects describe diff
    diff-files diff-index diff-tree for-each-ref grep help log ls-files ls-remote ls-tree
    merge-base name-rev range-diff reflog rev-list rev-parse shortlog show show-ref status version
    whatchanged"""
# These change only the repository's own files, and run no hook that could change others.
_BOOKKEEPING = "add branch fetch remote tag"


def git(words: list[str], writes: Writes) -> None:
    general = Arguments(words, GIT_OPTIONS, in_order=True)
    if not general.operands:
        return
    name, *rest = general.operands
    writes.git += [] if UNKNOWN in name else [name]
    writes.is_optional = name not in ("mv", "rm")
    for folder in general.values("-C"):
        writes.enter(folder)
    if general.has("--git-dir --work-tree"):
        writes.enter(UNKNOWN)
    arguments = Arguments(rest, "-s --source -b -B -m --message -e --exclude --output")
    paths, action = arguments.operands, [*arguments.operands, ""][0]
    if name in _REPORTS.split() or name in _BOOKKEEPING.split():
        writes.files(arguments.values("--output"))
    elif _writes_nothing(name, action, arguments):
        pass
    elif name == "mv":
        writes.command = writes.command._replace(words=["mv"])
        FILE_PROGRAMS["mv"](rest, writes)
    elif name == "rm":
        _pathspecs([] if arguments.has("--cached") else paths, writes)
    elif name == "restore":
        if arguments.has("-W --worktree") or not arguments.has("-S --staged"):
            _pathspecs(paths or [UNKNOWN], writes)
    elif name == "clean":
        _pathspecs(paths or ["."], writes)
    elif name == "checkout" and (named := _checked_out(arguments, writes)):
        _pathspecs(named, writes)
    elif name == "reset" and not arguments.has("--merge --keep"):
        _pathspecs([":/"] if arguments.has("--hard") else [], writes)
    elif name == "stash" and action not in ("drop", "clear"):
        named = arguments.after_dashes or (paths[1:] if action == "push" else [])
        _pathspecs(named or [":/"], writes)
    elif name != "stash":
        writes.unknown()


def _writes_nothing(name: str, action: str, arguments: Arguments) -> bool:
    if name in ("stash", "worktree", "submodule"):
        return action in ("list", "show", "status")
    if name in ("mv", "rm", "clean"):
        return arguments.has("-n --dry-run")
    return name == "config" and not arguments.has("-f --file")


def _checked_out(arguments: Arguments, writes: Writes) -> list[str]:
    if arguments.after_dashes is not None:
        return arguments.after_dashes
    paths = arguments.operands
    if arguments.has("-b -B") or not paths:
        return []
    return paths if os.path.lexists(writes.command.path(paths[0])) else paths[1:]


def _pathspecs(pathspecs: list[str], writes: Writes) -> None:
    for pathspec in pathspecs:
        if pathspec == ":/":
            writes.removed([writes.nearest(".git") or UNKNOWN])
        elif by_ending := re.fullmatch(r"((?:[^:*?\[]*/)?)\*(\.[\w.]+)", pathspec):
            writes.trees([by_ending[1] or "."], [by_ending[2]])
            writes.may_remove = True
        else:
            writes.removed([UNKNOWN if re.search(r"^:|[*?\[]", pathspec) else pathspec])
