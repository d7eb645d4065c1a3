"""A checkout's own index into its repository's object store, and the lock on it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from cltree.workspace.checkout import Checkout
from cltree.workspace.object_files import adding_objects, has_right_checksum, sweep
from cltree.workspace.object_store import LONGEST_JOB_SECONDS, GitFolder

RECORDED = "recorded"
"""This file is there while the index holds just what the checkout's newest snapshot does."""
_SHARED = "sharedindex."


def index_of(checkout: Checkout) -> GitFolder:
    checkout.register()
    return checkout.repository.store.index_for(checkout.state_folder, checkout.root)


@contextmanager
def locked(checkout: Checkout, timeout: float = LONGEST_JOB_SECONDS) -> Iterator[GitFolder]:
    """Held to take a snapshot or to restore. Other checkouts go on meanwhile."""
    index = index_of(checkout)
    store = checkout.repository.store
    if not is_recorded(index):
        sweep(store)
    with store.locked(timeout, is_shared=True), index.locked(timeout), adding_objects(store):
        for name in os.listdir(index.folder):  # Left by a holder that was killed.
            if name == "index.lock" or name.startswith("sharedindex_"):
                index.discard(name)
        yield index


def is_recorded(index: GitFolder) -> bool:
    return all(os.path.exists(index.path(name)) for name in ("index", RECORDED))


def is_whole(index: GitFolder, *, is_quick: bool) -> bool:
    """Git reads an index without checking it, and takes some damaged ones for empty."""
    try:
        with open(index.path("index"), "rb") as file:
            data = file.read()
        for name in os.listdir(index.folder):
            if name.startswith(_SHARED) and (checksum := bytes.fromhex(name[-40:])) in data:
                with open(index.path(name), "rb") as file:
                    file.seek(-len(checksum), os.SEEK_END)
                    if file.read() != checksum or not (is_quick or has_right_checksum(file.name)):
                        return False
        return has_right_checksum(index.path("index"))
    except (OSError, ValueError):
        return False
