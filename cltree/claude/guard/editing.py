"""Reads a file and edits its text, keeping its line ends."""

from __future__ import annotations

import os
import stat
from bisect import bisect_left
from itertools import accumulate

from cltree.core.errors import CltreeError
from cltree.core.text import TextFile
from cltree.core.wording import format_size


def read_file(path: str, limit_bytes: int) -> bytes:
    """The bytes of a regular file. Nothing else is opened, since that could wait for ever."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise CltreeError(f"cannot read {path}: it is not a regular file")
        if status.st_size > limit_bytes:
            raise CltreeError(f"cannot read {path}: it is over {format_size(limit_bytes)}")
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return file.read()
    except OSError as error:
        raise CltreeError(f"cannot read {path}: {error.strerror}") from None


def rewritten(old: TextFile, data: bytes) -> bytes:
    """New content in the old file's form. Line ends stay as given if the file mixes them."""
    new = TextFile(data)
    if old.is_binary or new.is_binary:
        return data
    text = new.text if new.mark else data.decode("utf-8", "surrogateescape")
    line_ends = _line_ends(old.text)
    if len(line_ends) == 1:
        text = with_line_feeds(text).replace("\n", line_ends[0])
    return old.encode(text)


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n")


def occurrences(text: str, old: str) -> int:
    """0, 1, or 2 for more. Those that overlap count, as either could be the one meant."""
    if not old:
        return int(not text)
    text, old = _searchable(text, old)
    first = text.find(old)
    return 0 if first < 0 else 1 + (text.find(old, first + 1) >= 0)


def replace(text: str, old: str, new: str) -> str:
    """Replace every occurrence, whatever its line ends. All around it stays as it is."""
    if not old:
        return text or new
    plain, old = _searchable(text, old)
    new = with_line_feeds(new)
    usual = _line_ends(text) or ["\n"]
    if len(usual) == 1:
        edited = plain.replace(old, new if usual != ["\r"] else new.replace("\n", "\r"))
        return edited.replace("\n", usual[0])
    dropped_returns = list(accumulate(len(line) + 1 for line in text.split("\r\n")[:-1]))
    pieces, done, start = [], 0, plain.find(old)
    while start >= 0:
        end = start + len(old)
        first, last = (at + bisect_left(dropped_returns, at + 1) for at in (start, end))
        line_end = (_line_ends(text[first:last]) if "\n" in old else usual)[0]
        pieces += [text[done:first], new.replace("\n", line_end)]
        done, start = last, plain.find(old, end)
    return "".join([*pieces, text[done:]])


def _searchable(text: str, old: str) -> tuple[str, str]:
    old = with_line_feeds(old)
    return with_line_feeds(text), old if "\n" in text else old.replace("\n", "\r")


def _line_ends(text: str) -> list[str]:
    """Those in use, commonest first. A lone CR ends a line only where nothing else does."""
    if "\n" not in text:
        return ["\r"] if "\r" in text else []
    pairs = text.count("\r\n")
    counts = {"\n": text.count("\n") - pairs, "\r\n": pairs}
    return sorted(filter(counts.__getitem__, counts), key=lambda end: -counts[end])
