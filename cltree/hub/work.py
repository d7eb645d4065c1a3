"""Finds work that was done in the hub and exists nowhere else."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.git import GitError, split_paths
from cltree.hub.clone import Marker
from cltree.hub.commits import ABSENT, SUBMODULE, TreeEntryChange
from cltree.hub.git import Git
from cltree.hub.stored import some_of
from cltree.hub.worktrees import inner_checkouts, linked_worktrees

UNCACHED = ("core.untrackedCache", "false")  # The cache trusts the times of folders.
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class HubHoldsWorkError(CltreeError):
    def __init__(self, work: list[str]) -> None:
        super().__init__(
            f"the hub holds work of its own: {some_of(work)}; "
            "keep commits with cltree hub pull, or discard it all with --force"
        )


class Difference(NamedTuple):
    path: str
    is_untracked: bool
    is_moved_submodule: bool  # At another commit, and otherwise clean.
    has_moved: bool  # A submodule at another commit, clean or not.


def differences(hub: Git, only: Sequence[str] = ()) -> list[Difference]:
    output = hub.run(
        *("status", "--porcelain=v2", "-z", "--no-renames", "-unormal", "--ignore-submodules=none"),
        *("--", *(f":(literal){path}" for path in only)),
        # Saving the index keeps the next pass quick, unless that would drop its cache.
        environment={} if only or UNCACHED in hub.settings else {"GIT_OPTIONAL_LOCKS": "1"},
    )
    found = []
    for entry in split_paths(output):
        if entry[0] in _FIELDS_BEFORE_PATH:
            *fields, path = entry.split(" ", _FIELDS_BEFORE_PATH[entry[0]])
            if not _is_as_committed(hub, path, fields):
                is_moved = fields[1:3] == [".M", "SC.."]
                has_moved = "".join(fields[2:3]).startswith("SC")
                found.append(Difference(path, entry[0] == "?", is_moved, has_moved))
    return found


def since_the_sync(hub: Git, marker: Marker) -> list[Difference]:
    return [
        each
        for each in differences(hub)
        if not each.is_moved_submodule
        or marker.submodules.get(each.path) != submodule_head(hub, each.path)
    ]


def uncommitted(hub: Git, marker: Marker) -> list[str]:
    return [each.path for each in since_the_sync(hub, marker)]


def unsaved_tips(
    source: Git, hub: Git, marker: Marker, refs: list[str], *, everywhere: bool = False
) -> dict[str, str]:
    """Of HEAD and these refs, the commits that neither a sync made nor the user has, by name.

    With `everywhere`, the HEAD of each linked worktree counts too.
    """
    listed = hub.text("for-each-ref", "--format=%(objectname) %(refname:short)", *refs)
    tips = dict(line.split(" ", 1) for line in listed.split("\n") if line)
    if head := hub.commit("HEAD"):
        tips.setdefault(head, "HEAD")
    for worktree in linked_worktrees(hub) if everywhere else ():
        if worktree.head:
            tips.setdefault(worktree.head, f"worktree {worktree.folder.name}")
    shared = set(source.text("for-each-ref", "--format=%(objectname)", *refs).split())
    return {
        commit: name
        for commit, name in tips.items()
        if commit != marker.head
        and commit not in shared
        and hub.text("rev-list", "-1", commit, "--not", marker.head, "--glob=refs/cltree/*")
        and not _is_on_a_ref(source, commit)
    }


def own_work(source: Git, hub: Git, marker: Marker, refs: list[str]) -> list[str]:
    tips = unsaved_tips(source, hub, marker, refs, everywhere=True)
    return named(tips) + uncommitted(hub, marker)


def named(tips: dict[str, str]) -> list[str]:
    return [f"commit {commit[:7]} on {name}" for commit, name in tips.items()]


def in_other_checkouts(hub: Git) -> list[str]:
    """Uncommitted work in the hub's worktrees, wherever they lie, and inner repositories' work."""
    linked = {each.folder for each in linked_worktrees(hub) if each.folder.is_dir()}
    found = []
    for folder in sorted({*linked, *inner_checkouts(hub)}):
        name = folder.relative_to(hub.folder) if folder.is_relative_to(hub.folder) else folder
        if not os.path.lexists(folder / ".git"):  # Bare, or a worktree that has lost its link.
            found.append(f"the repository {name}")
            continue
        other = replace(hub, folder=folder)
        try:
            paths = [each.path for each in differences(other)] + hidden_from_status(other)
            found += [f"{name}/{path}" for path in paths]
            if (folder / ".git").is_dir() and other.run(
                "rev-list", "-1", "--all", "--not", "--remotes"
            ):
                found.append(f"unpushed commits in {name}")
        except GitError:
            found.append(f"{name}, which git cannot read")
    return found


def hidden_from_status(hub: Git) -> list[str]:
    """What only deleting the hub would lose: files that git was told to skip, and submodules'."""
    found = []
    for entry in split_paths(hub.run("ls-files", "-svz")):
        details, _, path = entry.partition("\t")
        if details.startswith(f"H {SUBMODULE}"):
            if not (hub.folder / path / ".git").exists():
                found += files_at(hub, path)
            else:
                inner = replace(hub, folder=hub.folder / path)
                found += [f"{path}/{name}" for name in hidden_from_status(inner)]
                if inner.run("rev-list", "-1", "--all", "--reflog", "--not", "--remotes", "--tags"):
                    found.append(f"unpushed commits in the submodule {path}")
        elif not details.startswith("H") and (hub.folder / path).is_file():
            is_edited = hub.text("hash-object", "--", path) not in details
            found += [path] * is_edited
    return found


def in_the_way(hub: Git, changes: list[TreeEntryChange]) -> list[str]:
    """Ignored files that these changes would overwrite, which git does without a word."""
    leaving = {change.path.casefold() for change in changes if change.old_mode != ABSENT}
    added = (c.path for c in changes if c.old_mode == ABSENT and c.mode != SUBMODULE)
    found = {file for path in added for file in files_at(hub, path)}
    return sorted(path for path in found if path.casefold() not in leaving)


def in_dropped_submodules(hub: Git, changes: list[TreeEntryChange]) -> list[str]:
    """Worktrees and repositories that would be deleted with the submodule around them."""
    dropped = (hub.folder / c.path for c in changes if (c.old_mode, c.mode) == (SUBMODULE, ABSENT))
    return [
        str(inner.relative_to(hub.folder))
        for folder in dropped
        if (folder / ".git").exists()
        for inner in inner_checkouts(replace(hub, folder=folder))
    ]


def files_at(hub: Git, path: str) -> list[str]:
    """The files that writing this one would replace: itself, one above it, or those below."""
    whole = hub.folder
    for name in path.split("/"):
        whole /= name
        if whole.is_symlink() or not whole.is_dir():
            present = [whole] if os.path.lexists(whole) else []
            break
    else:
        present = [inner for inner in whole.rglob("*") if not inner.is_dir()]
    return [str(file.relative_to(hub.folder)) for file in present]


def submodule_head(hub: Git, path: str) -> str:
    return Git(hub.folder / path, hub.journal, is_hub=True).commit("HEAD") or ""


def _is_on_a_ref(source: Git, commit: str) -> bool:
    if not source.commit(commit):
        return False
    return bool(source.run("for-each-ref", "--count=1", "--contains", commit))


def _is_as_committed(hub: Git, path: str, fields: list[str]) -> bool:
    """A file committed with the wrong line ends shows as modified in every fresh checkout."""
    if fields[:3] != ["1", ".M", "N..."] or fields[4] != fields[5] or fields[5] == "120000":
        return False
    return hub.text("hash-object", "--no-filters", "--", path) == fields[7]
