"""Whether a file is protected under any of its names."""

from __future__ import annotations

import os
import stat
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

from cltree.globs import Glob, deciding_glob

# A file does not know what links to it, so that takes a search, which every edit waits for.
SEARCH_LIMIT_ENTRIES = 5_000
HARD_LINK_SEARCH_LIMIT_ENTRIES = 250_000  # Here the file says that it has another name.
_ENTRIES_PER_CALL = 10  # What opening a folder or following a link counts as.
_LINK_LIMIT = 40


def protecting_pattern(root: str, pattern_lists: Sequence[Sequence[str]], path: str) -> str | None:
    """The pattern that protects an absolute path, if any. Each list is judged on its own."""
    root = os.path.realpath(root)
    fold = _fold_case if _is_case_blind(root) else str
    # Settings are Unicode, but in another locale Python spells file names differently.
    lists = [
        {Glob(fold(os.fsdecode(line.encode()))): line for line in lines} for lines in pattern_lists
    ]
    starts = [glob.fixed_start() for globs in lists for glob in globs if not glob.is_exception]
    # Some programs drop "name/.." before the system follows any link, and some do not.
    routes = [list(_spellings(each)) for each in dict.fromkeys([path, os.path.normpath(path)])]
    links = (_LinkSearch(root, end, fold).names(starts) for end in {each[-1] for each in routes})
    for name in chain(*routes, chain.from_iterable(links)):
        if relative := _below(fold(root), fold(name)):
            for globs in lists:
                if glob := deciding_glob(list(globs), relative[1:].split("/")):
                    return globs[glob]
    return None


def _spellings(path: str) -> Iterator[str]:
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


class _LinkSearch:
    """Finds the names in the project that lead to one real path."""

    def __init__(self, root: str, real_path: str, fold: Callable[[str], str]) -> None:
        self._root, self._real_path, self._fold = root, real_path, fold
        self._inode = _shared_inode(real_path)
        self._allowance = HARD_LINK_SEARCH_LIMIT_ENTRIES if self._inode else SEARCH_LIMIT_ENTRIES
        self._listed: set[str] = set()

    def names(self, starts: list[list[str]]) -> Iterator[str]:
        """Look where the patterns point, then at the whole project if one matches anywhere."""
        places = list(dict.fromkeys(os.path.join(self._root, *start) for start in starts if start))
        for place in places:
            yield from self._through(place)
        yield from self._search(places)
        if not all(starts):
            yield from self._search([self._root])

    def _search(self, places: list[str]) -> Iterator[str]:
        folders = deque(places)
        while folders and self._allowance > 0:
            for entry in self._list(folders.popleft()):
                if entry.is_symlink():
                    if self._allowance > 0:
                        self._allowance -= _ENTRIES_PER_CALL
                        yield from self._through(entry.path)
                elif entry.is_dir():
                    if entry.name != ".git":
                        folders.append(entry.path)
                elif self._inode and entry.inode() == self._inode[1]:
                    yield from self._through(entry.path)

    def _list(self, folder: str) -> list[os.DirEntry[str]]:
        if folder in self._listed:
            return []
        self._listed.add(folder)
        try:
            with os.scandir(folder) as listing:
                # Half is kept back, to follow the links among them.
                entries = list(islice(listing, self._allowance // 2))
        except OSError:
            return []
        self._allowance -= _ENTRIES_PER_CALL + len(entries)
        return entries

    def _through(self, name: str) -> Iterator[str]:
        rest = _below(self._fold(os.path.realpath(name)), self._fold(self._real_path))
        if rest is not None:
            yield name + rest
        elif self._inode and _shared_inode(name) == self._inode:
            yield name


def _shared_inode(path: str) -> tuple[int, int] | None:
    """The device and inode of a file that has more than one name."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    is_shared = stat.S_ISREG(status.st_mode) and status.st_nlink > 1
    return (status.st_dev, status.st_ino) if is_shared else None


def _below(folder: str, path: str) -> str | None:
    """The rest of the path from its slash on, empty for the folder itself."""
    folder = folder.rstrip("/")
    return path[len(folder) :] if f"{path}/".startswith(f"{folder}/") else None


def _is_case_blind(root: str) -> bool:
    """Ask for a name in the other case. An empty project is judged by its own name."""
    try:
        with os.scandir(root) as listing:
            for path in chain((entry.path for entry in islice(listing, 100)), [root]):
                folder, name = os.path.split(path)
                if name.isascii() and name != name.swapcase():
                    other = os.path.join(folder, name.swapcase())
                    return os.path.samestat(os.lstat(path), os.lstat(other))
    except OSError:
        pass
    return False


def _fold_case(text: str) -> str:
    if text.isascii():
        return text.lower()
    from unicodedata import normalize  # Such disks ignore how an accent is stored, too.

    return normalize("NFC", text.casefold())
