"""A turn as a patch."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable

from cltree.core.git import join_paths
from cltree.turns.attributes import usual_mode
from cltree.turns.model import ABSENT, Change, Version
from cltree.workspace.object_store import ObjectStore


def make_patch(store: ObjectStore, changes: list[Change]) -> bytes:
    """Of the changes that were saved."""
    if not (saved := [change for change in changes if change.is_saved]):
        return b""
    old = _tree(store, ((change.path, change.old) for change in saved))
    new = _tree(store, ((change.path, change.new) for change in saved))
    return store.git("diff-tree", "-p", "--binary", old, new, index="no-index")


def _tree(store: ObjectStore, files: Iterable[tuple[str, Version]]) -> str:
    index = f"patch-{os.urandom(6).hex()}.index"
    entries = join_paths(
        f"{usual_mode(version.mode, stat.S_IWGRP | stat.S_IWOTH):o} {version.blob}\t{path}"
        for path, version in files
        if version != ABSENT
    )
    try:
        store.git("update-index", "-z", "--index-info", stdin=entries, index=index)
        return store.git("write-tree", index=index).decode().strip()
    finally:
        store.discard(index)
