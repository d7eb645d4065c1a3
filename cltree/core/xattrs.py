"""Extended attributes, which Python has on Linux only, and the access lists of macOS."""

from __future__ import annotations

import os
import posix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_COPYFILE_ACL = 1


def list_xattrs(file: str | int) -> list[str]:
    return list(_calls().listxattr(file))


def get_xattr(file: str | int, name: str) -> bytes:
    return bytes(_calls().getxattr(file, name))


def set_xattr(file: str | int, name: str, value: bytes) -> None:
    _calls().setxattr(file, name, value)


def remove_xattr(file: str | int, name: str) -> None:
    _calls().removexattr(file, name)


def copy_access_list(source: str, target: str, folder: int | None = None) -> None:
    """On macOS it is no extended attribute. Python has copyfile(3) there, for shutil."""
    if copy := getattr(posix, "_fcopyfile", None):
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK

        def opener(path: str, _: int) -> int:
            return os.open(path, flags, dir_fd=folder)

        with open(source, "rb", opener=opener) as old, open(target, "rb", opener=opener) as new:
            copy(old.fileno(), new.fileno(), _COPYFILE_ACL)


def _calls() -> Any:
    if hasattr(os, "listxattr"):
        return os
    import xattr

    return xattr
