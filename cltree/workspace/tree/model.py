"""What the app and the worker say to each other.

A path is a string relative to the root, with ``/`` between names. The root itself is ``""``.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

ROOT = ""
SYSTEM_FOLDERS = frozenset({"/proc", "/sys", "/dev"})
MOST_HITS = 200
_NUMBER = re.compile(r"([0-9]+)")


class Kind(IntEnum):
    FOLDER = 0
    FILE = 1
    LINK = 2


class Mark(IntEnum):
    NONE = 0
    CREATED = 1
    MODIFIED = 2
    DELETED = 3
    INSIDE = 4
    """A folder that holds a marked entry."""


class Status(IntEnum):
    """What git says of a path. A folder has the highest status of anything in it, bar IGNORED."""

    CLEAN = 0
    IGNORED = 1
    UNTRACKED = 2
    ADDED = 3
    RENAMED = 4
    DELETED = 5
    MODIFIED = 6
    CONFLICTED = 7


class Listing(NamedTuple):
    """A folder's entries in the order shown. Columns, because a tuple per row is slow to load."""

    names: Sequence[str] = ()
    kinds: bytes = b""
    marks: bytes = b""
    problem: str = ""
    statuses: bytes = b""
    """Empty while all are clean."""


class Hit(NamedTuple):
    path: str
    kind: Kind
    mark: Mark
    matched: tuple[int, ...]
    """Positions of the matching characters in the NFC form of the path."""
    status: Status = Status.CLEAN


class Delta(NamedTuple):
    """How a file differs from a commit."""

    kind: str
    """One of "created", "modified", "deleted" and "renamed"."""
    added: int = 0
    removed: int = 0
    old_path: str = ""
    old_mode: int = 0


class View(NamedTuple):
    """All that the app wants. It is state, not a command, so a new worker can take it up."""

    folders: frozenset[str] = frozenset({ROOT})
    show_hidden: bool = False
    depth: int | None = None
    query: str | None = None
    refreshes: int = 0
    clears: int = 0
    show_ignored: bool = False
    changed_only: bool = False
    """Narrows the tree to marked files."""
    only: frozenset[str] | None = None
    """Narrows the tree to these files, or adds them to the marked ones."""
    closed: frozenset[str] = frozenset()
    """A narrowed tree has every folder open but these, and shows hidden files."""

    @property
    def is_narrowed(self) -> bool:
        return self.changed_only or self.only is not None


class Update(NamedTuple):
    serial: int
    """The number of the last view that this takes into account."""
    listings: Mapping[str, Listing]
    """Only those that changed."""
    hits: Sequence[Hit] | None
    """None if there is nothing new."""
    indexed: bool
    """Whether every folder has been read and is watched."""
    limitation: str
    """Why marks or search fall short just now, if they do."""
    notices: Sequence[str]
    branch: str = ""
    dropped: Sequence[str] = ()
    """Folders whose listings are no longer shown."""
    moments: Mapping[str, int] = {}
    """When each newly changed path changed, by ``moment_key``; zero for one that lost its mark."""
    uncommitted: Mapping[str, Delta | None] = {}
    """Only those that changed. None is a file that no longer differs."""


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def split(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition("/")
    return folder, name


def ancestors(path: str) -> Iterator[str]:
    """The folders above a path, nearest first and the root last."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def moment_key(path: str, kind: Kind) -> str:
    return f"{path}/" if kind == Kind.FOLDER else path


def depth_of(path: str) -> int:
    return path.count("/") + 1 if path else 0


def in_natural_order(names: list[str]) -> list[str]:
    """Sort one folder's sorted names or paths again, blind to case and with numbers by value."""
    # All keys are made in one text, as a call for each name would be several times slower.
    folder = names[0][: names[0].rfind("/") + 1] if names else ""
    joined = "\0".join(names)[len(folder) :].replace(f"\0{folder}", "\0")
    parts = _NUMBER.split(joined.casefold())
    if numbers := parts[1::2]:
        width = max(map(len, numbers))
        parts[1::2] = [number.zfill(width) for number in numbers]
    if (padded := "".join(parts)) == joined:
        return names
    keys = padded.split("\0")
    return [names[place] for place in sorted(range(len(names)), key=keys.__getitem__)]


def make_listing(
    kinds: Mapping[str, int], marks: Mapping[str, int], show_hidden: bool, problem: str = ""
) -> Listing:
    names = in_natural_order(sorted(name for name in kinds if show_hidden or name[0] != "."))
    names.sort(key=lambda name: kinds[name] != Kind.FOLDER)
    return Listing(
        names,
        bytes([kinds[name] for name in names]),
        bytes([marks.get(name, 0) for name in names]),
        problem,
    )
