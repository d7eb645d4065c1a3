"""Overwrites a file in place, so that the next command can undo a write that was killed.

Every command imports this, so it stays light.
"""

import os

from cltree.core.errors import CltreeError
from cltree.core.lock import Lock
from cltree.core.state import log, make_private, state_dir

FORMAT_VERSION = 1
_PAGE = 4096  # A kill does not divide a write of one page.


def overwrite(path: str, data: bytes) -> None:
    """Keep the inode, and write all of the data or none. Raises OSError or CltreeError."""
    with _lock(), open(path, "r+b", buffering=0) as file:
        _mend()
        before = file.readall()
        inode = os.fstat(file.fileno()).st_ino
        header = b"%d %d %d %s\0" % (FORMAT_VERSION, inode, len(data), os.fsencode(path))
        try:
            _save("old", before)
            _save("new", header + data)
        except BaseException:
            _clear()
            raise
        try:
            fill(file.fileno(), data)
        except BaseException:
            try:
                _undo(file.fileno(), before)
            except OSError as error:
                cause = f"{error.strerror}; its old content is in {_set_aside()}"
                raise OSError(error.errno, cause) from None
            _clear()
            raise
        _clear()


def mend() -> str | None:
    """Undo an interrupted write, if there is one. Gives a line for the user."""
    if not os.path.exists(_journal("old")):
        return None
    try:
        with _lock():
            return _mend()
    except (CltreeError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        return f"cannot undo an interrupted write: {cause}; the old content is in {_journal('old')}"


def fill(descriptor: int, data: bytes) -> None:
    _put(descriptor, data, 0)
    os.ftruncate(descriptor, len(data))
    os.fsync(descriptor)


def _mend() -> str | None:
    try:
        with open(_journal("old"), "rb") as old, open(_journal("new"), "rb") as new:
            before, (header, _, data) = old.read(), new.read().partition(b"\0")
    except FileNotFoundError:
        before = header = data = b""
    message = None
    match header.split(b" ", 3):
        case [version, *_] if version.isdigit() and int(version) > FORMAT_VERSION:
            raise OSError(0, "it was begun by a newer cltree")
        case [_, inode, size, name] if inode.isdigit() and size == b"%d" % len(data):
            message = _mend_file(os.fsdecode(name), int(inode), before, data)
    _clear()  # With half a journal, the file had not been touched yet.
    if message:
        log(message)
    return message


def _mend_file(path: str, inode: int, before: bytes, data: bytes) -> str | None:
    cause = "it has changed since"
    try:
        if os.stat(path).st_ino == inode:
            with open(path, "r+b", buffering=0) as file:
                now = file.readall()
                if now in (before, data):
                    return None
                if _is_torn(now, before, data):
                    _undo(file.fileno(), before)
                    return f"a write of {path} was interrupted; it has its old content again"
    except OSError as error:
        cause = str(error.strerror)
    kept = f"its old content is in {_set_aside()}"
    return f"a write of {path} was interrupted, and not undone ({cause}); {kept}"


def _is_torn(now: bytes, before: bytes, data: bytes) -> bool:
    """Whether it is a start of the new content, then the rest of the old, and nothing else."""
    same, limit = 0, min(len(now), len(data))
    for step in (_PAGE, 1):
        while same + step <= limit and now[same : same + step] == data[same : same + step]:
            same += step
    return len(now) >= len(before) and now[same:] == before[same:]


def _undo(descriptor: int, before: bytes) -> None:
    """From the end backwards, so that a kill here leaves what `_is_torn` knows."""
    os.ftruncate(descriptor, len(before))
    for start in reversed(range(0, len(before), _PAGE)):
        if os.pread(descriptor, _PAGE, start) != (page := before[start : start + _PAGE]):
            _put(descriptor, page, start)
    os.fsync(descriptor)


def _put(descriptor: int, data: bytes, start: int) -> None:
    written = 0
    while written < len(data):
        written += os.pwrite(descriptor, memoryview(data)[written:], start + written)


def _journal(part: str) -> str:
    """In the state folder, where it is found whichever of the file's names is used next."""
    return os.path.join(state_dir(), f"write.{part}")


def _lock() -> Lock:
    """Held for the whole of a write, so whoever gets it knows that a journal's writer is dead."""
    make_private(state_dir())
    return Lock(_journal("lock"))


def _save(part: str, data: bytes) -> None:
    with open(os.open(_journal(part), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _set_aside() -> str:
    kept = _journal(f"{os.urandom(6).hex()}.old")
    os.rename(_journal("old"), kept)
    _clear()
    return kept


def _clear() -> None:
    for part in ("new", "old"):
        if os.path.lexists(_journal(part)):
            os.unlink(_journal(part))
