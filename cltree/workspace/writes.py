"""Asks a checkout's running watcher which files have been written. A step then needs no scan."""

from __future__ import annotations

import json
import os
import zlib
from contextlib import closing, suppress

from cltree.core.local_socket import connect, receive_all, socket_path

_ANSWER_SECONDS = 0.3


def watcher_socket(root: str) -> str:
    return socket_path(f"watcher-{zlib.crc32(os.fsencode(root)):08x}")


def files_written(root: str, since: int) -> tuple[int, list[str]] | None:
    """With the time up to which that holds. None if more may have happened, or nobody watches."""
    try:
        with closing(connect(watcher_socket(root), _ANSWER_SECONDS)) as watcher:
            watcher.sendall(json.dumps([root, since]).encode() + b"\n")
            answer = json.loads(receive_all(watcher))
    except ConnectionRefusedError:  # Its app has gone, and another's watcher may take its place.
        with suppress(OSError):
            os.unlink(watcher_socket(root))
        return None
    except (OSError, ValueError):
        return None
    return (answer[0], answer[1]) if answer else None
