"""Reading one folder. A stamp is a number that holds an entry's kind and changes with its data."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable

from cltree.workspace.placeholders import is_placeholder
from cltree.workspace.tree.model import Kind

KIND_BITS = 0b11
SIZE_BITS = 0xFFFF << 2
FOLDER_STAMP = int(Kind.FOLDER)
_KINDS = {stat.S_IFREG: int(Kind.FILE), stat.S_IFLNK: int(Kind.LINK)}


def read_folder(path: str, names: Iterable[str] | None = None) -> dict[str, os.stat_result]:
    """Look at a folder's entries, or only those named. A folder that is gone has none."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) or os.path.islink(path):
            return {}
        raise
    found = {}
    try:
        for name in os.listdir(descriptor) if names is None else names:
            try:
                status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
            except PermissionError:
                if not os.access(path, os.X_OK):
                    raise
            except OSError:
                continue
            else:
                # Like git, leave out sockets, pipes and devices.
                if stat.S_ISDIR(status.st_mode) or stat.S_IFMT(status.st_mode) in _KINDS:
                    may_be_placeholder = not status.st_size or name[0] == "."
                    if not (may_be_placeholder and is_placeholder(f"{path}/{name}", status)):
                        found[name] = status
    finally:
        os.close(descriptor)
    return found


def stamp_of(status: os.stat_result) -> int:
    kind = _KINDS.get(stat.S_IFMT(status.st_mode))
    if kind is None:
        return FOLDER_STAMP
    mixed = hash((status.st_mtime_ns, status.st_size, status.st_ino)) >> 4  # Fits a smaller int.
    return mixed & ~(SIZE_BITS | KIND_BITS) | status.st_size << 2 & SIZE_BITS | kind


def kinds_in(path: str) -> dict[str, int]:
    return {name: stamp_of(status) & KIND_BITS for name, status in read_folder(path).items()}
