"""What a project holds, for the rulebook's triggers. Reading is bounded, and skips secrets."""

from __future__ import annotations

import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fnmatch import fnmatchcase, translate
from functools import cached_property
from pathlib import Path
from typing import Any

from cltree.context.json_faults import explain_json
from cltree.core.secrets import looks_secret
from cltree.core.text import decode_unicode
from cltree.core.wording import printable
from cltree.settings.file import parse_toml
from cltree.workspace.tree.file_list import list_files

MAX_DEPTH = 8
MAX_FILES_READ = 500
MAX_BYTES_READ = 256 * 1024

_FOREIGN_FOLDERS = frozenset({"node_modules", "site-packages", ".venv", ".next", ".cltree"})
# Usually other people's code, but a shop has vendors too.
_VENDORED_FOLDERS = frozenset({"vendor", "venv"})
_TOO_LARGE = "it is larger than 256 KiB"
_NPM_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_REQUIREMENT_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*)")
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")


_shared: ContextVar[dict[str, Survey] | None] = ContextVar("shared_surveys", default=None)


@contextmanager
def one_listing() -> Iterator[None]:
    """Inside, survey_of lists each project once. Files made after that are not seen."""
    token = _shared.set({})
    try:
        yield
    finally:
        _shared.reset(token)


def survey_of(root: Path) -> Survey:
    shared = _shared.get()
    fresh = Survey(root)
    return fresh if shared is None else shared.setdefault(os.path.realpath(root), fresh)


class Survey:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._matches: dict[str, list[str]] = {}

    def with_extension(self, *extensions: str, vendored: bool = False) -> list[str]:
        """Sorted paths, at any depth. An extension is in lower case, without its dot."""
        tables = [self._by_extension, self._vendored_by_extension if vendored else {}]
        return sorted(path for table in tables for it in extensions for path in table.get(it, ()))

    @property
    def names_by_folder(self) -> dict[str, list[str]]:
        """The root is the empty string."""
        return self._listing[0]

    @cached_property
    def _listing(self) -> list[dict[str, list[str]]]:
        """Names by folder: the project's own, then the vendored ones."""
        folders: dict[str, list[str]] = {}
        for path in list_files(self._root, show_hidden=True, depth=None):
            folder, _, name = path.rpartition("/")
            folders.setdefault(folder, []).append(name)
        tables: list[dict[str, list[str]]] = [{}, {}]
        for folder, names in folders.items():
            if _FOREIGN_FOLDERS.isdisjoint(parts := folder.casefold().split("/")):
                tables[not _VENDORED_FOLDERS.isdisjoint(parts)][folder] = names
        return tables

    @cached_property
    def _by_extension(self) -> dict[str, list[str]]:
        return _grouped_by_extension(self.names_by_folder)

    @cached_property
    def _vendored_by_extension(self) -> dict[str, list[str]]:
        return _grouped_by_extension(self._listing[1])

    def has_file(self, glob: str) -> bool:
        return bool(self._matching(glob))

    def has_content(self, glob: str, text: str) -> bool:
        return any(text.casefold() in content.casefold() for content in self._contents(glob))

    def has_yaml_keys(self, glob: str, keys: list[str]) -> bool:
        lines = [re.compile(rf"""(?im)(^|\r)["']?{re.escape(key)}["']?\s*:""") for key in keys]
        return any(all(line.search(it) for line in lines) for it in self._contents(glob))

    def has_npm_package(self, name: str) -> bool:
        return name.casefold() in self._npm[0]

    def has_python_package(self, name: str) -> bool:
        return python_name(name) in self._python[0]

    def warnings(self) -> list[str]:
        """A manifest that does not parse hides its stack, so the user has to hear of it."""
        return [printable(f"skipped {it}") for it in (*self._npm[1], *self._python[1])]

    @cached_property
    def _npm(self) -> tuple[set[str], list[str]]:
        """The packages depended on, and the faults."""
        names: set[str] = set()
        faults = []
        for path, content in self._files("package.json"):
            try:
                package = json.loads(content or "{}")
            except json.JSONDecodeError as error:
                line, cause = explain_json(content, error)
                is_cut = len(content.encode()) >= MAX_BYTES_READ
                faults += [f"{path}: {_TOO_LARGE}" if is_cut else f"{path}: {cause} (line {line})"]
            except (ValueError, RecursionError):
                faults += [f"{path}: it does not parse"]
            else:
                for table in _NPM_TABLES:
                    names.update(name.casefold() for name in _texts(at(package, table)))
        return names, faults

    @cached_property
    def _python(self) -> tuple[set[str], list[str]]:
        faults = []
        requirements: list[str] = []
        for content in self._contents("{*requirements*,**/requirements/*}.{txt,in}"):
            requirements += content.splitlines()
        for path, content in self._files("{pyproject.toml,Pipfile}"):
            try:
                requirements += _toml_requirements(parse_toml(content))
            except ValueError:
                faults += [f"{path}: it does not parse"]
        return {python_name(requirement) for requirement in requirements} - {""}, faults

    def _matching(self, glob: str) -> list[str]:
        if glob not in self._matches:
            patterns = [
                pattern.removeprefix("./").lstrip("/").split("/")
                if "/" in pattern
                else ["**", pattern]
                for pattern in _expand(glob.casefold())
            ]
            found = {path for pattern in patterns for path in self._fitting(pattern)}
            # Shallow files first: they are the ones to read when there are too many.
            self._matches[glob] = sorted(found, key=lambda path: (path.count("/"), path))
        return self._matches[glob]

    def _fitting(self, pattern: list[str]) -> Iterator[str]:
        extension = pattern[-1].rpartition(".")[2]
        is_literal = not re.search(r"[*?\[\]]", extension)
        name_fits = re.compile(translate(pattern[-1])).match
        for group in [extension] if is_literal else self._by_extension:
            for path in self._by_extension.get(group, ()):
                if name_fits(path.rpartition("/")[2].casefold()):
                    parts = path.casefold().split("/")
                    if len(parts) <= MAX_DEPTH and fits(parts, pattern):
                        yield path

    def _contents(self, glob: str) -> Iterator[str]:
        return (content for _, content in self._files(glob))

    def _files(self, glob: str) -> Iterator[tuple[str, str]]:
        readable = [path for path in self._matching(glob) if not looks_secret(path)]
        return ((path, _read_start(self._root / path)) for path in readable[:MAX_FILES_READ])


def _grouped_by_extension(names_by_folder: dict[str, list[str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for folder, names in names_by_folder.items():
        prefix = folder and f"{folder}/"
        for name in names:
            groups.setdefault(name.rpartition(".")[2].casefold(), []).append(prefix + name)
    return groups


def _expand(glob: str) -> list[str]:
    found = _ALTERNATIVES.search(glob)
    if not found:
        return [glob]
    before, after = glob[: found.start()], glob[found.end() :]
    return [whole for one in found[1].split(",") for whole in _expand(before + one + after)]


def fits(parts: list[str], pattern: list[str]) -> bool:
    if not parts or not pattern:
        return not parts and not pattern
    if pattern[0] == "**":
        return any(fits(parts[skipped:], pattern[1:]) for skipped in range(len(parts) + 1))
    return fnmatchcase(parts[0], pattern[0]) and fits(parts[1:], pattern[1:])


def _read_start(path: Path) -> str:
    try:
        # A link may lead to a secret, or out of the project.
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return ""
        with path.open("rb") as file:
            data = file.read(MAX_BYTES_READ)
    except OSError:
        return ""
    return decode_unicode(data, "replace")


def _toml_requirements(document: object) -> list[str]:
    lists = [
        at(document, "project", "dependencies"),
        *_values(at(document, "project", "optional-dependencies")),
        *_values(at(document, "dependency-groups")),
        at(document, "tool", "uv", "dev-dependencies"),
        at(document, "tool", "poetry", "dependencies"),
        *(at(group, "dependencies") for group in _values(at(document, "tool", "poetry", "group"))),
        at(document, "packages"),
        at(document, "dev-packages"),
    ]
    return [requirement for listed in lists for requirement in _texts(listed)]


def at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _values(table: object) -> list[object]:
    return list(table.values()) if isinstance(table, dict) else []


def _texts(listed: object) -> list[str]:
    """The strings of a list, or the keys of a table."""
    return [it for it in listed if isinstance(it, str)] if isinstance(listed, list | dict) else []


def python_name(requirement: str) -> str:
    found = _REQUIREMENT_NAME.match(requirement)
    return re.sub(r"[-_.]+", "-", found[1]).casefold() if found else ""
