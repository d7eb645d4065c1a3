"""One changed file as review shows it: its two sides, and its hunks with their ids."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from cltree.core.diff import Difference, FileDiff, Hunk
from cltree.review.baselines import Summary
from cltree.review.contents import Contents, git_mode, is_same
from cltree.turns.model import ABSENT, Version


class ChangedFile(NamedTuple):
    """A row of the list."""

    path: str
    kind: str
    """One of "created", "modified", "deleted" and "renamed"."""
    summary: Summary = Summary()
    old_path: str = ""

    def is_under(self, paths: Iterable[str]) -> bool:
        names = self.path + "/", self.old_path + "/"
        return any(p == "." or name.startswith(f"{p}/") for p in paths for name in names)


def kind_of(old: Version, new: Version) -> str:
    return "created" if old == ABSENT else "deleted" if new == ABSENT else "modified"


class Sides:
    def __init__(self, file: ChangedFile, old: Version, new: Version, contents: Contents) -> None:
        self.path, self.old_path = file.path, file.old_path or file.path
        self.old, self.new = old, new
        self.data = contents.of(old), contents.of(new)
        self.diff: FileDiff[bytes] | None = contents.diff(old, new)
        self.on_disk = contents.on_disk(file.path)
        """What the file was when it was shown. Nothing acts on it once that has changed."""

    @cached_property
    def hunks(self) -> Sequence[Hunk | None]:
        """None stands for a change that has no lines: a mode, a rename, or a binary file."""
        hunks = self.diff.hunks() if self.diff else []
        is_changed = self.path != self.old_path or not is_same(self.old, self.new)
        return hunks or [None] * is_changed

    @cached_property
    def ids(self) -> list[str]:
        """Of the path, the content and the place. So twins differ, and none outlasts an edit."""
        whole = os.fsencode(self.path), self.new.blob.encode(), self.on_disk.blob.encode()
        found = []
        for hunk in self.hunks:
            place = repr([each.new for each in hunk.differences] if hunk else self._whole).encode()
            found.append(_digest([*whole, place, *self.old_lines(self.differences([hunk]))])[:10])
        return found

    @property
    def _whole(self) -> tuple[object, ...]:
        return self.old.blob, git_mode(self.old), git_mode(self.new)

    @cached_property
    def keys(self) -> dict[Difference | None, str]:
        """By which an accepted difference is known again, wherever its lines have moved."""
        keys: dict[Difference | None, str] = {}
        keys[None] = _digest([repr(self._whole).encode(), self.new.blob.encode()])
        twins: dict[str, int] = {}
        for each in self.diff.differences if self.diff else ():
            text = _digest([*self.old_lines([each]), b"\0", *self.new_lines([each])])
            twins[text] = twins.get(text, 0) + 1
            keys[each] = f"{text}.{twins[text]}"
        return keys

    def keys_of(self, hunk: Hunk | None) -> set[str]:
        return {self.keys[each] for each in (hunk.differences if hunk else [None])}

    def differences(self, hunks: Iterable[Hunk | None]) -> list[Difference]:
        return [each for hunk in hunks if hunk for each in hunk.differences]

    def old_lines(self, found: Iterable[Difference]) -> list[bytes]:
        return [self.diff.old[at] for each in found for at in each.old] if self.diff else []

    def new_lines(self, found: Iterable[Difference]) -> list[bytes]:
        return [self.diff.new[at] for each in found for at in each.new] if self.diff else []


def counts_of(diff: FileDiff[bytes] | None) -> tuple[int, int]:
    found = diff.differences if diff else ()
    return sum(len(each.new) for each in found), sum(len(each.old) for each in found)


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.blake2b(b"\0".join(parts), digest_size=10).hexdigest()
