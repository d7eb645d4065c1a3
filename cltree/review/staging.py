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
from cltree.review.pending import open_pending
from cltree.review.verdicts import Choice, Undo, require_unchanged
from cltree.turns.model import ABSENT, Version, folders_of
from cltree.turns.restore.merge import ConflictError, take_back
from cltree.turns.staging import set_entries, staged
from cltree.workspace.checkout import Checkout
from cltree.workspace.committed import as_git_compares, committed_content

_LITERAL = {"GIT_LITERAL_PATHSPECS": "1"}
_MOST_NAMED = 200


class Index:
    """Git's index, with its files in the form that the working ones have."""

    def __init__(self, checkout: Checkout, contents: Contents, paths: Sequence[str]) -> None:
        self._checkout, self._contents = checkout, contents
        named = paths if len(paths) <= _MOST_NAMED else ()
        rows = run_git(checkout.root, "ls-files", "-sz", "--", *named, environment=_LITERAL)
        self._entries: dict[str, str] = {}
        for details, path in (row.split("\t", 1) for row in split_paths(rows)):
            if path in paths and not details.endswith(" 0"):
                raise CltreeError(f"{path} is in conflict; resolve that first")
            self._entries[path] = details[:-2]

    def version(self, path: str, like: bytes) -> Version:
        if not (entry := self._entries.get(path)):
            return ABSENT
        root, (mode, blob) = self._checkout.root, entry.split()
        options = ["blob"] if mode == "120000" else ["--filters", f"--path={self._prefix}{path}"]
        data = run_git(root, "cat-file", *options, blob, trusted=True)
        data = as_git_compares(self._checkout.path, path, data, like)
        return self._contents.add(data, Version(int(mode, 8)))

    @property
    def _prefix(self) -> str:
        return os.fsdecode(run_git(self._checkout.root, "rev-parse", "--show-prefix")[:-1])

    def put(self, versions: Mapping[str, Version | None]) -> Undo:
        """None is the file as it is on the disk."""
        root = self._checkout.root
        entries = {
            path: ("", self._entry(path, v)) for path, v in versions.items() if v is not None
        }
        before = {path: ("", self._entries.get(path) or self._nothing) for path in versions}
        if whole := [path for path, version in versions.items() if version is None]:
            options = "--add", "--remove", "--replace", "-z", "--stdin"
            run_git(root, "update-index", *options, stdin=join_paths(whole), trusted=True)
        if entries:
            set_entries(root, entries)
        return lambda: set_entries(root, before)

    @property
    def _nothing(self) -> str:
        known = next(iter(self._entries.values()), "")
        blob = known.partition(" ")[2] or self._hash(b"", "--no-filters")
        return f"0 {'0' * len(blob)}"

    def _entry(self, path: str, version: Version) -> str:
        if version == ABSENT:
            return self._nothing
        option = "--no-filters" if git_mode(version) == 0o120000 else f"--path={path}"
        return f"{git_mode(version):o} {self._hash(self._contents.of(version), option)}"

    def _hash(self, data: bytes, option: str) -> str:
        arguments = "hash-object", "-w", "--stdin", option
        return run_git(self._checkout.root, *arguments, stdin=data, trusted=True).decode().strip()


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
    """Those that git can take. A secrets file goes in only if the user stages it."""
    with open_pending(checkout, contents) as pending:
        files = {p: e for p, e in pending.files.items() if not is_same(e.original, e.version)}
    outside = _outside_git(checkout.root, list(files))
    return {
        path: each for path, each in files.items() if path not in outside and not looks_secret(path)
    }


def stage_accepted(checkout: Checkout, contents: Contents) -> Undo:
    files = accepted_files(checkout, contents)
    index, versions = Index(checkout, contents, list(files)), dict[str, Version | None]()
    for path, entry in files.items():
        original, version = entry.original, entry.version
        if original.why_unsaved or version.why_unsaved:
            if not entry.is_pending:
                versions[path] = None
        elif not (original.blob and version.blob):
            versions[path] = version
        else:
            held = index.version(path, contents.of(version))
            versions[path] = _merged(contents, original, version, held)
    return index.put(versions)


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
