"""Bytes as text and back without loss, and comparison that is blind to line ends."""

from __future__ import annotations

import hashlib
import re

from cltree.core.errors import CltreeError
from cltree.core.text import BOM
from cltree.core.wording import printable


class NotTextError(CltreeError):
    """The file is binary, or UTF-16."""


def require_text(text: str, path: object) -> None:
    if "\0" in text:
        raise NotTextError(printable(f"{path}:1: not UTF-8 text; save it as UTF-8"))


def from_utf8(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def to_utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def plain(text: str) -> str:
    return text if "\0" in text else text.removeprefix(BOM).replace("\r\n", "\n")


def with_line_ends_of(model: str, text: str) -> str:
    is_crlf = 2 * model.count("\r\n") > model.count("\n") and "\0" not in text
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if is_crlf else text


def digest(text: str) -> str:
    return "sha256:" + hashlib.sha256(to_utf8(plain(text))).hexdigest()


def code_span(text: str) -> str:
    """A Markdown code span that no name can end early."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, gap = "`" * (longest + 1), " " * bool(longest)
    return f"{fence}{gap}{printable(text)}{gap}{fence}"
