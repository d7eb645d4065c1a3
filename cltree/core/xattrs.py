"""Extended attributes, which Python has on Linux only."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def list_xattrs(file: str | int) -> list[str]:
    return list(_calls().listxattr(file))


def get_xattr(file: str | int, name: str) -> bytes:
    return bytes(_calls().getxattr(file, name))


def set_xattr(file: str | int, name: str, value: bytes) -> None:
    _calls().setxattr(file, name, value)


def remove_xattr(file: str | int, name: str) -> None:
    _calls().removexattr(file, name)


def _calls() -> Any:
    if hasattr(os, "listxattr"):
        return os
    import xattr

    return xattr
