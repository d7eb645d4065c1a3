"""What the settings say about one file. The hook and the commands share this."""

from __future__ import annotations

import os
import time

from cltree.claude.guard.links import LinkSearch, SearchTimeoutError, below, shared_inode, spellings
from cltree.core.errors import CltreeError
from cltree.settings.file import broken, read_table, settings_path
from cltree.settings.guard import (
    DEFAULT_MODE,
    check_guard_table,
    check_misplaced_guard,
    mode_from,
    sort_patterns,
)
from cltree.settings.project import check_project_table, project_settings_path
from cltree.workspace.hubs import hub_around
from cltree.workspace.worktrees import Worktree, worktrees_around

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Any, TypeVar

    Value = TypeVar("Value")

SEARCH_LIMIT_SECONDS = 5.0


class Protection:
    """`pattern` protects the file. Without one, any of `doubts` means that the user must decide."""

    def __init__(self) -> None:
        self.pattern: str | None = None
        self.doubts: list[str] = []
        self.warnings: list[str] = []  # All that is wrong in the settings, relevant or not.


class Policy:
    def __init__(self, root: str) -> None:
        self.root = root
        self._own = _Rules(settings_path(), is_users=True)
        self._projects: dict[str, _Rules] = {}
        self.mode = self._own.mode

    def protection(self, path: str, *, searches: bool = True) -> Protection:
        """Apply the settings of every folder around the file, by each of its names."""
        found = Protection()
        until = time.monotonic() + SEARCH_LIMIT_SECONDS
        names = list(dict.fromkeys([*spellings(path), *spellings(os.path.normpath(path))]))
        names += self._names_elsewhere(names[-1], until, found) if searches else []
        scopes = self._scopes(self.root, path, names, found)
        if original := _outside_hub(os.path.realpath(path), found):
            scopes += self._scopes(os.path.dirname(original), original, [original], found)
        # Names first: a slow search in one folder must not hide a plain match in the next.
        found.pattern = _first_match(scopes, 0, Protection())
        if searches and not found.pattern:
            found.pattern = _first_match(scopes, until, found)
        all_rules = [self._own, *self._projects.values()]
        for rules in all_rules:
            found.warnings += [*rules.errors, *rules.slips]
            found.doubts += rules.errors
        if not found.pattern:
            found.doubts += _slips_that_may_cover(scopes, names, until)
            if _is_settings_file(names, [rules.path for rules in all_rules]):
                found.doubts.append(f"{path} holds the guard's own settings")
        found.doubts = list(dict.fromkeys(found.doubts))
        return found

    def guarded_among(self, folder: str, files: Iterable[str]) -> Iterator[str]:
        """Of the files in a real folder, those that may be protected or hold settings."""
        inside = os.path.join(folder, "")
        scopes = self._scopes(self.root, inside, [inside], Protection())
        settings, paths = os.path.realpath(self._own.path), list(files)
        for scope in scopes:
            yield from scope.matches_among(paths)
        ending = project_settings_path("/")
        yield from (path for path in paths if path == settings or path.endswith(ending))

    def protected_among(self, paths: Sequence[str]) -> list[str]:
        """By their names alone, which start from the root."""
        folders: dict[str, list[str]] = {}
        for path in paths if self.mode != "off" else ():  # Each may have settings of its own.
            whole = os.path.join(self.root, path)
            folders.setdefault(os.path.dirname(whole), []).append(whole)
        guarded = {path for each in folders.items() for path in self.guarded_among(*each)}
        return [path for path in paths if os.path.join(self.root, path) in guarded]

    def _names_elsewhere(self, real_path: str, until: float, found: Protection) -> list[str]:
        """Hard links may lie under other settings, and a TOML file may be linked to as settings."""
        names: list[str] = []
        try:
            if shared_inode(real_path):
                names.extend(LinkSearch(real_path, str, until).names([self.root]))
            elif real_path.endswith(".toml") and not _is_home(self.root):
                names.extend(LinkSearch(real_path, str, until).names([self.root], _is_generated))
        except SearchTimeoutError as error:
            found.doubts.append(str(error))
        return names

    def _scopes(self, root: str, path: str, names: list[str], found: Protection) -> list[_Scope]:
        # Those above the project count too, since a link in them may lead to the file.
        folders = _folders_around([os.path.join(root, ""), *names])
        linked = [
            each
            for start in {root, os.path.dirname(names[-1])}
            for each in worktrees_around(start)
            if each.is_linked
        ]
        scopes = []
        for folder in folders:
            if any(_only_holds(each, folder, names) for each in linked):
                continue
            twins = [
                each.main + rest
                for each in linked
                if each.main and (rest := below(each.top, folder)) is not None
            ]
            sources = filter(None, dict.fromkeys([folder, _outside_hub(folder, found), *twins]))
            rules = [each for each in map(self._project_rules, sources) if each.exists]
            if rules or folder == self.root or os.path.lexists(os.path.join(folder, ".git")):
                is_searched = folder == self.root or not _is_home(folder)
                scopes.append(_Scope(folder, [self._own, *rules], path, names, is_searched))
        return scopes

    def _project_rules(self, folder: str) -> _Rules:
        if folder not in self._projects:
            self._projects[folder] = _Rules(project_settings_path(folder), is_users=False)
        return self._projects[folder]


class _Rules:
    """One settings file. What is broken is noted and left out, and the rest still applies."""

    def __init__(self, path: str, *, is_users: bool) -> None:
        self.path = path
        self.errors: list[str] = []
        self.mode = DEFAULT_MODE
        table: dict[str, Any] = self._try(lambda: read_table(path), {})
        guard = table.get("guard", {})
        if is_users:
            self._try(lambda: check_misplaced_guard(table), None)
            self._try(lambda: check_guard_table(guard, ("mode", "protected")), None)
            self.mode = self._try(lambda: mode_from(guard), DEFAULT_MODE)
        else:
            self._try(lambda: check_project_table(table), None)
        project = "" if is_users else os.path.dirname(os.path.dirname(path))
        self.patterns, slips = sort_patterns(guard if isinstance(guard, dict) else {}, project)
        self.slips = {str(broken(path, cause)): guesses for cause, guesses in slips.items()}
        self.exists = os.path.lexists(path)

    def _try(self, read: Callable[[], Value], default: Value) -> Value:
        try:
            return read()
        except CltreeError as error:
            message = str(error)
        except ValueError as error:
            message = str(broken(self.path, error))
        if message not in self.errors:
            self.errors.append(message)
        return default


class _Scope:
    """A folder from which patterns start, and the file that they are held against."""

    def __init__(
        self, folder: str, rules: list[_Rules], path: str, names: list[str], is_searched: bool
    ) -> None:
        self.rules = rules
        self._folder, self._path, self._names, self._is_searched = folder, path, names, is_searched

    def match(self, pattern_lists: list[list[str]], until: float) -> str | None:
        if not any(pattern_lists):
            return None
        from cltree.claude.guard.protected import protecting_pattern

        return protecting_pattern(
            self._folder,
            pattern_lists,
            self._path,
            until=until,
            known_names=self._names,
            searches_all=self._is_searched,
        )

    def matches_among(self, paths: list[str]) -> Iterator[str]:
        if any(pattern_lists := [rules.patterns for rules in self.rules]):
            from cltree.claude.guard.protected import protected_among

            yield from protected_among(self._folder, pattern_lists, paths)


def _only_holds(worktree: Worktree, folder: str, names: list[str]) -> bool:
    """A file in a worktree is no part of the main checkout, even if that protects .claude/."""
    is_in_main = worktree.main is not None and below(worktree.main, folder) is not None
    is_inside = all(below(worktree.top, name) for name in names)
    return is_in_main and is_inside and bool(below(folder, worktree.top))


def _first_match(scopes: list[_Scope], until: float, found: Protection) -> str | None:
    for scope in scopes:
        try:
            # Kept apart, so that a "!" in one file cannot undo another's pattern.
            if pattern := scope.match([rules.patterns for rules in scope.rules], until):
                return pattern
        except SearchTimeoutError as error:
            found.doubts.append(str(error))
    return None


def _slips_that_may_cover(scopes: list[_Scope], names: list[str], until: float) -> list[str]:
    def may_cover(scope: _Scope, guesses: list[str]) -> bool:
        # From the disk's root as well, since "~/a" and "../a" point out of the project.
        whole_disk = _Scope("/", [], names[0], names, is_searched=False)
        try:
            return any(each.match([guesses], until) for each in (whole_disk, scope))
        except SearchTimeoutError:
            return True

    slips = (
        (scope, *slip) for scope in scopes for each in scope.rules for slip in each.slips.items()
    )
    first = next((cause for scope, cause, guesses in slips if may_cover(scope, guesses)), None)
    return [first] if first else []


def _is_home(folder: str) -> bool:
    return folder in ("/", os.path.realpath(os.path.expanduser("~")))


def _is_generated(name: str) -> bool:
    """Large folders in which nobody keeps settings."""
    is_hidden = name.startswith(".") and name != ".cltree"
    return is_hidden or name in ("node_modules", "target", "venv", "vendor", "__pycache__")


def _folders_around(names: Iterable[str]) -> list[str]:
    folders: dict[str, None] = {}
    for name in names:
        while (name := os.path.dirname(name)) not in folders:
            folders[name] = None
    return list(folders)


def _is_settings_file(names: list[str], settings_files: list[str]) -> bool:
    """Letter case is ignored, as some disks ignore it."""
    known = {os.path.realpath(each).lower() for each in settings_files}
    if any(name.lower().endswith(project_settings_path("/")) for name in names):
        return True
    if known.intersection(name.lower() for name in names):
        return True
    inode = shared_inode(names[0])
    return inode is not None and inode in map(shared_inode, settings_files)


def _outside_hub(path: str, found: Protection) -> str | None:
    """For a path in a hub, the same path in the user's own checkout."""
    try:
        hub = hub_around(path)
    except CltreeError as error:
        found.doubts.append(str(error))
        return None
    return os.path.normpath(os.path.join(hub.top, hub.inside)) if hub else None
