"""Moves the hub's files to another commit, and back if that fails or was killed."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from cltree.core.git import join_paths, split_paths
from cltree.hub.clone import Marker, delete
from cltree.hub.commits import ABSENT, SUBMODULE, TreeEntryChange, changes_between
from cltree.hub.git import Git
from cltree.hub.work import files_at

_MOST_NAMED = 20


def check_out(
    hub: Git, source: Git, branch: str, old: str | None, new: str, changes: list[TreeEntryChange]
) -> None:
    if old != new:
        trees = ("-m", old, new) if old else ("--reset", new)
        objects = source.folder / source.text("rev-parse", "--git-path", "objects")
        # Git LFS looks beside these for a file that has not been pushed.
        has_lfs = (objects.parent / "lfs").is_dir() and os.pathsep not in str(objects)
        lent = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(objects)} if has_lfs else {}
        if _are_plain(hub, changes):  # This takes a third of the time of a walk of both trees.
            paths = (f":(literal){change.path}" for change in changes)
            hub.run("restore", "-SW", f"--source={new}", "--", *paths, environment=lent)
        else:
            parallel = hub.having([("checkout.workers", "0")])
            parallel.run("read-tree", "-u", *trees, environment=lent)
    hub.run("update-ref", "-m", "cltree hub sync", f"refs/heads/{branch}", new)
    hub.run("symbolic-ref", "HEAD", f"refs/heads/{branch}")


def are_few(changes: list[TreeEntryChange]) -> bool:
    """Whether naming each is quick, and none changes git's rules for the other files."""
    has_rules = any(os.path.basename(change.path).startswith(".git") for change in changes)
    return len(changes) <= _MOST_NAMED and not has_rules


def _are_plain(hub: Git, changes: list[TreeEntryChange]) -> bool:
    """A few edits of files that are as committed. Unlike read-tree, restore would not check."""
    is_edit = (c.mode[:3] == c.old_mode[:3] == "100" and _is_file(hub, c.path) for c in changes)
    if not changes or not are_few(changes) or not all(is_edit):
        return False
    present = hub.text("hash-object", "--", *(change.path for change in changes), accept=(0, 128))
    return present.split() == [change.old_id for change in changes]


def discard_work(hub: Git, head: str) -> None:
    hub.run("reset", "-q", "--hard", head, "--")
    hub.run("clean", "-ffdq")
    for unfinished in ("rebase-merge", "rebase-apply", "sequencer"):
        delete(hub.folder / ".git" / unfinished)
    if (hub.folder / ".gitmodules").exists():
        cleaning = "git reset -q --hard && git clean -ffdq"
        hub.run("submodule", "foreach", "-q", "--recursive", cleaning, accept=range(256))


def move_back(hub: Git, marker: Marker) -> None:
    """Undo an unfinished move. Only its files are touched, and one that was edited since stays."""
    old, new = marker.moving
    if hub.commit("HEAD") in (old, new):  # Otherwise someone has committed since: that is work.
        put_back(hub, changes_between(hub, old, new), partial(is_half_written, hub))
        hub.run("update-ref", "HEAD", old)
    marker.moving = []
    marker.save(hub.folder)


def put_back(
    hub: Git, changes: list[TreeEntryChange], is_torn: Callable[[TreeEntryChange], bool]
) -> None:
    """Give the index the old side, and likewise each file that is missing, new or torn."""
    inverse = [TreeEntryChange("", c.path, c.mode, c.id, c.old_mode, c.old_id) for c in changes]
    not_new, not_old = _stage(hub, changes), _stage(hub, inverse)
    for change in changes:
        if change.path not in not_old or not _is_file(hub, change.path):
            continue
        if change.path not in not_new or is_torn(change):
            (hub.folder / change.path).unlink()
            with suppress(OSError):  # It stops at the first folder that is not empty.
                os.removedirs((hub.folder / change.path).parent)
    lost = [change for change in inverse if change.path in not_old and change.mode != ABSENT]
    wanted = [change.path for change in lost if not files_at(hub, change.path)]
    hub.run("checkout-index", "-fu", "-z", "--stdin", stdin=join_paths(wanted))


def _stage(hub: Git, changes: list[TreeEntryChange]) -> set[str]:
    """Put the changes in the index, and return those of their paths that differ on disk."""
    ordered = sorted(changes, key=lambda change: change.mode != ABSENT)
    entries = join_paths(f"{change.mode} {change.id}\t{change.path}" for change in ordered)
    hub.run("update-index", "-z", "--index-info", stdin=entries)
    hub.run("update-index", "-q", "--refresh", accept=(0, 1))
    differing = set(split_paths(hub.run("diff-files", "-z", "--name-only")))
    return {
        change.path
        for change in changes
        if change.mode == ABSENT or (change.path in differing and change.mode != SUBMODULE)
    }


def is_half_written(hub: Git, change: TreeEntryChange) -> bool:
    if (hub.folder / change.path).is_symlink():
        return False
    written = (hub.folder / change.path).read_bytes()
    return not written or any(
        hub.run("cat-file", "--filters", f"--path={change.path}", blob).startswith(written)
        for mode, blob in ((change.mode, change.id), (change.old_mode, change.old_id))
        if mode not in (ABSENT, SUBMODULE)
    )


def _is_file(hub: Git, path: str) -> bool:
    whole = hub.folder / path
    if os.path.realpath(whole.parent) != str(whole.parent):  # Behind a link, it is not the hub's.
        return False
    return whole.is_symlink() or whole.is_file()
