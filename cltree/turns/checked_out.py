"""Files that git fills in or takes away with no move of HEAD: in a sparse checkout, and by LFS."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from cltree.core.errors import CltreeError
from cltree.core.git import run_git, split_paths
from cltree.turns.model import ABSENT, CLOCK_TICK_NS, LARGEST_FILE, Change, folders_of
from cltree.workspace.checkout import Checkout
from cltree.workspace.committed import LFS_POINTER
from cltree.workspace.worktrees import worktrees_around

_SPARSE_SETTINGS = ("info/sparse-checkout", "config.worktree")


def checked_out(checkout: Checkout, changes: Sequence[Change], since: int) -> dict[str, bool]:
    """The paths among the changes, with their folders. Each is false if it was then edited."""
    found: dict[str, bool] = {}
    for worktree in worktrees_around(checkout.root)[:1] if changes else ():
        with suppress(CltreeError):
            if any(_is_newer(f"{worktree.git_folder}/{name}", since) for name in _SPARSE_SETTINGS):
                found |= _by_sparse_checkout(checkout.root, changes)
            if os.path.isdir(os.path.join(worktree.common_folder, "lfs")):
                found |= dict.fromkeys(_by_lfs(checkout, changes), True)
    folders = {folder for path in found for folder in folders_of(path)}
    return found | {e.path: True for e in changes if e.path in folders and e.kind != "modified"}


def _is_newer(path: str, since: int) -> bool:
    with suppress(OSError):
        return os.stat(path).st_mtime_ns > since - CLOCK_TICK_NS
    return False


def _by_sparse_checkout(root: str, changes: Collection[Change]) -> dict[str, bool]:
    """Git takes away only files that have no changes."""
    tagged = split_paths(run_git(root, "ls-files", "-z", "-t"))
    skipped, present = ({each[2:] for each in tagged if each[0] == tag} for tag in "SH")
    listing = "diff", "-z", "--name-status", "--no-renames", "--relative", "HEAD", "--"
    fields = split_paths(run_git(root, *listing))
    differing = dict(zip(fields[1::2], fields[::2], strict=True))
    came = present & {each.path for each in changes if each.old == ABSENT}
    went = skipped & {each.path for each in changes if each.new == ABSENT}
    return {path: path not in differing for path in came | went if differing.get(path) != "A"}


def _by_lfs(checkout: Checkout, changes: Collection[Change]) -> Iterator[str]:
    """A pointer has given way to the very content that it names."""
    store = checkout.repository.store
    modified = [each for each in changes if each.old.blob and each.new != ABSENT]
    pointers = [
        (change, data)
        for change, data in zip(modified, store.read([e.old.blob for e in modified]), strict=True)
        if data.startswith(LFS_POINTER)
    ]
    for change, pointer in pointers:
        if change.new.blob:
            digest = hashlib.sha256(next(store.read([change.new.blob]))).hexdigest()
            if f"oid sha256:{digest}\n".encode() in pointer:
                yield change.path
        elif change.new.size > LARGEST_FILE and b"\nsize %d\n" % change.new.size in pointer:
            yield change.path
