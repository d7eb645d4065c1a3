"""Keeps the stored session text in step with its sources."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from cltree.context.generated import loss_note, lost_lines
from cltree.context.handoff.delivery import LOCAL_BASE, LOCAL_FILE, SESSION_FILE, compose_from
from cltree.context.handoff.file import ACTIVE
from cltree.context.handoff.graph import SYSTEM_GRAPH
from cltree.context.handoff.layers import Source, read_sources
from cltree.context.handoff.sameness import follows, says_the_same
from cltree.context.ignored import ignored_among, write_backup, write_ignored
from cltree.context.library.agentfile import load_agentfile
from cltree.context.paths import BACKUPS, read_file, real_name, real_path
from cltree.context.text import digest, from_utf8
from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError
from cltree.core.wording import printable, tell

# The digest of what this clone last wrote, which therefore holds nobody's edit.
_LAST_WRITTEN = f"{BACKUPS}/session-context.sha256"
_MARKER = re.compile(r"<!-- cltree:session-context version=\d+ -->")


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
            _save_what_would_be_lost(root, from_utf8(data))
            write_atomically(root / real_path(root, path), data)
            write_backup(root, _LAST_WRITTEN, digest(from_utf8(data)).encode())
    return bool(outdated)


def is_current(root: Path) -> bool:
    return not _outdated(root)


def outdated_paths(root: Path) -> list[str]:
    return list(_outdated(root))


def stored(root: Path, path: str = SESSION_FILE) -> bytes:
    found = read_file(root, path)
    return found[0] if found else b""


def _outdated(root: Path) -> dict[str, bytes | None]:
    """What each file should hold instead. None if it should go."""
    if load_agentfile(root) is None:
        return {}
    public = sources = read_sources(root)[0]
    ignored = ignored_among(root, [SESSION_FILE, *(source.path for source in sources)])
    whole = shared = compose_from(sources, []).text.encode()
    if ignored and SESSION_FILE not in ignored:
        # As in a clone that lacks the ignored files: with no handoff, it names no harness.
        unnamed = "harness" if ACTIVE in ignored else ""
        public = [each for each in sources if each.path not in ignored and each.layer != unnamed]
        shared = compose_from(public, []).text.encode()
    old, is_all_shared = stored(root), whole == shared
    outdated: dict[str, bytes | None] = {}
    if _is_current(old, shared, public):
        shared = old  # The hook compares the base with it, byte for byte.
    else:
        outdated[SESSION_FILE] = shared
    for path, data, used in ((LOCAL_FILE, whole, sources), (LOCAL_BASE, shared, public)):
        exists = os.path.lexists(root / path)
        if is_all_shared:
            outdated |= {path: None} if exists else {}
        elif outdated or not (exists and _is_current(stored(root, path), data, used)):
            outdated[path] = data
    return outdated


def _is_current(stored: bytes, composed: bytes, sources: list[Source]) -> bool:
    text = from_utf8(stored)
    return says_the_same(text, from_utf8(composed)) or follows(text, sources)


def _save_what_would_be_lost(root: Path, new: str) -> None:
    data = stored(root)
    old = from_utf8(data)
    if not old or digest(old).encode() == stored(root, _LAST_WRITTEN):
        return
    known = [new, *(source.text for source in read_sources(root)[0])]
    with suppress(CltreeError):  # The file also has the drafted lines, which are not delivered.
        known.append(from_utf8(stored(root, SYSTEM_GRAPH)))
    if lost := lost_lines(_MARKER.sub("", old), "\n".join(known)):
        copy = f"{BACKUPS}/session-context-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.md.txt"
        write_backup(root, copy, data)
        tell(printable(loss_note(SESSION_FILE, lost, copy)))
