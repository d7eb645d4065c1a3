"""A file's mode, owner and extended attributes: reading them, and giving them back."""

from __future__ import annotations

import json
import os
import stat
from contextlib import suppress

from cltree.core.xattrs import get_xattr, list_xattrs, remove_xattr, set_xattr
from cltree.turns.model import Version

# Linux's access lists and Finder's tags are among these. The system sets the others itself.
_KEPT_XATTRS = (
    *("user.", "system.posix_acl_"),
    *("com.apple.metadata:", "com.apple.FinderInfo", "com.apple.quarantine"),
)


def attributes_of(whole: str, status: os.stat_result) -> Version:
    if stat.S_ISLNK(status.st_mode):
        return Version(stat.S_IFLNK, owner=owner_of(status))
    is_linked = stat.S_ISREG(status.st_mode) and status.st_nlink > 1
    xattrs = _xattrs(whole)
    return Version(
        status.st_mode,
        owner=owner_of(status),
        xattrs=json.dumps(xattrs, sort_keys=True) if xattrs else "",
        inode=status.st_ino * is_linked,
    )


def owner_of(status: os.stat_result) -> str:
    return f"{status.st_uid}:{status.st_gid}"


def ids_of(owner: str) -> tuple[int, int]:
    user, _, group = owner.partition(":")
    return int(user), int(group)


def give_attributes(descriptor: int, version: Version) -> None:
    """Rights that were meant for an owner or a group that cannot be given are withheld."""
    mode, (user, group) = stat.S_IMODE(version.mode), ids_of(version.owner)
    for ids in ((-1, group), (user, -1)):
        with suppress(OSError):
            os.fchown(descriptor, *ids)
    wanted = json.loads(version.xattrs or "{}")
    for name in _xattrs(descriptor).keys() - wanted.keys():
        with suppress(OSError):
            remove_xattr(descriptor, name)
    for name, value in wanted.items():
        try:
            set_xattr(descriptor, name, bytes.fromhex(value))
        except OSError:
            if name.startswith("system."):  # Without its list, the mode alone gives more.
                mode &= ~0o077
    status = os.fstat(descriptor)
    if status.st_gid != group:
        mode &= ~(stat.S_ISGID | 0o070) | (mode & 0o007) << 3
    if status.st_uid != user:
        mode &= ~stat.S_ISUID
    if stat.S_IMODE(status.st_mode) != mode:
        os.fchmod(descriptor, mode)


def usual_mode(mode: int, umask: int) -> int:
    if stat.S_ISLNK(mode):
        return stat.S_IFLNK
    return stat.S_IFREG | (0o777 if mode & stat.S_IXUSR else 0o666) & ~umask


def _xattrs(file: str | int) -> dict[str, str]:
    with suppress(OSError):
        names = (name for name in list_xattrs(file) if name.startswith(_KEPT_XATTRS))
        return {name: get_xattr(file, name).hex() for name in names}
    return {}
