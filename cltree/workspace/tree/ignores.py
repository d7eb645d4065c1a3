"""Which entries are ignored. Git decides in a repository, and the patterns outside one."""

from __future__ import annotations

import codecs
import os
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cltree.core.git import (
    GitError,
    GitMissingError,
    join_paths,
    named_repository,
    run_git,
    split_paths,
)
from cltree.core.rule_files import IGNORE_FILE, RuleFileError, has_rules
from cltree.workspace.tree.model import ROOT, ancestors, join, split
from cltree.workspace.worktrees import is_other_worktree

if TYPE_CHECKING:
    from cltree.core.ignore_rules import Rules

GIT_FOLDER = ".git"
_SUBMODULE_MODE = "160000"


class Ignores:
    def __init__(self, root: str, *, spare_tracked: bool = True) -> None:
        """``spare_tracked`` shows tracked files that match a pattern; it reads git's index."""
        self.notices: list[str] = []
        self.found: dict[str, int] = {}
        """Repositories that were met, and when. The caller empties it."""
        self.refused: dict[str, RuleFileError] = {}
        """Folders in and below which git cannot be asked, for one of its files of rules."""
        self._unfinished: dict[str, int] = {}
        self._complaints: set[str] = set()
        self._spared: dict[str, set[str]] = defaultdict(set)
        self._root = root
        self._spare_tracked = spare_tracked
        self._repositories: dict[str, str | None] = {}
        self._rules: dict[str, list[Rules]] = {}
        self._tracked: dict[str, set[str]] = {}

    def among(self, entries: Mapping[str, Mapping[str, bool]]) -> set[str]:
        """The ignored paths among some folders' names, each given with whether it is a folder."""
        groups: dict[str | None, list[str]] = defaultdict(list)
        for folder, names in entries.items():
            if names:
                repository = self.repository_of(folder)
                groups[None if self._is_refused(folder) else repository].append(folder)
        ignored = {
            path
            for folder, names in entries.items()
            for name, is_folder in names.items()
            if is_folder and is_inner_worktree(self._root, path := join(folder, name))
        }
        for repository, folders in groups.items():
            if repository is not None:
                paths = [join(folder, name) for folder in folders for name in entries[folder]]
                try:
                    ignored |= self._ask_git(repository, paths, entries)
                    continue
                except GitError:
                    pass  # A folder changed under git's feet; the patterns are the next best.
                except RuleFileError as error:
                    self._refuse(repository, error)
            for folder in folders:
                ignored |= self._ask_patterns(folder, entries[folder])
        return ignored

    def forget(self, folder: str) -> None:
        self._repositories.pop(folder, None)
        self._rules.pop(folder, None)
        self.refused.pop(folder, None)

    def complain(self, error: Exception) -> None:
        if str(error) not in self._complaints:
            self._complaints.add(str(error))
            self.notices.append(str(error))

    def _refuse(self, folder: str, error: RuleFileError) -> None:
        self.refused[folder] = error
        self.complain(error)

    def _is_refused(self, folder: str) -> bool:
        return bool(self.refused) and not self.refused.keys().isdisjoint(
            [folder, *ancestors(folder)]
        )

    def forget_tracked(self) -> None:
        self._tracked.clear()

    def no_longer_spared(self, repository: str, tracked: set[str]) -> set[str]:
        """Given a newer ``tracked_though_ignored``, what was shown and must be judged again."""
        if self._tracked.get(repository) != tracked:
            self._tracked.pop(repository, None)  # The rules may have changed since that list, too.
        lapsed = self._spared[repository] - tracked
        self._spared[repository] -= lapsed
        return lapsed

    def unfinished_that_changed(self) -> list[str]:
        """Folders whose ``.git`` was no repository when met, as during a clone, and may be now."""
        changed = [path for path, seen in self._unfinished.items() if self._git_time(path) != seen]
        for path in changed:
            del self._unfinished[path]
        return changed

    def _git_time(self, folder: str) -> int:
        try:
            return os.stat(os.path.join(self._root, folder, GIT_FOLDER)).st_ctime_ns or 1
        except OSError:
            return 0

    def repository_of(self, folder: str) -> str | None:
        """The folder in which to ask git about this one's entries, if git can be asked."""
        if folder not in self._repositories:
            try:
                if _is_utf16(os.path.join(self._root, folder, IGNORE_FILE)):  # Git skips it.
                    self.notices.append(f"{join(folder, IGNORE_FILE)} is UTF-16; save it as UTF-8")
            except RuleFileError as error:
                self._refuse(folder, error)
            now, git_time = time.time_ns(), self._git_time(folder)
            if (git_time or folder == ROOT) and self._starts_repository(folder):
                self._repositories[folder], self.found[folder] = folder, now
            else:
                if git_time:
                    self._unfinished[folder] = git_time
                self._repositories[folder] = (
                    self.repository_of(split(folder)[0]) if folder else None
                )
        return self._repositories[folder]

    def _starts_repository(self, folder: str) -> bool:
        path = os.path.join(self._root, folder)
        is_top = os.path.lexists(os.path.join(path, GIT_FOLDER))
        if not (is_top or named_repository(path)) and (
            folder != ROOT
            or not any(os.path.lexists(above / GIT_FOLDER) for above in Path(path).parents)
        ):
            return False
        try:
            inside, _, prefix = os.fsdecode(
                run_git(path, "rev-parse", "--is-inside-work-tree", "--show-prefix", timeout=5)
            ).partition("\n")
            prefix = prefix.removesuffix("\n")
            if inside != "true" or not prefix:
                return inside == "true"
            # A root that the repository around it ignores would otherwise look empty.
            top = os.path.join(path, "../" * prefix.count("/"))
            return folder == ROOT and not _check_ignore(top, [prefix.removesuffix("/")])
        except GitError as error:
            if not isinstance(error, GitMissingError) and "not a git repo" not in str(error):
                self.complain(error)
            return False
        except RuleFileError as error:
            self._refuse(folder, error)
            return False

    def _ask_git(
        self, repository: str, paths: list[str], entries: Mapping[str, Mapping[str, bool]]
    ) -> set[str]:
        where = os.path.join(self._root, repository)
        start = len(join(repository, ""))
        ignored = set(_check_ignore(where, [path[start:] for path in paths]))
        if ignored and self._spare_tracked:
            if repository not in self._tracked:
                self._tracked[repository] = tracked_though_ignored(where)
            for path in list(ignored):
                folder, name = split(join(repository, path))
                key = f"{path}/" if entries[folder][name] else path
                if key in self._tracked[repository]:
                    self._spared[repository].add(key)
                    ignored.remove(path)
        return {join(repository, path) for path in ignored}

    def _ask_patterns(self, folder: str, names: Mapping[str, bool]) -> set[str]:
        # A repository seldom needs it.
        from cltree.core.ignore_rules import ignored_among

        where = os.path.join(self._root, folder)
        return {join(folder, name) for name in ignored_among(self._rules_in(folder), where, names)}

    def _rules_in(self, folder: str) -> list[Rules]:
        """The rules that apply in a folder, strongest first."""
        if folder not in self._rules:
            from cltree.core.ignore_rules import outer_files, read_rules

            where = os.path.normpath(os.path.join(self._root, folder))
            files, inherited = [(os.path.join(where, IGNORE_FILE), where)], []
            if self.repository_of(folder) == folder:
                with suppress(GitError):
                    files += outer_files(where, IGNORE_FILE, partial(run_git, where))
            elif folder:
                inherited = self._rules_in(split(folder)[0])
            own = []
            for path, base in files:
                try:
                    own += read_rules(path, base)
                except RuleFileError as error:
                    self._refuse(folder, error)
            self._rules[folder] = own + inherited
        return self._rules[folder]


def is_inner_worktree(root: str, folder: str) -> bool:
    """Another checkout of the repository is no part of this one, whatever the patterns say."""
    where = os.path.join(root, folder)
    return os.path.isfile(f"{where}/{GIT_FOLDER}") and is_other_worktree(root, where)


def tracked_though_ignored(where: str) -> set[str]:
    """Such files, and the folders that lead to them, which end in ``/``."""
    files = set()
    for record in split_paths(run_git(where, "ls-files", "-zcis", "--exclude-standard")):
        files.add(record.partition("\t")[2] + "/" * record.startswith(_SUBMODULE_MODE))
    return files | {f"{folder}/" for path in files for folder in ancestors(path) if folder}


def _is_utf16(path: str) -> bool:
    try:
        if not has_rules(path):
            return False
        with open(path, "rb") as file:
            return file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    except OSError:
        return False


def _check_ignore(where: str, paths: list[str]) -> list[str]:
    # With the index, git would search all of it for each path. "./" keeps ":name" a name.
    output = run_git(
        where,
        *("check-ignore", "--no-index", "-z", "--stdin"),
        stdin=join_paths(f"./{path}" for path in paths),
        accept=(0, 1),
    )
    return [path.removeprefix("./") for path in split_paths(output)]
