"""Reading and replacing a project's files without following any link."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cltree.turns.model import ABSENT, Version, folders_of, why_not_to_save
from cltree.turns.snapshot import exact_mode
from cltree.turns.store import blob_name

_NO_SUCH_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


def read(root: str, path: str) -> tuple[Version, bytes]:
    """A folder counts as absent, and so does whatever is behind a link."""
    try:
        with _parent(root, path) as (folder, name):
            status = os.lstat(name, dir_fd=folder)
            if stat.S_ISDIR(status.st_mode):
                return ABSENT, b""
            if reason := why_not_to_save(path, status.st_size):
                return Version(why_unsaved=reason), b""
            if stat.S_ISLNK(status.st_mode):
                data = os.fsencode(os.readlink(name, dir_fd=folder))
            elif stat.S_ISREG(status.st_mode):
                flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                with open(os.open(name, flags, dir_fd=folder), "rb") as file:
                    data = file.read()
            else:
                return Version(why_unsaved="it is not a regular file"), b""
    except OSError as error:
        is_absent = error.errno in _NO_SUCH_FOLDER
        return ABSENT if is_absent else Version(why_unsaved="it cannot be read"), b""
    return Version(exact_mode(status), blob_name(data)), data


def obstacle(root: str, path: str, leaving: set[str]) -> str:
    """What would still be in a file's way once some others are removed."""
    for folder in folders_of(path):
        whole = os.path.join(root, folder)
        if os.path.islink(whole) or (os.path.exists(whole) and not os.path.isdir(whole)):
            return "" if folder in leaving else f"{folder} is no longer a folder"
    whole = os.path.join(root, path)
    if os.path.islink(whole):
        return ""
    for inner, folders, files in os.walk(whole):
        links = [name for name in folders if os.path.islink(os.path.join(inner, name))]
        if any(os.path.relpath(f"{inner}/{name}", root) not in leaving for name in files + links):
            return "it is now a folder with other files in it"
    return ""


def remove(root: str, path: str) -> None:
    """Also removes the folders that this empties."""
    with _parent(root, path) as (folder, name):
        os.unlink(name, dir_fd=folder)
    with suppress(OSError):
        for emptied in reversed(folders_of(path)):
            with _parent(root, emptied) as (folder, name):
                os.rmdir(name, dir_fd=folder)


def write(root: str, path: str, mode: int, data: bytes) -> None:
    copy = f".cltree-{os.urandom(6).hex()}.new"
    with _parent(root, path, creates=True) as (folder, name):
        try:
            old = None
            with suppress(FileNotFoundError):
                old = os.lstat(name, dir_fd=folder)
            if stat.S_ISLNK(mode):
                os.symlink(data, copy, dir_fd=folder)
            else:
                _create(folder, copy, mode, data, old)
            if old and stat.S_ISDIR(old.st_mode):
                for inner, _, _ in os.walk(os.path.join(root, path), topdown=False):
                    os.rmdir(inner)
            os.replace(copy, name, src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(copy, dir_fd=folder)


def _create(folder: int, name: str, mode: int, data: bytes, old: os.stat_result | None) -> None:
    descriptor = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
    with open(descriptor, "wb") as file:
        file.write(data)
        file.flush()
        if old:
            with suppress(OSError):
                os.fchown(descriptor, old.st_uid, old.st_gid)
        os.fchmod(descriptor, stat.S_IMODE(mode))
        os.fsync(descriptor)


@contextmanager
def _parent(root: str, path: str, *, creates: bool = False) -> Iterator[tuple[int, str]]:
    *folders, name = path.split("/")
    descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for folder in folders:
            if creates:
                with suppress(FileExistsError):
                    os.mkdir(folder, dir_fd=descriptor)
            inner = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=descriptor)
            os.close(descriptor)
            descriptor = inner
        yield descriptor, name
    finally:
        os.close(descriptor)
