"""Reads a file of the project for showing, whatever it turns out to be."""

from __future__ import annotations

import os
import re
import stat
import time

from cltree.claude.guard.editing import read_file
from cltree.core.errors import CltreeError
from cltree.core.text import TextFile, decode

LARGEST_BYTES = 250_000_000
_SAMPLE_BYTES = 8000
_CLOCK_TICK_SECONDS = 0.01
_LABELS = {
    "utf-8": "",
    "cp932": "Shift-JIS",
    "euc_jis_2004": "EUC-JP",
    "gb18030": "GB18030",
    "big5hkscs": "Big5",
    "cp949": "EUC-KR",
}


def stamp(root: str, path: str) -> tuple[int, ...]:
    """Differs whenever the file may have."""
    values: list[int] = []
    for look in (os.lstat, os.stat):
        try:
            status = look(os.path.join(root, path))
        except OSError:
            break
        values += (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return tuple(values)


def settled_stamp(root: str, path: str) -> tuple[int, ...]:
    """Take this before reading. Writes in one tick of the clock look alike, so it waits one out."""
    values = stamp(root, path)
    if values and abs(time.time() - values[-1] / 1e9) < 2 * _CLOCK_TICK_SECONDS:
        time.sleep(_CLOCK_TICK_SECONDS)
    return values


def mode(root: str, path: str) -> int:
    """Zero if there is no such file."""
    try:
        return os.lstat(os.path.join(root, path)).st_mode
    except OSError:
        return 0


def link_target(root: str, path: str) -> str | None:
    folder, name = os.path.split(path)
    try:
        return os.readlink(os.path.join(_inside(root, folder), name))
    except OSError:
        return None


def leads_out(root: str, path: str) -> bool:
    root = os.path.realpath(root)
    return os.path.commonpath([root, os.path.realpath(os.path.join(root, path))]) != root


def read(root: str, path: str) -> bytes | None:
    """None if there is no such file."""
    real = _inside(root, path)
    try:
        if stat.S_ISDIR(os.stat(real).st_mode):
            raise CltreeError("This is a folder")
        return read_file(real, LARGEST_BYTES)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise CltreeError(f"Cannot read it: {error.strerror}") from None
    except CltreeError as error:
        raise CltreeError(str(error).replace(f"cannot read {real}", "Cannot read it")) from None


def as_text(data: bytes) -> TextFile | None:
    """None if it is binary."""
    sample = data[:_SAMPLE_BYTES]
    return None if b"\0" in sample and "\0" in decode(sample) else TextFile(data)


def encoding_label(file: TextFile) -> str:
    """Nothing for UTF-8."""
    if file.encoding in ("latin-1", "cp1252"):  # They agree on all that Latin-1 has.
        return "Windows-1252" if re.search(r"[^\0-\xff]", file.text) else "Latin-1"
    return _LABELS.get(file.encoding, file.encoding[:6].upper())


def _inside(root: str, path: str) -> str:
    if leads_out(root, path):
        raise CltreeError("Not shown: a link leads out of the project")
    return os.path.realpath(os.path.join(root, path))
