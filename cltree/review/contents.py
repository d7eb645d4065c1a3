"""Versions of files and their bytes, from the store and the disk."""

from __future__ import annotations

import stat
from collections.abc import Iterable
from contextlib import suppress

from cltree.core.diff import FileDiff, is_binary
from cltree.core.errors import CltreeError
from cltree.review.edits import applied, present_in, reverted
from cltree.turns.disk import Disk
from cltree.turns.model import ABSENT, Version
from cltree.turns.restore.merge import ConflictError, take_back
from cltree.workspace.checkout import Checkout
from cltree.workspace.object_store import blob_name

_MOST_HELD_BYTES = 32 << 20


def git_mode(version: Version) -> int:
    """A review tells modes apart as git does."""
    if not version.mode or stat.S_ISLNK(version.mode):
        return stat.S_IFMT(version.mode)
    return stat.S_IFREG | (0o755 if version.mode & stat.S_IXUSR else 0o644)


def is_same(one: Version, other: Version) -> bool:
    if one.why_unsaved or other.why_unsaved:
        return one == other
    return (git_mode(one), one.blob) == (git_mode(other), other.blob)


class Contents:
    """What is added stays in memory until it is kept, so that looking writes nothing."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._held: dict[str, bytes] = {"": b""}
        self._unkept: dict[str, bytes] = {}
        self._size = 0

    def fetch(self, blobs: Iterable[str]) -> None:
        """Reading many at once spares a git process for each."""
        wanted = sorted(set(blobs) - self._held.keys() - self._unkept.keys())
        with suppress(CltreeError):  # It is raised for the file that it concerns.
            store, size = self._checkout.repository.store, 0
            for blob, data in zip(wanted, store.read(wanted), strict=True):
                self._hold(blob, data)
                if (size := size + len(data)) > _MOST_HELD_BYTES // 2:
                    break

    def of(self, version: Version | str) -> bytes:
        blob = version if isinstance(version, str) else version.blob
        if blob in self._unkept:
            return self._unkept[blob]
        if (data := self._held.get(blob)) is None:
            self._hold(blob, data := next(self._checkout.repository.store.read([blob])))
        return data

    def add(self, data: bytes, like: Version) -> Version:
        self._unkept[blob := blob_name(data)] = data
        return like._replace(blob=blob, mode=like.mode or stat.S_IFREG | 0o644)

    def on_disk(self, path: str) -> Version:
        version, data = Disk(self._checkout.root).read(path)
        return self.add(data, version) if version.blob else version

    def keep(self, versions: Iterable[Version]) -> None:
        for blob in {version.blob for version in versions} & self._unkept.keys():
            self._checkout.repository.store.save(self._unkept[blob])
            self._hold(blob, self._unkept.pop(blob))

    def forget_unkept(self) -> None:
        self._unkept.clear()

    def diff(self, old: Version, new: Version) -> FileDiff[bytes] | None:
        """None unless both are text or absent."""
        if any(each.why_unsaved or stat.S_ISLNK(each.mode) for each in (old, new)):
            return None
        sides = self.of(old), self.of(new)
        return None if any(map(is_binary, sides)) else FileDiff(*sides)

    def carried(self, base: Version, changed: Version, onto: Version) -> Version:
        """`onto`, with those of the changes from `base` that meet none of its own."""
        if is_same(base, onto) or is_same(changed, onto):
            return changed
        if is_same(base, changed) or not all(
            stat.S_ISREG(each.mode) and each.blob for each in (base, changed, onto)
        ):
            return onto
        mode = changed.mode if git_mode(base) == git_mode(onto) else onto.mode
        with suppress(ConflictError):
            data = take_back(*map(self.of, (changed, base, onto)), skips_conflicts=True)
            return self.add(data, onto._replace(mode=mode))
        return onto

    def split(self, old: Version, new: Version, other: Version) -> tuple[Version, Version]:
        """`new` without the changes that `other` has too, and without those that it lacks."""
        if is_same(new, other) or (old == ABSENT and other != ABSENT and new.blob):
            return old, new
        is_partly = old.blob and new.blob and other.blob and not is_same(old, other)
        if not (is_partly and (diff := self.diff(old, new))):
            return new, old
        present = present_in(diff, self.of(other))
        return self.add(reverted(diff, present), new), self.add(applied(diff, present), old)

    def _hold(self, blob: str, data: bytes) -> None:
        if self._size + len(data) > _MOST_HELD_BYTES:
            self._held, self._size = {"": b""}, 0
        self._held[blob], self._size = data, self._size + len(data)
