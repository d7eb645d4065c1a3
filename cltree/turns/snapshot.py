"""The project at one moment: a git tree, and notes on what a tree cannot hold."""

from __future__ import annotations

import json
import os
import stat

from cltree.turns.model import ABSENT, IGNORED, Version, folders_of
from cltree.turns.store import Store


class Snapshot:
    def __init__(self, tree: str, notes: str) -> None:
        self.tree, self.notes = tree, notes
        fields = json.loads(notes)
        self.umask: int = fields["umask"]
        self.modes: dict[str, int] = fields["modes"]
        """Those that the umask does not give."""
        self.unsaved: dict[str, tuple[str, int]] = fields["unsaved"]
        """Each with the reason, and its change time."""
        self.ignored: set[str] = set(fields["ignored"])

    def version(self, path: str, git_mode: int, blob: str) -> Version:
        """Completes what the tree says. A mode of 0 means that the path is not in it."""
        if git_mode:
            return Version(self.modes.get(path) or usual_mode(git_mode, self.umask), blob)
        if path in self.unsaved:
            return Version(why_unsaved=self.unsaved[path][0])
        covers = (path, *(f"{folder}/" for folder in folders_of(path)))
        return ABSENT if self.ignored.isdisjoint(covers) else Version(why_unsaved=IGNORED)

    def look_up(self, store: Store, path: str) -> Version:
        fields = store.git("ls-tree", "-z", self.tree, "--", path).split(None, 3)
        if fields and fields[1] == b"blob":
            return self.version(path, int(fields[0], 8), fields[2].decode())
        return self.version(path, 0, "")


def usual_mode(mode: int, umask: int) -> int:
    if stat.S_ISLNK(mode):
        return stat.S_IFLNK
    return stat.S_IFREG | (0o777 if mode & stat.S_IXUSR else 0o666) & ~umask


def exact_mode(status: os.stat_result) -> int:
    return stat.S_IFLNK if stat.S_ISLNK(status.st_mode) else status.st_mode
