"""A checkout's own index into its repository's object store, and the lock on it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from cltree.workspace.checkout import Checkout
from cltree.workspace.object_store import LONGEST_JOB_SECONDS, GitFolder


def index_of(checkout: Checkout) -> GitFolder:
    checkout.register()
    return checkout.repository.store.index_for(checkout.state_folder, checkout.root)


@contextmanager
def locked(checkout: Checkout, timeout: float = LONGEST_JOB_SECONDS) -> Iterator[GitFolder]:
    """Held to take a snapshot or to restore. Other checkouts go on meanwhile."""
    index = index_of(checkout)
    with checkout.repository.store.locked(timeout, is_shared=True), index.locked(timeout):
        index.discard("index.lock")  # Left by a holder that was killed.
        yield index
