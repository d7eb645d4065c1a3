"""Reads a file of the project for showing, whatever it turns out to be."""

from __future__ import annotations

import codecs
import os
import stat
import time
from typing import NamedTuple

from cltree.claude.guard.editing import Document, read_file
from cltree.core.errors import CltreeError

LARGEST_BYTES = 250_000_000
_SAMPLE_BYTES = 8000
_CLOCK_TICK_SECONDS = 0.01
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_ENCODINGS = {"utf-8": "", "latin-1": "Latin-1", "cp1252": "Windows-1252"}


class Text(NamedTuple):
    text: str
    encoding: str
    """Nothing for UTF-8."""


def stamp(root: str, path: str) -> tuple[int, ...]:
    """Differs whenever the file may have."""
    facts: list[int] = []
    for look in (os.lstat, os.stat):
        try:
            status = look(os.path.join(root, path))
        except OSError:
            break
        facts += (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return tuple(facts)


def settled_stamp(root: str, path: str) -> tuple[int, ...]:
    """Take this before reading. Writes in one tick of the clock look alike, so it waits one out."""
    facts = stamp(root, path)
    if facts and abs(time.time() - facts[-1] / 1e9) < 2 * _CLOCK_TICK_SECONDS:
        time.sleep(_CLOCK_TICK_SECONDS)
    return facts


def link_target(root: str, path: str) -> str | None:
    folder, name = os.path.split(path)
    try:
        return os.readlink(os.path.join(_inside(root, folder), name))
    except OSError:
        return None


def leads_out(root: str, path: str) -> bool:
    root = os.path.realpath(root)
    return os.path.commonpath([root, os.path.realpath(os.path.join(root, path))]) != root


def read(root: str, path: str, limit_bytes: int = LARGEST_BYTES) -> bytes | None:
    """None if there is no such file."""
    real = _inside(root, path)
    try:
        if stat.S_ISDIR(os.stat(real).st_mode):
            raise CltreeError("This is a folder")
        return read_file(real, limit_bytes)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise CltreeError(f"Cannot read it: {error.strerror}") from None
    except CltreeError as error:
        raise CltreeError(str(error).replace(f"cannot read {real}", "Cannot read it")) from None


def decode(data: bytes) -> Text | None:
    """None if it is binary."""
    sample = data[:_SAMPLE_BYTES]
    if b"\0" in sample and not data.startswith(_WIDE_MARKS):
        if not (mark := _missing_mark(sample)):
            return None
        data = mark + data
    document = Document(data)
    if "\0" in document.text[:_SAMPLE_BYTES]:
        return None
    return Text(document.text, _ENCODINGS.get(document.encoding, document.encoding[:6].upper()))


def _missing_mark(sample: bytes) -> bytes:
    """Western text in UTF-16 has a zero in every other byte."""
    for mark, encoding, high in (
        (codecs.BOM_UTF16_LE, "utf-16-le", sample[1::2]),
        (codecs.BOM_UTF16_BE, "utf-16-be", sample[::2]),
    ):
        letters = "".join(sample.decode(encoding, "ignore").split())
        if high.count(0) > max(len(high) * 0.8, 2) and letters.isprintable():
            return mark
    return b""


def _inside(root: str, path: str) -> str:
    if leads_out(root, path):
        raise CltreeError("Not shown: a link leads out of the project")
    return os.path.realpath(os.path.join(root, path))
