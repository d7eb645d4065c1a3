"""The only way an extractor reaches files: bounded, through no link, and never a secret."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from cltree.context.library.survey import Survey
from cltree.core.secrets import looks_secret
from cltree.core.text import decode_unicode
from cltree.core.wording import printable

MAX_SOURCE_BYTES = 1024 * 1024
Fact = dict[str, Any]
Facts = dict[str, list[Fact]]
Parsed = TypeVar("Parsed")

_CHUNK_BYTES = 64 * 1024
_TEST_FILE = re.compile(
    r"(^|/)(tests?|__tests__|testdata|fixtures|e2e)/"
    r"|(^|/)(test_[^/]*|conftest|[^/]*_test)\.py$|[.-](spec|test)\.[cm]?[jt]sx?$"
)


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
        self._secrets: set[str] = set()

    def paths(self, *extensions: str) -> list[str]:
        return [
            path
            for path in self._survey.with_extension(*extensions)
            if path.startswith(self.prefix) and not path.startswith(self._inner)
        ]

    def path_param(self, name: str, default: str) -> str:
        return posixpath.normpath(self.prefix + self._params.get(name, default))

    def is_test(self, path: str) -> bool:
        return bool(_TEST_FILE.search(path.removeprefix(self.prefix)))

    def sources(self, *extensions: str, holding: str) -> Iterator[tuple[str, str]]:
        """Each file, tests apart, in which the pattern occurs, with its text."""
        occurs = re.compile(holding).search
        for path in self.paths(*extensions):
            text = self._start_of(path)
            if occurs(text) and not self.is_test(path) and self._is_whole(path, text):
                yield path, text

    def parse(
        self, path: str, parser: Callable[[str], Parsed], text: str | None = None
    ) -> Parsed | None:
        if text is None:
            text = self._start_of(path)
            if looks_secret(path):
                self._secrets.add(path)
            if not text or not self._is_whole(path, text):
                return None
        try:
            return parser(text)
        except Unparsable as error:
            self._skipped[path] = str(error)
        except (ValueError, RecursionError, MemoryError):
            self._skipped[path] = "it does not parse"
        return None

    def warnings(self) -> list[str]:
        return [printable(f"skipped {path}: {why}") for path, why in sorted(self._skipped.items())]

    def not_read(self) -> list[str]:
        return sorted({*self._skipped, *self._secrets})

    def _is_whole(self, path: str, text: str) -> bool:
        if len(text) > MAX_SOURCE_BYTES:
            self._skipped[path] = "it is larger than 1 MiB"
        return len(text) <= MAX_SOURCE_BYTES

    def _start_of(self, path: str) -> str:
        if looks_secret(path):
            return ""
        try:
            # A link may lead to a secret, or out of the project.
            file = os.open(self._root + path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                data = os.read(file, _CHUNK_BYTES)
                if len(data) == _CHUNK_BYTES:
                    data += os.read(file, MAX_SOURCE_BYTES)
            finally:
                os.close(file)
        except OSError as error:
            if not os.path.islink(self._root + path):
                self._skipped[path] = f"it cannot be read: {error.strerror}"
            return ""
        # Padded, so that a text cut short is too long however many bytes its letters take.
        return decode_unicode(data, "replace").ljust(
            len(data) if len(data) > MAX_SOURCE_BYTES else 0
        )


def as_prefix(folder: str) -> str:
    folder = posixpath.normpath(folder)
    return "" if folder == "." else folder + "/"


def url_path(*parts: str) -> str:
    return "/" + "/".join(piece for part in parts for piece in part.split("/") if piece)


def fact(**fields: Any) -> Fact:
    return {name: value for name, value in fields.items() if value}
