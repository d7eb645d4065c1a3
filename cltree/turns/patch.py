"""A turn as a patch, in the form that `git apply` takes."""

from __future__ import annotations

import os
import re
import stat
import zlib
from base64 import b85encode
from collections.abc import Iterator
from string import ascii_lowercase, ascii_uppercase

from cltree.core.diff import FileDiff
from cltree.turns.model import ABSENT, Change, Version
from cltree.turns.snapshots.attributes import usual_mode
from cltree.workspace.object_store import ObjectStore

_ESCAPES = dict(zip('\a\b\t\n\v\f\r"\\', 'abtnvfr"\\', strict=True))
_LENGTHS = ascii_uppercase + ascii_lowercase
"""The first letter of a line of binary data says how many bytes it holds."""


def make_patch(store: ObjectStore, root: str, changes: list[Change]) -> bytes:
    """Of the changes that were saved."""
    files: list[tuple[str, Version, Version]] = []
    for change in sorted(changes, key=lambda change: os.fsencode(change.path)):
        path, old, new = change[:3]
        path = os.path.relpath(path, root) if os.path.isabs(path) else path
        if not change.is_saved or change.is_plain_folder:
            continue
        if change.kind == "modified" and stat.S_ISLNK(old.mode) != stat.S_ISLNK(new.mode):
            files += [(path, old, ABSENT), (path, ABSENT, new)]
        elif (_mode(old), old.blob) != (_mode(new), new.blob):
            files.append((path, old, new))
    blobs = store.read([side.blob for _, *sides in files for side in sides if side.blob])
    parts: list[str] = []
    for path, old, new in files:
        before, after = (next(blobs) if side.blob else b"" for side in (old, new))
        parts += _file_patch(path, old, new, before, after)
    return "".join(parts).encode("latin-1")  # Each character stands for one byte.


def _file_patch(
    path: str, old: Version, new: Version, before: bytes, after: bytes
) -> Iterator[str]:
    names = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield f"diff --git {names[0]} {names[1]}\n"
    if not old.blob:
        yield f"new file mode {_mode(new)}\n"
    elif not new.blob:
        yield f"deleted file mode {_mode(old)}\n"
    elif _mode(old) != _mode(new):
        yield f"old mode {_mode(old)}\nnew mode {_mode(new)}\n"
    if old.blob != new.blob:
        ids = "..".join(side.blob or "0" * 40 for side in (old, new))
        yield f"index {ids}{f' {_mode(old)}' * (_mode(old) == _mode(new))}\n"
    if before == after:
        return
    if b"\0" in before or b"\0" in after:
        yield from ("GIT binary patch\n", *_literal(after), *_literal(before))
        return
    for sign, name, side in zip(("---", "+++"), names, (old, new), strict=True):
        end = "\t" * (" " in name)  # Or the name would seem to end at its space.
        yield f"{sign} {name}{end}\n" if side.blob else f"{sign} /dev/null\n"
    for line in FileDiff(before.decode("latin-1"), after.decode("latin-1")).unified():
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _mode(version: Version) -> str:
    return f"{usual_mode(version.mode, stat.S_IWGRP | stat.S_IWOTH):o}" if version.blob else ""


def _quoted(name: str) -> str:
    def escape(found: re.Match[str]) -> str:
        return "\\" + _ESCAPES.get(found[0], f"{ord(found[0]):03o}")

    escaped = re.sub(r'[^ -~]|["\\]', escape, os.fsencode(name).decode("latin-1"))
    return name if escaped == name else f'"{escaped}"'


def _literal(data: bytes) -> Iterator[str]:
    packed = zlib.compress(data)
    yield f"literal {len(data)}\n"
    for start in range(0, len(packed), len(_LENGTHS)):
        part = packed[start : start + len(_LENGTHS)]
        yield f"{_LENGTHS[len(part) - 1]}{b85encode(part, pad=True).decode()}\n"
    yield "\n"
