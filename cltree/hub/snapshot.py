"""The hub's file list, kept to compare with the next."""

from __future__ import annotations

from pathlib import Path

from cltree.core.git import split_paths
from cltree.hub.git import Git
from cltree.hub.stored import load, store


def take_snapshot(hub: Git, path: Path) -> dict[str, list[str]]:
    """Replace the stored list, and return how this one differs from it."""
    before = (load(path) or {}).get("files", {})
    entries = (entry.partition("\t") for entry in split_paths(hub.run("ls-files", "-sz")))
    files = {name: identity.removesuffix(" 0") for identity, _, name in entries}
    store(path, {"files": files})
    return {
        "added": [name for name in files if name not in before],
        "removed": [name for name in before if name not in files],
        "changed": [name for name in files if before.get(name, files[name]) != files[name]],
    }
