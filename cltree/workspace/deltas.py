"""How files differ from a commit, with their added and removed lines."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from contextlib import suppress

from cltree.core.diff import differences, is_binary
from cltree.core.git import attempt_git, run_git, split_paths
from cltree.workspace.committed import LARGEST
from cltree.workspace.tree.model import Delta

_KINDS = {"A": "created", "D": "deleted", "R": "renamed"}
_SUBMODULE = 0o160000
_LARGEST_GUESSED, _GUESS_SECONDS, _GUESS_STEPS = 300_000, 1, 50_000
_LITERAL = {"GIT_LITERAL_PATHSPECS": "1"}


def compare(root: str, commit: str, paths: Sequence[str] = ()) -> dict[str, Delta]:
    """The tracked files, or those named, as git counts them."""
    options = "-z", "--raw", "--numstat", "-M", "--relative"
    output = run_git(
        root, "diff", *options, commit, "--", *paths, environment=_LITERAL, timeout=300
    )
    fields, found = iter(split_paths(output)), {}
    for field in fields:
        if field.startswith(":"):
            old_mode, new_mode, _, _, status = field[1:].split()
            old_path = next(fields) if status[0] == "R" else ""
            delta = Delta(_KINDS.get(status[0], "modified"), 0, 0, old_path, int(old_mode, 8))
            if (path := next(fields)) and _SUBMODULE not in (delta.old_mode, int(new_mode, 8)):
                found[path] = delta
            continue
        *counts, path = field.split("\t", 2)
        added, removed = (int(count) if count.isdigit() else 0 for count in counts)
        if (path := path or (next(fields), next(fields))[1]) in found:
            found[path] = found[path]._replace(added=added, removed=removed)
    return found


def head_or_nothing(root: str) -> str:
    """Before the first commit, the empty tree."""
    head = attempt_git(root, "rev-parse", "-q", "--verify", "HEAD").stdout
    return (head or run_git(root, "hash-object", "-t", "tree", "--stdin")).decode().strip()


def untracked(path: str) -> Delta:
    data = _read(path, LARGEST) or b""
    return Delta("created", 0 if is_binary(data) else len(data.splitlines()))


def guess(root: str, paths: Sequence[str]) -> dict[str, Delta | None]:
    """Against HEAD, in the few milliseconds in which git could not even read a large index.

    It knows no filter and no rename. A file that it cannot judge is left out.
    """
    paths = [path for path in paths if "\n" not in path]
    asked = b"".join(os.fsencode(f"HEAD:./{path}\n") for path in paths)
    output = run_git(root, "cat-file", "--batch", stdin=asked, timeout=_GUESS_SECONDS)
    found, at = dict[str, Delta | None](), 0
    for path in paths:
        size, at = output[at : (end := output.index(b"\n", at))].split()[-1], end + 1
        old = output[at : at + int(size)] if size.isdigit() else None
        at += 0 if old is None else len(old) + 1
        new = _read(whole := os.path.join(root, path), _LARGEST_GUESSED)
        if new is None and os.path.lexists(whole):
            continue
        if old == new:
            found[path] = None
        elif not any(
            is_binary(e) or e.startswith(b"version https:") for e in (old or b"", new or b"")
        ):
            changes = differences(
                (old or b"").splitlines(), (new or b"").splitlines(), _GUESS_STEPS
            )
            kind = "created" if old is None else "deleted" if new is None else "modified"
            added, removed = (sum(len(each[side]) for each in changes) for side in (1, 0))
            if changes or kind != "modified":
                found[path] = Delta(kind, added, removed)
    return found


def _read(path: str, largest: int) -> bytes | None:
    with suppress(OSError):
        if stat.S_ISREG((status := os.lstat(path)).st_mode) and status.st_size <= largest:
            with open(path, "rb") as file:
                return file.read()
    return None
