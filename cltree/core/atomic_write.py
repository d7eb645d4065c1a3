"""Writes all of a file or none of it."""

from __future__ import annotations

import errno
import os
import stat
from contextlib import suppress

from cltree.core.errors import CltreeError
from cltree.core.write_journal import fill, overwrite
from cltree.core.xattrs import copy_access_list, get_xattr, list_xattrs, set_xattr


def write_atomically(path: str | os.PathLike[str], data: bytes, *, mode: int | None = None) -> None:
    """Write all of the data or none, or raise CltreeError. Missing folders are created.

    Links and the owner are kept, and so is the mode unless one is given.
    """
    try:
        _write(os.path.realpath(path), data, mode)
    except OSError as error:
        raise CltreeError(f"cannot write {path}: {error.strerror}") from None


def _write(path: str, data: bytes, mode: int | None) -> None:
    try:
        old = os.stat(path)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        _replace(path, data, None, mode)
        return
    if not stat.S_ISREG(old.st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file")
    if not os.access(path, os.W_OK):  # A rename would not ask.
        raise OSError(errno.EACCES, "it is read-only")
    if old.st_nlink > 1 or not _replace(path, data, old, mode):
        overwrite(path, data)
        if mode is not None:
            os.chmod(path, mode)


def _replace(path: str, data: bytes, old: os.stat_result | None, mode: int | None) -> bool:
    """Rename a finished copy over the file, unless the copy cannot be given the same owner."""
    if mode is None and old:
        mode = stat.S_IMODE(old.st_mode)
    copy = _write_beside(path, data, "new", 0o666 if mode is None else 0o600)
    try:
        if old:
            if not _give_owner(copy, old):
                return False
            _copy_attributes(path, copy)
        if mode is not None:
            os.chmod(copy, mode)  # After the owner, since changing that clears setuid.
        os.replace(copy, path)
        return True
    finally:
        with suppress(FileNotFoundError):
            os.unlink(copy)


def _write_beside(path: str, data: bytes, suffix: str, mode: int) -> str:
    copy = os.path.join(os.path.dirname(path), f".cltree-{os.urandom(6).hex()}.{suffix}")
    descriptor = os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        fill(descriptor, data)
    except BaseException:
        os.unlink(copy)
        raise
    finally:
        os.close(descriptor)
    return copy


def _give_owner(copy: str, old: os.stat_result) -> bool:
    new = os.stat(copy)
    try:
        if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            os.chown(copy, old.st_uid, old.st_gid)
    except OSError:
        return False
    return True


def _copy_attributes(path: str, copy: str) -> None:
    """Extended attributes, which hold access lists on Linux and Finder's tags on macOS."""
    with suppress(OSError):
        for name in list_xattrs(path):
            with suppress(OSError):
                set_xattr(copy, name, get_xattr(path, name))
    with suppress(OSError):
        copy_access_list(path, copy)
