"""Asking one repository how it stands. All of this may be slow, so a thread does it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from cltree.core.git import run_git, split_paths
from cltree.core.ignore_rules import outer_files, user_git_file
from cltree.core.rule_files import IGNORE_FILE
from cltree.workspace.placeholders import is_placeholder_at
from cltree.workspace.tree.ignores import is_inner_worktree, tracked_though_ignored
from cltree.workspace.tree.model import Status

_STATUS_SECONDS = 300
_MOST_LOOKED_AT = 200

Signature = dict[str, tuple[int, int, int] | None]


class RepositoryStatus(NamedTuple):
    prefix: str
    branch: str
    statuses: dict[str, Status]
    """A path that ends in ``/``, or is empty, is a folder with nothing tracked in it."""
    spared: set[str]
    """What is tracked though it is ignored."""
    state: Signature
    """The files that a commit, a checkout or an add changes, as they were before git was asked."""
    rules: Signature
    """The same for ignore files that lie outside the tree."""
    git_folders: tuple[str, str]


def sign(paths: Iterable[str]) -> Signature:
    signature: Signature = {}
    for path in paths:
        try:
            status = os.stat(path)
            signature[path] = status.st_ctime_ns, status.st_size, status.st_ino
        except OSError:
            signature[path] = None
    return signature


def is_current(signature: Signature) -> bool:
    return sign(signature) == signature


def examine(where: str, before: RepositoryStatus | None) -> RepositoryStatus:
    if before and is_current(before.state) and is_current(before.rules):
        return before._replace(statuses=dict(_statuses(where, before.prefix)))
    prefix = before.prefix if before else _ask(where, "rev-parse", "--show-prefix")
    own, common = (
        before.git_folders
        if before
        else (
            os.path.join(where, _ask(where, "rev-parse", option))
            for option in ("--git-dir", "--git-common-dir")
        )
    )
    state = sign(f"{own}/{name}" for name in ("HEAD", "index", "reftable/tables.list"))
    reference = _ask(where, "symbolic-ref", "-q", "HEAD")
    shared = reference or "packed-refs", "packed-refs", "reftable/tables.list"
    state |= sign(f"{common}/{name}" for name in shared)
    state |= sign([f"{common}/config", f"{own}/config.worktree", *_user_configs()])
    ask = partial(run_git, where)
    outer = outer_files(os.path.normpath(where), IGNORE_FILE, ask, (prefix, common))
    rules = sign(path for path, _ in outer)
    branch = reference.removeprefix("refs/heads/") or _ask(where, "rev-parse", "--short", "HEAD")
    statuses = dict(_statuses(where, prefix))
    spared = tracked_though_ignored(where)
    return RepositoryStatus(prefix, branch, statuses, spared, state, rules, (own, common))


def checked_by_git(where: str, paths: Iterable[str]) -> set[str]:
    """Those of the paths that git has not been told to assume unchanged."""
    output = run_git(where, "ls-files", "-zv", "--", *(f":(literal){path}" for path in paths))
    return {record[2:] for record in split_paths(output) if record[0] == "H"}


def _ask(where: str, *command: str) -> str:
    return os.fsdecode(run_git(where, *command, accept=(0, 1))).removesuffix("\n")


def _user_configs() -> list[str]:
    named = os.environ.get("GIT_CONFIG_GLOBAL")
    return [named] if named else [os.path.expanduser("~/.gitconfig"), user_git_file("config")]


def _statuses(where: str, prefix: str) -> Iterator[tuple[str, Status]]:
    # A submodule is asked on its own, and an untracked folder is one line however large it is.
    options = "--porcelain", "-z", "--untracked-files=normal"
    records = iter(
        split_paths(run_git(where, "status", *options, "--", ".", timeout=_STATUS_SECONDS))
    )
    for record in records:
        code, path = record[:2], record[3:]
        if "R" in code or "C" in code:
            next(records)  # Where it came from.
        if code != "??" or _is_content(where, path[len(prefix) :]):
            yield path[len(prefix) :], _meaning(code)


def _is_content(where: str, untracked: str) -> bool:
    """False for a placeholder, another worktree, and a folder that holds only those."""
    pending = [untracked.removesuffix("/")]
    for _ in range(_MOST_LOOKED_AT):
        if not pending:
            return False
        path = pending.pop()
        absolute = os.path.join(where, path)
        if is_placeholder_at(absolute):
            continue
        if untracked[-1:] != "/" or os.path.islink(absolute):
            return True
        if not is_inner_worktree(where, path):
            try:
                with os.scandir(absolute) as entries:
                    pending += (f"{path}/{each.name}" for each in islice(entries, _MOST_LOOKED_AT))
            except OSError:  # It is a file.
                return True
    return True


def _meaning(code: str) -> Status:
    if code == "??":
        return Status.UNTRACKED
    if "U" in code or code in ("AA", "DD"):
        return Status.CONFLICTED
    if "D" in code:
        return Status.DELETED
    if "R" in code:
        return Status.RENAMED
    return Status.ADDED if "A" in code or "C" in code else Status.MODIFIED
