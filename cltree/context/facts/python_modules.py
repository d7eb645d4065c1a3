"""Which of a project's files a Python import means."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable


class ModuleFinder:
    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)
        self._by_ending: dict[str, list[str]] = {}
        self._by_last_name: dict[str, list[str]] = {}
        for path in paths:
            self._by_last_name.setdefault(_stem(path).rpartition("/")[2], []).append(path)

    def find(self, importer: str, level: int, parts: tuple[str, ...]) -> tuple[str, int] | None:
        """The file that the longest start of a dotted name means, and that start's length."""
        for count in range(len(parts), -1 if level else 0, -1):
            stem = "/".join(parts[:count])
            if level:
                stem = posixpath.normpath(posixpath.join(importer, *[".."] * level, stem))
                files = map(posixpath.normpath, (f"{stem}/__init__.py", f"{stem}.py"))
                found = [path for path in files if path in self._paths]
            else:
                found = self._absolute(importer, parts[count - 1], stem)
            if len(found) == 1 or (found and level):
                return found[0], count
        return None

    def _absolute(self, importer: str, last_name: str, stem: str) -> list[str]:
        """The nearest, of those whose top package is not inside another package."""
        for path in self._by_last_name.pop(last_name, ()):
            parts = _stem(path).split("/")
            for start in range(len(parts)):
                self._by_ending.setdefault("/".join(parts[start:]), []).append(path)
        nearness = {}
        for path in self._by_ending.get(stem, ()):
            root = _stem(path)[: -len(stem)]
            if f"{root}__init__.py" not in self._paths or importer.startswith(root):
                shared = len(posixpath.commonpath([root, importer])) if root else 0
                nearness[path] = (f"{root}__init__.py" not in self._paths, shared, -len(root))
        best = max(nearness.values(), default=None)
        return [path for path, near in nearness.items() if near == best]


def _stem(path: str) -> str:
    return path[: -len(".py")].removesuffix("/__init__")
