"""Reading and writing git's index, through the user's own filters."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence

from cltree.core.errors import CltreeError
from cltree.core.git import join_paths, run_git, split_paths
from cltree.review.contents import Contents, git_mode, is_same
from cltree.turns.model import ABSENT, Change, Version
from cltree.turns.staging import Entries, set_entries, staged
from cltree.workspace.checkout import Checkout
from cltree.workspace.committed import as_git_compares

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

    def put(self, versions: Mapping[str, Version | None]) -> Callable[[], object]:
        """None is the file as it is on the disk."""
        root = self._checkout.root
        entries = {path: ("", self.entry(path, v)) for path, v in versions.items() if v is not None}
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

    def entry(self, path: str, version: Version) -> str:
        if version == ABSENT:
            return self._nothing
        option = "--no-filters" if git_mode(version) == 0o120000 else f"--path={path}"
        return f"{git_mode(version):o} {self._hash(self._contents.of(version), option)}"

    def _hash(self, data: bytes, option: str) -> str:
        arguments = "hash-object", "-w", "--stdin", option
        return run_git(self._checkout.root, *arguments, stdin=data, trusted=True).decode().strip()


def following(checkout: Checkout, contents: Contents, writes: Sequence[Change]) -> Entries:
    """What the index must become, or the next commit would hold what the writes take out."""
    entries, found = staged(checkout.root), Entries()
    if not (writes := [each for each in writes if each.path in entries]):
        return found
    index = Index(checkout, contents, [each.path for each in writes])
    for path, old, new, *_ in writes:
        committed, entry = entries[path]
        held = index.version(path, contents.of(old))
        if new == ABSENT or old == held == ABSENT:
            found[path] = entry, committed
        elif not is_same(wanted := contents.carried(old, new, held), held):
            found[path] = entry, index.entry(path, wanted)
    return found
