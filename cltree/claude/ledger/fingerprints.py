"""Telling whether a file has changed: a cheap stamp first, and a digest if that differs."""

import os
import stat
import time

LARGEST_HASHED = 8 << 20
GONE, UNREADABLE, LARGE = "gone", "unreadable", "large"
NO_STAMP = 0
"""Matches nothing, so the file is hashed next time."""
GONE_STAMP = 1
_SECOND = 1_000_000_000
_CLOCK_TICK = 15_000_000


class Fingerprint:
    def __init__(self, digest: str, status: os.stat_result | None, data: bytes | None) -> None:
        self.digest = digest
        self.data = data
        self.modified_at = status.st_mtime_ns if status else 0
        self.changed_at = status.st_ctime_ns if status else 0
        self.stamp = _settled_stamp(status) if status else GONE_STAMP


def stamp_of(path: bytes) -> int:
    try:
        return _stamp(os.stat(path))
    except OSError:
        return GONE_STAMP


def fingerprint(path: bytes) -> Fingerprint:
    try:
        status = os.stat(path)
    except OSError as error:
        return Fingerprint(UNREADABLE if isinstance(error, PermissionError) else GONE, None, None)
    if not stat.S_ISREG(status.st_mode):
        return Fingerprint(UNREADABLE, status, None)
    if status.st_size > LARGEST_HASHED:
        return Fingerprint(f"{LARGE} {_stamp(status)}", status, None)
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            data = file.read(LARGEST_HASHED) or b""
    except OSError:
        return Fingerprint(UNREADABLE, status, None)
    return Fingerprint(digest_of(data), status, data)


def digest_of(data: bytes) -> str:
    from hashlib import blake2b  # Loads OpenSSL, which most hooks never need.

    return blake2b(data, digest_size=16).hexdigest()


def text_digest_of(text: str | bytes | None) -> str | None:
    """A digest of text as Claude Code reports it, which is with plain line ends."""
    try:
        text = text.decode() if isinstance(text, bytes) else text
        if text is None:
            return None
        return digest_of(text.removeprefix("\ufeff").replace("\r\n", "\n").encode())
    except UnicodeError:
        return None


def _stamp(status: os.stat_result) -> int:
    # No program can put the ctime back, so new content under the old mtime shows.
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino))


def _settled_stamp(status: os.stat_result) -> int:
    """A file written within this tick of its disk's clock may change again and keep its stamp."""
    tick = _CLOCK_TICK if status.st_ctime_ns % _SECOND else 2 * _SECOND
    if time.time_ns() - status.st_ctime_ns < tick:
        return NO_STAMP
    return _stamp(status)
