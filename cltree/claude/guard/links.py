"""The names that lead to a file: through symbolic links, and as hard links."""

from __future__ import annotations

import os
import stat
import time
from collections import deque

from cltree.core.errors import CltreeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_LINK_LIMIT = 40


class SearchTimeoutError(CltreeError):
    """Some folders were not searched, so the file may have a name that was not found."""


def spellings(path: str) -> Iterator[str]:
    """The path as it reads before each link on the way is followed, and last its real path."""
    reached, ahead, links = "/", deque(path.split("/")), 0
    while ahead and links < _LINK_LIMIT:
        step = os.path.normpath(os.path.join(reached, ahead.popleft()))
        try:
            target = os.readlink(step)
        except OSError:
            reached = step
            continue
        if ".." not in ahead:
            yield os.path.normpath(os.path.join(step, *ahead))
        links += 1
        ahead.extendleft(reversed(target.split("/")))
        if os.path.isabs(target):
            reached = "/"
    yield reached


class LinkSearch:
    """Finds the names that lead to one real path. A file does not know what links to it."""

    def __init__(self, real_path: str, fold: Callable[[str], str], until: float) -> None:
        self._real_path, self._fold, self._until = real_path, fold, until
        self._inode = shared_inode(real_path)
        self._listed: set[str] = set()
        self._on_the_way = {_identity(real_path)}
        while real_path != "/":
            real_path = os.path.dirname(real_path)
            self._on_the_way.add(_identity(real_path))

    def names(
        self, places: list[str], skips: Callable[[str], bool] = ".git".__eq__
    ) -> Iterator[str]:
        """The places themselves come first, and are looked at even when time is up."""
        for place in places:
            yield from self._through(place)
        folders = deque(places)
        while folders:
            for entry in self._list(folders.popleft()):
                if entry.is_symlink():
                    # One stat rules out most links, at a fraction of the cost of resolving them.
                    if (target := _identity(entry.path)) is None or target in self._on_the_way:
                        yield from self._through(entry.path)
                elif entry.is_dir():
                    if not skips(entry.name):
                        folders.append(entry.path)
                elif self._inode and entry.inode() == self._inode[1]:
                    yield from self._through(entry.path)

    def _list(self, folder: str) -> Iterator[os.DirEntry[str]]:
        if folder in self._listed:
            return
        try:
            with os.scandir(folder) as listing:
                self._listed.add(folder)
                for entry in listing:
                    if time.monotonic() >= self._until:
                        raise SearchTimeoutError(
                            f"the search for links to {self._real_path} ran out of time in {folder}"
                        )
                    yield entry
        except OSError:
            return

    def _through(self, name: str) -> Iterator[str]:
        rest = below(self._fold(os.path.realpath(name)), self._fold(self._real_path))
        if rest is not None:
            yield name + rest
        elif self._inode and shared_inode(name) == self._inode:
            yield name


def shared_inode(path: str) -> tuple[int, int] | None:
    """The device and inode of a file that has more than one name."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    is_shared = stat.S_ISREG(status.st_mode) and status.st_nlink > 1
    return (status.st_dev, status.st_ino) if is_shared else None


def below(folder: str, path: str) -> str | None:
    """The rest of the path from its slash on, empty for the folder itself."""
    folder = folder.rstrip("/")
    return path[len(folder) :] if f"{path}/".startswith(f"{folder}/") else None


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
