"""What the repository's commits hold. They never change, so each question is asked once."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Iterable
from functools import lru_cache

from cltree.core.errors import CltreeError
from cltree.core.git import run_git, split_paths
from cltree.workspace.committed import LARGEST

_GIT_SECONDS = 300
_LITERAL = {"GIT_LITERAL_PATHSPECS": "1"}


class OutOfTimeError(CltreeError):
    """The survey's deadline has passed."""


class History:
    """Paths start from the project's root, which is `prefix` in each checkout."""

    def __init__(self, folder: str, prefix: str, deadline: float = math.inf) -> None:
        self._folder, self._prefix, self._deadline = folder, prefix, deadline
        self._contents: dict[tuple[str, str], bytes | None] = {}
        self.merge_base = lru_cache(4096)(self._merge_base)
        self.changed = lru_cache(256)(self._changed)
        self.versions = lru_cache(256)(self._versions)

    def seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise OutOfTimeError("the checkouts took too long to compare")
        return min(left, _GIT_SECONDS)

    def git(self, folder: str, *command: str, stdin: bytes = b"", may_fail: bool = False) -> bytes:
        try:
            return run_git(
                folder,
                *command,
                stdin=stdin,
                accept=(0, 1) if may_fail else (0,),
                timeout=self.seconds_left(),
                environment=_LITERAL,
            )
        except CltreeError:
            self.seconds_left()
            raise

    def head(self, folder: str) -> str:
        """Empty before the first commit."""
        return self.git(folder, "rev-parse", "-q", "--verify", "HEAD", may_fail=True).decode()[:-1]

    def content(self, commit: str, path: str) -> bytes | None:
        """None if there is no such file. One that is too large stands as a short binary one."""
        self.load([(commit, path)])
        return self._contents[commit, path]

    def load(self, files: Iterable[tuple[str, str]]) -> None:
        """Fetch many contents at once. They are held until `release`."""
        found: dict[tuple[str, str], bytes | None]
        found = dict.fromkeys(file for file in files if file not in self._contents)
        blobs: dict[tuple[str, str], tuple[bytes, int]] = {}
        for commit in {commit for commit, _ in found}:
            paths = [self._prefix + path for each, path in found if each == commit]
            listed = self.git(self._folder, "ls-tree", "-lz", commit, "--", *paths)
            for entry in split_paths(listed):
                facts, _, path = entry.partition("\t")
                _, kind, name, size = facts.encode().split()
                if kind != b"tree" and (file := (commit, path[len(self._prefix) :])) in found:
                    found[file] = b"\0" + name
                    if size.isdigit() and int(size) <= LARGEST:
                        blobs[file] = name, int(size)
        sizes, data, at = dict(blobs.values()), {}, 0
        asked = b"".join(name + b"\n" for name in sizes)
        output = self.git(self._folder, "cat-file", "--batch", stdin=asked) if sizes else b""
        for name, length in sizes.items():
            start = output.index(b"\n", at) + 1
            data[name], at = output[start : start + length], start + length + 1
        self._contents |= found | {file: data[name] for file, (name, _) in blobs.items()}

    def release(self) -> None:
        self._contents.clear()

    def _merge_base(self, *commits: str) -> str:
        """Empty if they have no common history."""
        if not all(commits) or len(set(commits)) == 1:
            return min(commits)
        if commits[0] > commits[1]:
            return self.merge_base(*sorted(commits))
        return os.fsdecode(self.git(self._folder, "merge-base", *commits, may_fail=True)).strip()

    def _versions(
        self, commit: str, paths: frozenset[str], since: int
    ) -> dict[str, list[tuple[int, str]]]:
        """By path, the second and the blob of each commit to it, from `since` on."""
        found: dict[str, list[tuple[int, str]]] = {path: [] for path in paths}
        named = [self._prefix + path for path in paths if path.isprintable()]
        asked = os.fsencode("".join(f"{line}\n" for line in (commit, "--", *named)))
        listing = "rev-list", "--stdin", f"--max-age={since}"
        if not (named and (commits := self.git(self._folder, *listing, stdin=asked))):
            return found
        options = "--stdin", "-r", "-z", "--root", "--no-renames", "--format=%ct"
        output = self.git(self._folder, "diff-tree", *options, stdin=commits)
        second = 0
        for field in (fields := iter(split_paths(output))):
            if field.strip().isdigit():
                second = int(field)
            elif (path := next(fields).removeprefix(self._prefix)) in found:
                found[path].append((second, field.split()[3]))
        return found

    def _changed(self, old: str, new: str) -> frozenset[str]:
        if old == new:
            return frozenset()
        options = "-r", "-z", "--name-only", "--no-renames", f"--relative={self._prefix}"
        return frozenset(split_paths(self.git(self._folder, "diff-tree", *options, old, new)))
