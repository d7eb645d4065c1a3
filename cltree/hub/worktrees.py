"""The hub's linked worktrees, and repositories made inside it, which its status does not show."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cltree.core.git import split_paths
from cltree.hub.commits import SUBMODULE
from cltree.hub.git import Git


class Worktree(NamedTuple):
    folder: Path
    head: str | None


def linked_worktrees(hub: Git) -> list[Worktree]:
    """Those whose folder is gone too: the hub may still hold the only name of their commit."""
    found = []
    for record in hub.text("worktree", "list", "--porcelain", "-z").split("\0\0")[1:]:
        fields = dict(line.partition(" ")[::2] for line in record.split("\0"))
        if "worktree" in fields:
            head = fields.get("HEAD", "")  # All zeros before the first commit.
            found.append(Worktree(Path(fields["worktree"]), head if head.strip("0") else None))
    return found


def inner_checkouts(hub: Git) -> Iterator[Path]:
    """Every untracked folder that has a ``.git`` or is a bare repository, ignored or not."""
    entries = split_paths(hub.run("ls-files", "-sz"))
    submodules = [entry.partition("\t")[2] for entry in entries if entry.startswith(SUBMODULE)]
    for path in submodules:
        if (hub.folder / path / ".git").exists():
            yield from inner_checkouts(replace(hub, folder=hub.folder / path))
    for path in split_paths(hub.run("ls-files", "-oz", "--directory")):
        if not path.endswith("/"):
            continue
        for folder, folders, files in os.walk(hub.folder / path):
            if ".git" in folders or ".git" in files:
                yield Path(folder)
                folders[:] = [name for name in folders if name != ".git"]
            elif "HEAD" in files and {"objects", "refs"}.issubset(folders):
                yield Path(folder)
                folders.clear()
