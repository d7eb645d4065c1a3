"""When a file was born, which Python does not tell on Linux."""

from __future__ import annotations

import os
import struct
from collections.abc import Callable
from functools import cache

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX = struct.Struct("=I76xqI164x")  # The mask, and the time of birth.


def is_settled(status: os.stat_result, now: int) -> bool:
    """A file written within this tick of its disk's clock may change again and keep its times."""
    return now - status.st_ctime_ns >= (15 * 10**6 if status.st_ctime_ns % 10**9 else 2 * 10**9)


def birth_ns(path: str, status: os.stat_result) -> int:
    """Zero where the system does not record it."""
    import ctypes  # Slow to import, and most hooks never ask.

    statx = _statx()
    if statx is None:
        return int(getattr(status, "st_birthtime", 0) * 1e9)
    answer = ctypes.create_string_buffer(_STATX.size)
    if statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, answer):
        return 0
    mask, seconds, nanoseconds = _STATX.unpack(answer.raw)
    return int(seconds * 10**9 + nanoseconds) if mask & _STATX_BTIME else 0


@cache
def _statx() -> Callable[..., int] | None:
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
