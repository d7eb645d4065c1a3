"""What the command has made in the scratch folder: build output, caches and the like."""

from __future__ import annotations

import os
from pathlib import Path

from cltree.core.git import split_paths
from cltree.hub.clone import delete
from cltree.hub.included import fingerprint
from cltree.hub.stored import load, store
from cltree.workspace.object_store import GitFolder


class Products:
    """A build tool notices a newer source, but not one that is gone. So then they must go too."""

    def __init__(self, git: GitFolder, folder: Path, home: Path) -> None:
        self._git, self._folder = git, folder
        self._record, self._setup = home / "products.json", home / "setup/setup.json"

    def expect(self) -> None:
        """Call it just before the command. The record outlasts a kill."""
        known = {"setup": fingerprint(self._setup)} | (load(self._record) or {})
        store(self._record, known | {"others": self._untracked()})

    def before_moving_to(self, tree: str) -> None:
        if not (known := load(self._record)):
            return
        made = set(known.get("made", ()))
        if "others" in known:
            made |= set(self._untracked()).difference(known["others"])
        if not self._git.git("diff-index", "--cached", "--name-only", "--diff-filter=A", tree):
            store(self._record, {"setup": known["setup"], "made": sorted(made)})
            return
        if made and known["setup"] != fingerprint(self._setup):  # It may have written among them.
            self._setup.unlink(missing_ok=True)
        for path in map(self._folder.joinpath, made):
            if os.path.realpath(path.parent) != str(path.parent):
                continue
            if path.is_symlink() or path.is_file():
                path.unlink()
            elif path.is_dir():
                delete(path)
        self._record.unlink()

    def _untracked(self) -> list[str]:
        return split_paths(self._git.git("ls-files", "-oz", "--directory"))
