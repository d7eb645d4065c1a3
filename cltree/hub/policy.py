"""The ``[hub]`` table of a project's settings, and the commits that it refuses."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.look_alikes import has_stray_space
from cltree.hub.commits import ABSENT, SUBMODULE, TreeEntryChange
from cltree.hub.git import Git
from cltree.settings.file import broken, read_table, show, unknown
from cltree.settings.project import check_project_table, project_settings_path

SETTINGS_FILE = project_settings_path("")
_KEYS = ("allowed_extensions", "excluded_folders", "largest_change")


@dataclass(frozen=True)
class CommitPolicy:
    prefix: str  # The project's folder in the repository, with its slash.
    allowed_extensions: tuple[str, ...]
    excluded_folders: tuple[str, ...]
    largest_change: int

    def enforce(self, hub: Git, changes: list[TreeEntryChange]) -> None:
        changes = [change for change in changes if change.path.startswith(self.prefix)]
        for change in changes:
            if rule := self._broken_by(change):
                raise _refusal(change, rule)
        if self.largest_change:
            self._enforce_size(hub, [c for c in changes if c.mode not in (ABSENT, SUBMODULE)])

    def _broken_by(self, change: TreeEntryChange) -> str | None:
        path = change.path.removeprefix(self.prefix)
        if change.mode == ABSENT or path == SETTINGS_FILE:
            return None
        for folder in self.excluded_folders:
            wanted, is_anchored = f"/{folder.strip('/')}/", "/" in folder.rstrip("/")
            if f"/{path}".startswith(wanted) if is_anchored else wanted in f"/{path}":
                return f"is in {show(folder)}, one of hub.excluded_folders"
        name = path.rpartition("/")[2].lower()
        is_allowed = any(
            name.endswith(f".{extension.lower().removeprefix('.')}")
            if extension
            else "." not in name[1:]
            for extension in self.allowed_extensions
        )
        if self.allowed_extensions and not is_allowed and change.mode != SUBMODULE:
            return "has none of hub.allowed_extensions"
        return None

    def _enforce_size(self, hub: Git, changes: list[TreeEntryChange]) -> None:
        wanted = "".join(f"{change.id}\n" for change in changes).encode()
        sizes = hub.run("cat-file", "--batch-check=%(objectsize)", stdin=wanted).splitlines()
        by_commit: dict[str, list[tuple[int, TreeEntryChange]]] = {}
        for size, change in zip(sizes, changes, strict=True):
            if not size.isdigit():
                raise _refusal(change, "is missing, so hub.largest_change cannot be checked")
            by_commit.setdefault(change.commit, []).append((int(size), change))
        for files in by_commit.values():
            if (total := sum(size for size, _ in files)) > self.largest_change:
                limit = f"over hub.largest_change ({self.largest_change:,})"
                raise _refusal(max(files)[1], f"brings it to {total:,} bytes, {limit}")


def read_policies(top: Path, below: Path) -> list[CommitPolicy]:
    """The project's, and those of the folders above it in the repository."""
    policies = []
    for folder in (below, *below.parents):
        path = project_settings_path(top / folder)
        settings = read_table(path)
        try:
            check_project_table(settings)
            if "hub" in settings:
                policies.append(_parse(settings["hub"], f"{folder}/" if folder.parts else ""))
        except ValueError as error:
            raise broken(path, error) from None
    return policies


def _parse(table: object, prefix: str) -> CommitPolicy:
    if not isinstance(table, dict):
        raise ValueError(f"hub must be a table, written [hub], not {show(table)}")
    for name in table:
        if name not in _KEYS:
            raise unknown("setting in [hub]", name, _KEYS)
    largest = table.get("largest_change", 0)
    if type(largest) is not int or largest < 0:
        raise ValueError(f"hub.largest_change must be a number of bytes, not {show(largest)}")
    folders = _strings(table, "excluded_folders")
    for folder in folders:
        if {"", ".", ".."} & set(folder.strip("/").split("/")):
            raise ValueError(f"hub.excluded_folders: {show(folder)} would match nothing")
    return CommitPolicy(prefix, _strings(table, "allowed_extensions"), folders, largest)


def _strings(table: dict[str, object], name: str) -> tuple[str, ...]:
    items = table.get(name, [])
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError(f"hub.{name} must be a list of strings, not {show(items)}")
    for item in items:
        if "*" in item:
            raise ValueError(f"hub.{name}: {show(item)} is a pattern; give a plain name")
        if has_stray_space(item):
            raise ValueError(f"hub.{name}: {show(item)} starts or ends with a space; remove it")
    return tuple(items)


def _refusal(change: TreeEntryChange, rule: str) -> CltreeError:
    return CltreeError(f"commit {change.commit[:7]} is refused: {change.path} {rule}")
