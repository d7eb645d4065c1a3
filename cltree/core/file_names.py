"""Names on a disk that ignores letter case, and how an accent is stored, as a Mac's does."""

from __future__ import annotations

import os
from itertools import chain, islice


def is_case_blind(root: str) -> bool:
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


def fold_case(text: str) -> str:
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFC", text.casefold())


class Spellings:
    """Finds how the disk spells a path. It lists each folder once."""

    def __init__(self, root: str) -> None:
        self.is_case_blind = is_case_blind(root)
        self._prefix = os.path.join(root, "")
        self._listings: dict[str, tuple[set[str], dict[str, str]]] = {}

    def of(self, path: str) -> str:
        """The part that does not exist stays as it is given."""
        if not self.is_case_blind or os.path.isabs(path):
            return path
        spelled = ""
        for name in path.split("/"):
            names, folded = self._listing(spelled)
            spelled += f"{name if name in names else folded.get(fold_case(name), name)}/"
        return spelled[:-1]

    def _listing(self, folder: str) -> tuple[set[str], dict[str, str]]:
        if folder not in self._listings:
            try:
                names = set(os.listdir(self._prefix + folder))
            except OSError:
                names = set()
            self._listings[folder] = names, {fold_case(name): name for name in names}
        return self._listings[folder]
