"""What a snapshot knows of a file or a folder, and what a turn did to it.

A folder's path ends in a slash.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from cltree.core.secrets import looks_secret
from cltree.core.wording import format_size

CLAUDE, OUTSIDE, GIT, UNSURE = "claude", "outside", "git", "unsure"
NOBODY = "none"
"""The author of a row that only says how a file stood, and is no change of the turn's."""
LARGEST_FILE = 10_000_000
CLOCK_TICK_NS = 10**7
"""A file's time may lag the clock by this much."""
IGNORED = "it was ignored"
GENERATED = "it was ignored as a cache or build output"
UNLISTED = "it was ignored, and is too large to list"
STORAGE = "it is a repository's own storage"
SECRET = "it is a secrets file"
STASH = ".git/logs/refs/stash"


class Version(NamedTuple):
    """Content and the whole ``st_mode``, or the reason why they were not saved."""

    mode: int = 0
    blob: str = ""
    why_unsaved: str = ""
    owner: str = ""
    """As ``uid:gid``, if it is known."""
    xattrs: str = ""
    inode: int = 0
    """Of what has hard links, is not saved, or has arrived."""
    size: int = 0
    """Of what is not saved. A folder's is its number of entries."""
    modified: int = 0
    """Likewise."""
    arrived: int = 0
    """When it was found to have been moved in from where nothing is saved."""

    @property
    def content(self) -> tuple[int, str, str]:
        return self[:3]

    @property
    def is_ignored(self) -> bool:
        return self.why_unsaved in (IGNORED, GENERATED, UNLISTED)

    def matches(self, other: Version) -> bool:
        """In all that a restore puts back."""
        has_attributes = self.owner and other.owner
        return self[:5] == other[:5] if has_attributes else self.content == other.content


ABSENT = Version()


class Change(NamedTuple):
    path: str
    old: Version
    new: Version
    author: str = ""
    step: int | None = None

    @property
    def is_outside(self) -> bool:
        return self.author in (OUTSIDE, GIT)

    @property
    def kind(self) -> str:
        return "created" if self.old == ABSENT else "deleted" if self.new == ABSENT else "modified"

    @property
    def is_saved(self) -> bool:
        return not (self.old.why_unsaved or self.new.why_unsaved)

    @property
    def is_plain_folder(self) -> bool:
        """Those come and go with their files, so no list shows them."""
        return self.path.endswith("/") and self.is_saved


def by_path(changes: Iterable[Change]) -> dict[str, list[Change]]:
    grouped: dict[str, list[Change]] = {}
    for change in changes:
        grouped.setdefault(change.path, []).append(change)
    return dict(sorted(grouped.items()))


def net_changes(changes: Iterable[Change]) -> list[Change]:
    """One for each path: what Claude did to it, or else what others did."""
    found = []
    for path, chain in by_path(changes).items():
        for is_outside in (False, True):
            if rows := [change for change in chain if change.is_outside == is_outside]:
                author = UNSURE if any(row.author == UNSURE for row in rows) else rows[-1].author
                net = Change(path, rows[0].old, rows[-1].new, author)
                if not net.old.matches(net.new) or not net.is_saved:
                    found.append(net)
                    break
    return found


def change_time(path: str) -> int:
    """For what is gone, and for a folder, it is negative. The first is the nearest folder's."""
    sign = -1 if path.endswith("/") else 1
    path = path.rstrip("/")
    while True:
        try:
            return sign * os.lstat(path or "/").st_ctime_ns
        except OSError:
            sign, path = -1, path.rpartition("/")[0]


def without_secret(root: str, path: str, version: Version) -> Version:
    """The snapshots of version 1 hold some secrets files, which are never shown."""
    is_secret = version.blob and why_not_to_save(root, path, 0)
    return Version(why_unsaved=SECRET) if is_secret else version


def without_secrets(root: str, change: Change) -> Change:
    old, new = (without_secret(root, change.path, side) for side in change[1:3])
    return change._replace(old=old, new=new)


def why_not_to_save(root: str, path: str, size: int) -> str:
    if looks_secret(f"{root.rpartition('/')[2]}/{path}"):  # The project may be ~/.aws itself.
        return SECRET
    return f"it is over {format_size(LARGEST_FILE)}" if size > LARGEST_FILE else ""


def folders_of(path: str) -> list[str]:
    """Those between the root and the path, outermost first."""
    return [
        path[: place + 1] for place, character in enumerate(path[:-1]) if character == "/" and place
    ]


def without_layout(data: bytes) -> bytes:
    """That is what a formatter adds and takes away."""
    return data.translate(None, b" \t\r\n\f\"',;()")
