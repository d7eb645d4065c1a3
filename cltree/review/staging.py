"""Staging by hunk. Git applies the user's own filters, and what they had staged stays."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from cltree.core.diff import FileDiff, differences, map_line
from cltree.core.errors import CltreeError
from cltree.core.git import join_paths, run_git, split_paths
from cltree.core.secrets import looks_secret
from cltree.review.baselines import Baseline
from cltree.review.bases import Base
from cltree.review.contents import Contents, git_mode, is_same
from cltree.review.edits import applied, present_in, reverted, touches
from cltree.review.files import Sides
from cltree.review.index import Index
from cltree.review.pending import open_pending
from cltree.review.summaries import renames
from cltree.review.verdicts import Choice, Undo, require_unchanged
from cltree.turns.model import ABSENT, Version, folders_of
from cltree.turns.restore.merge import ConflictError, take_back
from cltree.turns.staging import staged
from cltree.workspace.checkout import Checkout
from cltree.workspace.committed import as_git_compares, committed_content


def staged_hunks(base: Base, sides: Sides, entries: Mapping[str, Sequence[str]]) -> list[bool]:
    """It runs no filter of the repository's, as looking never does."""
    if not (entry := entries.get(sides.path)):
        return [False] * len(sides.hunks)
    root, blob = base.checkout.root, entry[1].split()[1]
    if blob == sides.new.blob or not (blob.strip("0") and sides.diff and sides.diff.differences):
        return [blob.strip("0") == sides.new.blob.strip("0")] * len(sides.hunks)
    data = as_git_compares(
        base.checkout.path, sides.path, run_git(root, "cat-file", "blob", blob), sides.data[1]
    )
    return hunks_in(sides, data)


def committed_hunks(base: Base, sides: Sides) -> list[bool]:
    with suppress(CltreeError):
        data = committed_content(base.checkout.path, sides.path)
        if data is not None and sides.new.blob:
            return hunks_in(
                sides, as_git_compares(base.checkout.path, sides.path, data, sides.data[1])
            )
        return [data is None and not sides.new.blob] * len(sides.hunks)
    return [False] * len(sides.hunks)


def hunks_in(sides: Sides, data: bytes) -> list[bool]:
    present = set(present_in(sides.diff, data)) if sides.diff else set()
    return [
        present.issuperset(hunk.differences) if hunk else data == sides.data[1]
        for hunk in sides.hunks
    ]


def stage(base: Base, choices: Sequence[Choice], *, is_staged: bool = True) -> Undo:
    checkout, contents = base.checkout, base.contents
    paths = [path for each in choices for path in (each.sides.old_path, each.sides.path)]
    if refused := _outside_git(checkout.root, paths):
        raise CltreeError(
            f"cannot stage {min(refused)}: git ignores it, or it is in another repository"
        )
    index, versions = Index(checkout, contents, paths), dict[str, Version | None]()
    for choice in choices:
        sides = choice.sides
        require_unchanged(contents, sides)
        if not is_staged:
            versions |= _unstaged(base, index, choice)
        elif choice.is_whole and not (sides.diff and sides.old.blob and sides.new.blob):
            is_current = is_same(sides.new, sides.on_disk) or sides.new.why_unsaved
            versions |= {sides.old_path: ABSENT, sides.path: None if is_current else sides.new}
        else:
            held = index.version(sides.path, sides.data[1])
            held = index.version(sides.old_path, sides.data[1]) if held == ABSENT else held
            part = applied(sides.diff, choice.differences) if sides.diff else b""
            wanted = contents.add(part, sides.new if choice.is_whole else sides.old)
            old = contents.add(sides.data[0], sides.old)
            versions |= {sides.old_path: ABSENT, sides.path: _merged(contents, old, wanted, held)}
    return index.put(versions)


def accepted_files(checkout: Checkout, contents: Contents) -> dict[str, Baseline]:
    """Those that git can take. Secrets and the user's untracked files go in only if staged."""
    with open_pending(checkout, contents) as pending:
        files = {p: e for p, e in pending.files.items() if not is_same(e.original, e.version)}
        for path, entry in files.items():
            version = pending.as_accepted(entry)
            latest = contents.carried(entry.version, version, entry.latest)
            files[path] = entry._replace(version=version, latest=latest)
    outside = _outside_git(checkout.root, list(files))
    listing = checkout.root, "ls-files", "-z"
    untracked = set(split_paths(run_git(*listing, "--others", "--exclude-standard")))
    unstaged = untracked.union(split_paths(run_git(*listing, "--modified")))
    outside |= {path for path in files.keys() & untracked if files[path].original != ABSENT}
    files = {path: each for path, each in files.items() if each.is_pending or path in unstaged}
    return {
        path: each for path, each in files.items() if path not in outside and not looks_secret(path)
    }


def staged_unjudged(checkout: Checkout, contents: Contents) -> list[str]:
    """The files that have a pending hunk in the index, as after Claude's own `git add`."""
    entries = staged(checkout.root)
    with open_pending(checkout, contents) as pending:
        files = {p: e for p, e in pending.files.items() if e.is_pending and p in entries}
    index = Index(checkout, contents, list(files))

    def is_held(entry: Baseline) -> bool:
        if entries[entry.path][1].split()[1] == entry.latest.blob or entry.latest.why_unsaved:
            return True
        held = index.version(entry.path, contents.of(entry.latest))
        return not is_same(_with_staged(contents, entry, held), entry.version)

    return [path for path, entry in files.items() if is_held(entry)]


def _leave_out_edits_before_renames(checkout: Checkout, contents: Contents) -> None:
    """The user's unstaged edits under a file's old name stay theirs under the new one."""
    with open_pending(checkout, contents) as pending:
        files = pending.files
        for path, old_path in renames(contents, {p: e[2:4] for p, e in files.items()}).items():
            index = Index(checkout, contents, [path, old_path])
            version = pending.as_accepted(files[path])
            held = index.version(path, contents.of(version))
            held = held if held.blob else index.version(old_path, contents.of(version))
            pending.leave_out(path, _merged(contents, files[old_path].original, version, held))


def stage_accepted(checkout: Checkout, contents: Contents) -> Undo:
    _leave_out_edits_before_renames(checkout, contents)
    files = accepted_files(checkout, contents)
    index, versions = Index(checkout, contents, list(files)), dict[str, Version | None]()
    entries = staged(checkout.root)
    for path, entry in files.items():
        original, version = entry.original, entry.version
        if original.why_unsaved or version.why_unsaved:
            if not entry.is_pending:
                versions[path] = None
            continue
        held = index.version(path, contents.of(version))
        if entry.is_pending and (held.blob or path in entries):
            # Pending hunks that are staged may build on accepted ones, and must stay.
            version = _with_staged(contents, entry, held)
        is_merged = original.blob and version.blob
        versions[path] = _merged(contents, original, version, held) if is_merged else version
    return index.put(versions)


def _with_staged(contents: Contents, entry: Baseline, held: Version) -> Version:
    if is_same(held, entry.original):
        return entry.version
    return contents.split(entry.version, entry.latest, held)[1]


def _merged(contents: Contents, old: Version, new: Version, held: Version) -> Version:
    """The index's version, with the change from `old` to `new`."""
    diff = contents.diff(old, new)
    if not (diff and held.blob) or is_same(old, held):
        return new
    like = held if git_mode(old) == git_mode(new) else new
    try:
        return contents.add(take_back(*map(contents.of, (new, old, held))), like)
    except ConflictError:  # It builds on lines that are not staged, so those come too.
        wider = FileDiff(contents.of(held), contents.of(new))
        shown = [each.new for each in diff.differences]
        needed = (each for each in wider.differences if any(touches(each.new, s) for s in shown))
        return contents.add(applied(wider, needed), like)


def _unstaged(base: Base, index: Index, choice: Choice) -> dict[str, Version]:
    sides, contents, root = choice.sides, base.contents, base.checkout
    held, heads = index.version(sides.path, sides.data[1]), staged(root.root)

    def committed(path: str) -> Version:
        if path not in heads:
            return index.version(path, sides.data[1])
        mode = int(heads[path][0].split()[0], 8)
        data = committed_content(root.path, path) if mode else None
        if data is None:
            return ABSENT
        return contents.add(as_git_compares(root.path, path, data, sides.data[1]), Version(mode))

    diff = contents.diff(committed(sides.old_path), held)
    if choice.is_whole or not (diff and sides.diff):
        return {path: committed(path) for path in (sides.old_path, sides.path)}
    moves = differences(sides.diff.new, diff.new)
    shown = [range(s := map_line(e.new.start, moves), s + len(e.new)) for e in choice.differences]
    taken = (each for each in diff.differences if any(touches(each.new, lines) for lines in shown))
    return {sides.path: contents.add(reverted(diff, taken), held)}


def _outside_git(root: str, paths: Sequence[str]) -> set[str]:
    inner = {
        p
        for p in paths
        if os.path.isabs(p) or any(os.path.lexists(f"{root}/{f}.git") for f in folders_of(p))
    }
    asked = join_paths(f"./{path}" for path in set(paths) - inner)
    ignored = run_git(root, "check-ignore", "-z", "--stdin", stdin=asked, accept=(0, 1))
    return inner | {path.removeprefix("./") for path in split_paths(ignored)}
