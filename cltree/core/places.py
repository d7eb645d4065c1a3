"""A file and a line in it, as compilers, tracebacks, editors and people write them."""

from __future__ import annotations

import re
from urllib.parse import unquote

_NUMBER = r"(?P<line>[0-9]{1,9})"
LINE_SUFFIX = re.compile(rf"(?::|#L|\((?=[0-9]+(?:, ?[0-9]+)?\))|[\"'`]?,? line ){_NUMBER}")
"""What follows a path to name a line."""
_FORMS = (
    re.compile(rf'File "(?P<path>.+?)", line {_NUMBER}.*'),
    re.compile(rf"at (?:[^()]* \()?(?P<path>.+?):{_NUMBER}:[0-9]+\)?(?: {{)?"),
    re.compile(rf"(?P<path>.+?):{_NUMBER}(?:[-\u2013][0-9]+)?(?:[:\s].*|[.,;])?"),
    re.compile(rf"(?P<path>.+?)#L{_NUMBER}(?:C[0-9]+)?(?:-L?[0-9]+(?:C[0-9]+)?)?"),
    re.compile(rf"(?P<path>.+?)\({_NUMBER}(?:, ?[0-9]+)?\)(?::.*)?"),
)
_FILE_URL = re.compile(r"file://[^/]*")


def parse_place(text: str) -> tuple[str, int | None]:
    """The path, and its line counted from 1. Text that names no line is all path."""
    path, line = text.strip(), None
    if found := next(filter(None, (form.fullmatch(path) for form in _FORMS)), None):
        path, line = found["path"], int(found["line"]) or None
    if url := _FILE_URL.match(path):
        path = unquote(path[url.end() :], errors="surrogateescape")
    return path, line
