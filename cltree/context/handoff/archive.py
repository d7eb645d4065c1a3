"""Timestamped copies of handoffs and harnesses, so that none is ever deleted."""

from __future__ import annotations

import os
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

from cltree.context.ignored import ignored_among, write_ignored
from cltree.context.paths import read_file, real_path
from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError
from cltree.core.wording import printable


def keep_copy(root: Path, path: str, folder: str) -> str:
    """Returns the copy's path. The caller keeps other writers out."""
    found = read_file(root, path)
    if found is None:
        raise CltreeError(f"cannot archive {printable(path)}: it is gone")
    stamp, suffix = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}", PurePosixPath(path).suffix
    ignored = ignored_among(root, [path, f"{folder}/{stamp}{suffix}"])
    must_hide = ignored == {path}
    folder += "/local" * must_hide
    copy, number = f"{folder}/{stamp}{suffix}", 1
    while os.path.lexists(root / copy):
        number += 1
        copy = f"{folder}/{stamp}_{number:03}{suffix}"  # Sorts after the first of that second.
    if must_hide:
        write_ignored(root, copy, found[0], mode=found[1])
    else:
        write_atomically(root / real_path(root, copy), found[0], mode=found[1])
    return copy
