"""The only way an extractor reaches files: bounded, through no link, and never a secret."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from cltree.context.library.survey import Survey
from cltree.core.secrets import looks_secret
from cltree.core.text import decode_unicode
from cltree.core.wording import printable

UNKNOWN = "<?>"
MAX_SOURCE_BYTES = 2 * 1024 * 1024
MAX_YAML_BYTES = 8 * 1024 * 1024
Fact = dict[str, Any]
Facts = dict[str, list[Fact]]
Parsed = TypeVar("Parsed")

_CHUNK_BYTES = 64 * 1024
_ASIDE_FOLDER = re.compile(r"(^|/)(tests?|__tests__|testdata|fixtures|e2e|vendor|venv)/")
_SHOP_PACKAGE = re.compile(r"^(apps|packages|services)/(fixtures|vendor)/")
_TEST_FILE = re.compile(
    r"(^|/)(test_[^/]*|conftest|[^/]*_test)\.py$|[.-](spec|test)\.[cm]?[jt]sx?$"
)
_SECRET_NAME = re.compile(r"token|secret|passw|key|credential", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[a-z]*|[A-Z]*|(?:[A-Z]?[a-z]{2,}+)+|v?\d{1,4}|[a-z]{1,5}\d")


class Unparsable(Exception):
    """Its text is shown, so it never quotes the file."""

    def __init__(self, cause: str = "it does not parse", line: int | None = None) -> None:
        super().__init__(f"{cause} (line {line})" if line else cause)


class ScopeFiles:
    """Paths are from the project's root. An inner scope of the same fragment keeps its files."""

    def __init__(
        self,
        root: Path,
        survey: Survey,
        folder: str,
        siblings: Iterable[str],
        params: Mapping[str, str],
    ) -> None:
        self.prefix = as_prefix(folder)
        self._root, self._survey, self._params = os.path.join(root, ""), survey, params
        others = {as_prefix(other) for other in siblings} - {self.prefix}
        self._inner = tuple(other for other in others if other.startswith(self.prefix))
        self._skipped: dict[str, str] = {}
        self._withheld: dict[str, str] = {}

    def paths(self, *extensions: str, vendored: bool = False) -> list[str]:
        return [
            path
            for path in self._survey.with_extension(*extensions, vendored=vendored)
            if path.startswith(self.prefix) and not path.startswith(self._inner)
        ]

    def path_param(self, name: str, default: str) -> str:
        return posixpath.normpath(self.prefix + self._params.get(name, default))

    def is_aside(self, path: str) -> bool:
        """Named like a test or vendored code. It still counts if the application uses it."""
        inside = _SHOP_PACKAGE.sub("", path.removeprefix(self.prefix))
        return bool(_ASIDE_FOLDER.search(inside)) or is_test_file(path)

    def set_aside(self, paths: Iterable[str]) -> None:
        """Names the files that were left out for their folder alone."""
        for path in paths:
            if not is_test_file(path):
                self.withhold(path, "it is among tests or vendored code, and is not seen in use")

    def holding(self, paths: Iterable[str], pattern: str) -> list[str]:
        """Those in which the pattern occurs."""
        occurs = re.compile(pattern).search
        return [path for path in paths if occurs(self._start_of(path))]

    def text_holding(self, path: str, pattern: str) -> str | None:
        text = "" if looks_secret(path) else self._start_of(path)
        return text if re.search(pattern, text) else None

    def parse(
        self, path: str, parser: Callable[[str], Parsed], text: str | None = None
    ) -> Parsed | None:
        if not (text := text or self._start_of(path)):
            return None
        try:
            if len(text) > _limit(path):
                raise Unparsable(f"it is larger than {_limit(path) // 2**20} MiB")
            return parser(text)
        except Unparsable as error:
            self.skip(path, str(error))
        except (ValueError, RecursionError, MemoryError):
            self.skip(path, "it does not parse")
        return None

    def skip(self, path: str, cause: str) -> None:
        self._skipped[path] = cause

    def withhold(self, path: str, cause: str) -> None:
        """Left out by design, so it is listed without a warning."""
        self._withheld[path] = cause

    def warnings(self) -> list[str]:
        return [printable(f"skipped {path}: {why}") for path, why in sorted(self._skipped.items())]

    def not_read(self) -> dict[str, str]:
        return dict(sorted((self._withheld | self._skipped).items()))

    def _start_of(self, path: str) -> str:
        if looks_secret(path):
            self.withhold(path, "its name marks it as a secrets file")
            return ""
        try:
            # A link may lead to a secret, or out of the project.
            file = os.open(self._root + path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                data = os.read(file, _CHUNK_BYTES)
                if len(data) == _CHUNK_BYTES:
                    data += os.read(file, _limit(path))
            finally:
                os.close(file)
        except OSError as error:
            if os.path.islink(self._root + path):
                self.withhold(path, "it is a symbolic link")
            else:
                self.skip(path, f"it cannot be read: {error.strerror}")
            return ""
        text = decode_unicode(data, "replace")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        # Padded, so that a text cut short is too long however many bytes its letters take.
        return text.ljust(len(data)) if len(data) > MAX_SOURCE_BYTES else text


def _limit(path: str) -> int:
    return MAX_YAML_BYTES if path.casefold().endswith((".yaml", ".yml")) else MAX_SOURCE_BYTES


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def unless_secret(name: str, value: str) -> str:
    """A constant that is spliced into a path may be a token, as in a webhook's URL."""
    words = re.findall(r"[^\W_]+", value)
    is_spelt_out = all(word.casefold() in name.casefold() for word in words)
    if _SECRET_NAME.search(name) and not (is_spelt_out or value.startswith("/")):
        return UNKNOWN
    return value if all(map(_PLAIN_WORD.fullmatch, words)) else UNKNOWN


def as_prefix(folder: str) -> str:
    folder = posixpath.normpath(folder)
    return "" if folder == "." else folder + "/"


def url_path(*parts: str) -> str:
    return "/" + "/".join(piece for part in parts for piece in part.split("/") if piece)


def fact(**fields: Any) -> Fact:
    return {name: value for name, value in fields.items() if value}
