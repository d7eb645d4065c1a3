"""Keeps the stored session text in step with its sources."""

from __future__ import annotations

import os
from pathlib import Path

from cltree.context.handoff.delivery import LOCAL_BASE, LOCAL_FILE, SESSION_FILE, compose_from
from cltree.context.handoff.file import ACTIVE
from cltree.context.handoff.layers import read_sources
from cltree.context.ignored import ignored_among, write_ignored
from cltree.context.library.agentfile import load_agentfile
from cltree.context.paths import read_file, real_name, real_path
from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError


def refresh(root: Path) -> bool:
    """Whether a file had to be written."""
    outdated = _outdated(root)
    for path, data in outdated.items():
        if data is None:
            (root / real_name(root, path)).unlink()
        elif path != SESSION_FILE:
            write_ignored(root, path, data)
        elif (root / path).is_symlink():  # What it leads to is somebody's work.
            raise CltreeError(f"refusing {path}: it is a link; remove it")
        else:
            write_atomically(root / real_path(root, path), data)
    return bool(outdated)


def is_current(root: Path) -> bool:
    return not _outdated(root)


def stored(root: Path, path: str = SESSION_FILE) -> bytes:
    found = read_file(root, path)
    return found[0] if found else b""


def _outdated(root: Path) -> dict[str, bytes | None]:
    """What each file should hold instead. None if it should go."""
    if load_agentfile(root) is None:
        return {}
    sources = read_sources(root)[0]
    ignored = ignored_among(root, [SESSION_FILE, *(source.path for source in sources)])
    whole = shared = compose_from(sources, []).text.encode()
    if ignored and SESSION_FILE not in ignored:
        # As in a clone that lacks the ignored files: with no handoff, it names no harness.
        unnamed = "harness" if ACTIVE in ignored else ""
        public = [each for each in sources if each.path not in ignored and each.layer != unnamed]
        shared = compose_from(public, []).text.encode()
    outdated: dict[str, bytes | None] = {SESSION_FILE: shared} if stored(root) != shared else {}
    for path, data in ((LOCAL_FILE, whole), (LOCAL_BASE, shared)):
        exists = os.path.lexists(root / path)
        if whole == shared and exists:
            outdated[path] = None
        elif whole != shared and not (exists and stored(root, path) == data):
            outdated[path] = data
    return outdated
