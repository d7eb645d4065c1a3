"""Bytes as text, and back. Hooks import this, so chardet is imported only when needed."""

from __future__ import annotations

import re
from contextlib import suppress
from json import detect_encoding

from cltree.core.errors import CltreeError

BOM = "\ufeff"
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_EAST_ASIAN = ("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949")
_ENCODINGS = ("ascii", "iso8859-1", "cp1252", *_UNICODE, *_EAST_ASIAN)
_NAMES = {"ascii": "utf-8", "utf-8-sig": "utf-8", "iso8859-1": "latin-1"}


def decode(data: bytes) -> str:
    """Any file, for reading only."""
    return data.decode(_encoding_of(data), "replace").removeprefix(BOM)


def decode_unicode(data: bytes, errors: str = "strict") -> str:
    """A format that is UTF-8, UTF-16 or UTF-32 by its rules. Quick enough for a hook."""
    return data.decode(detect_encoding(data), errors)


class TextFile:
    """Decoded so that encoding it again gives the same bytes."""

    def __init__(self, data: bytes) -> None:
        self.encoding = _encoding_of(data)
        try:
            text = data.decode(self.encoding, "surrogateescape")
            self.mark = BOM * text.startswith(BOM)
            if self.encoding.endswith(("-le", "-be")):
                text.encode(self.encoding)
        except UnicodeError:  # Damaged UTF-16 or UTF-32 could not be written back as it was.
            self.encoding, self.mark, text = "utf-8", "", data.decode("utf-8", "surrogateescape")
        self.text = text.removeprefix(BOM)
        self.is_binary = "\0" in text if self.mark else b"\0" in data

    def encode(self, text: str) -> bytes:
        try:
            return (self.mark + text).encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError as error:
            cause = f"the file is {self.encoding}, which has no {error.object[error.start]!r}"
            raise CltreeError(cause) from None


def _encoding_of(data: bytes) -> str:
    """A codec that keeps the byte-order mark as a character, and so keeps the byte order."""
    if b"\0" not in data:  # Most files, at a fraction of chardet's cost.
        with suppress(UnicodeError):
            data.decode()
            return "utf-8"
    from chardet import detect

    found = detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS, compat_names=False)
    name = found["encoding"] or "utf-8"  # Binary data has none.
    if name in ("utf-16", "utf-32"):
        return name + ("-le" if data[0] == 0xFF else "-be")
    if name in _EAST_ASIAN and not _is_east_asian(data, name):
        name = "cp1252"
    if name in ("iso8859-1", "cp1252") and _is_damaged_utf_8(data):
        name = "utf-8"
    # ASCII takes UTF-8, even where it quotes another encoding's name.
    return "utf-8" if data.isascii() and name not in _UNICODE else _NAMES.get(name, name)


def _is_east_asian(data: bytes, encoding: str) -> bool:
    """Two accented letters can pass for one ideograph, but hardly six for three."""
    try:
        text = data.decode(encoding)
        return text.encode(encoding) == data and bool(re.search(r"[\u3000-\ud7af]{3}", text))
    except UnicodeError:
        return False


def _is_damaged_utf_8(data: bytes) -> bool:
    """Western text is hardly ever valid UTF-8 by chance, so a stray byte must not garble it."""
    valid = data.decode(errors="ignore")
    return len(valid) - len(valid.encode("ascii", "ignore")) >= len(data) - len(valid.encode())
