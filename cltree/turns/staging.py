"""What a step put into git's index, so that a restore can take that out again."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError
from cltree.core.git import attempt_git, run_git, split_paths
from cltree.workspace.checkout import Checkout
from cltree.workspace.worktrees import worktrees_around

COMMANDS = frozenset(
    {"add", "stage", "mv", "rm", "apply", "checkout", "restore", "reset", "stash", "update-index"}
)
MOST_STAGED = 20_000
Entries = dict[str, Sequence[str]]
"""For each path, two index entries as "mode blob": an earlier one and a later one."""


def staged(root: str) -> Entries:
    """HEAD's entry and the index's, where they differ. It looks at no working file."""
    options = "diff-index", "--cached", "-z", "--no-renames", "--relative", "--diff-filter=u"
    try:
        done = attempt_git(root, *options, "HEAD", "--")
        if done.returncode:  # There is no commit yet, or no repository.
            nothing = run_git(root, "hash-object", "-t", "tree", "--stdin").decode().strip()
            done = attempt_git(root, *options, nothing, "--")
    except CltreeError:
        return {}
    fields, found = split_paths(done.stdout)[: 2 * MOST_STAGED], {}
    for line, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, _ = line[1:].split()
        found[path] = f"{old_mode} {old}", f"{new_mode} {new}"
    return dict(found)


def staged_now(checkout: Checkout) -> Entries:
    """Every command asks, so git is asked only once its index or HEAD has changed."""
    if not (stamp := index_stamp(checkout.root)):
        return {}
    cache = Path(checkout.state_folder, "staged.json")
    with suppress(OSError, ValueError):
        match json.loads(cache.read_bytes()):
            case {"version": 1, "stamp": known, "entries": dict(entries)} if known == stamp:
                return entries
    entries = staged(checkout.root)
    with suppress(CltreeError):
        content = {"version": 1, "stamp": stamp, "entries": entries}
        write_atomically(cache, json.dumps(content).encode())
    return entries


def index_stamp(root: str) -> list[int]:
    """Empty outside a repository."""
    stamp: list[int] = []
    for worktree in worktrees_around(root)[:1]:
        for name in ("HEAD", "index", "logs/HEAD"):
            with suppress(OSError):
                status = os.stat(os.path.join(worktree.git_folder, name))
                stamp += status.st_ino, status.st_size, status.st_mtime_ns
    return stamp


def newly_staged(before: Mapping[str, Sequence[str]], after: Entries) -> Entries:
    return {
        path: (before[path][1] if path in before else committed, entry)
        for path, (committed, entry) in after.items()
        if path not in before or before[path][1] != entry
    }


def to_unstage(root: str, steps: Iterable[Entries], *, is_redo: bool) -> Entries:
    """The index's entry and the wanted one. What was committed or staged anew since then stays."""
    net: Entries = {}
    for entries in steps:
        net |= {path: (net.get(path, pair)[0], pair[1]) for path, pair in entries.items()}
    now = staged(root) if net else {}
    return {
        path: (left, wanted)
        for path, (wanted, left) in net.items()
        if left != wanted and (now[path][1] == left if path in now else is_redo)
    }


def set_entries(root: str, entries: Mapping[str, Sequence[str]]) -> None:
    prefix = run_git(root, "rev-parse", "--show-prefix").removesuffix(b"\n")
    rows = (
        b"%s\t%s%s\0" % (new.encode(), prefix, os.fsencode(p)) for p, (_, new) in entries.items()
    )
    run_git(root, "update-index", "-z", "--index-info", stdin=b"".join(rows))
