"""What one file should become, once some of its changes are taken back."""

from __future__ import annotations

import stat
from collections.abc import Sequence

from cltree.turns.model import Change, Version
from cltree.turns.restore.merge import ConflictError, take_back
from cltree.workspace.object_store import ObjectStore


def stretches(changes: Sequence[Change]) -> list[Change]:
    """Changes that follow each other with nothing between are one."""
    joined: list[Change] = []
    for change in changes:
        if joined and joined[-1].new.content == change.old.content:
            joined[-1] = joined[-1]._replace(new=change.new)
        else:
            joined.append(change)
    return joined


def without(
    store: ObjectStore, undone: Sequence[Change], version: Version, data: bytes | None = None
) -> Version:
    """`data` is the version's content, if the store lacks it. Raises ConflictError."""
    for change in reversed(undone):
        old, new = change.old, change.new
        if version.content == new.content:
            version, data = old, None
        elif version.content != old.content:
            if not all(stat.S_ISREG(each.mode) and each.blob for each in (old, new, version)):
                raise ConflictError(_why_not(change, version))
            before, after = store.read([old.blob, new.blob])
            data = next(store.read([version.blob])) if data is None else data
            data = (
                before
                if data == after
                else data
                if before == after
                else take_back(before, after, data)
            )
            mode = old.mode if version.mode == new.mode else version.mode
            version = version._replace(blob=store.save(data), mode=mode)
    return version


def _why_not(change: Change, version: Version) -> str:
    if not version.mode:
        return version.why_unsaved or "it has been deleted since"
    return f"others have written to it since it was {change.kind}"
