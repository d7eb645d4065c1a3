"""Which entries are ignored. Git decides in a repository, and pathspec outside one."""

from __future__ import annotations

import codecs
import os
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cltree.git import GitError, GitMissingError, join_paths, run_git, split_paths
from cltree.workspace.model import ROOT, ancestors, join, split

if TYPE_CHECKING:
    from cltree.workspace.patterns import Rule

GIT_FOLDER = ".git"
IGNORE_FILE = ".gitignore"
_SUBMODULE_MODE = "160000"


class Ignores:
    def __init__(self, root: str, *, spare_tracked: bool = True) -> None:
        """``spare_tracked`` shows tracked files that match a pattern; it reads git's index."""
        self.notices: list[str] = []
        self.found: dict[str, int] = {}
        """Repositories that were met, and when. The caller empties it."""
        self._unfinished: dict[str, int] = {}
        self._complaints: set[str] = set()
        self._spared: dict[str, set[str]] = defaultdict(set)
        self._root = root
        self._spare_tracked = spare_tracked
        self._repositories: dict[str, str | None] = {}
        self._rules: dict[str, list[tuple[str, Rule]]] = {}
        self._tracked: dict[str, set[str]] = {}

    def among(self, entries: Mapping[str, Mapping[str, bool]]) -> set[str]:
        """The ignored paths among some folders' names, each given with whether it is a folder."""
        groups: dict[str | None, list[str]] = defaultdict(list)
        for folder, names in entries.items():
            if names:
                groups[self.repository_of(folder)].append(folder)
        ignored: set[str] = set()
        for repository, folders in groups.items():
            if repository is not None:
                paths = [join(folder, name) for folder in folders for name in entries[folder]]
                try:
                    ignored |= self._ask_git(repository, paths, entries)
                    continue
                except GitError:
                    pass  # A folder changed under git's feet; the patterns are the next best.
            for folder in folders:
                ignored |= self._ask_patterns(folder, entries[folder])
        return ignored

    def forget(self, folder: str) -> None:
        self._repositories.pop(folder, None)
        self._rules.pop(folder, None)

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
            if _is_utf16(f"{self._root}/{folder}/{IGNORE_FILE}"):  # Git silently skips it.
                self.notices.append(f"{join(folder, IGNORE_FILE)} is UTF-16; save it as UTF-8")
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
        if not is_top and (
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
                if str(error) not in self._complaints:
                    self.notices.append(str(error))
                self._complaints.add(str(error))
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
        rules = self._rules_in(folder)
        ignored = set()
        for name, is_folder in names.items() if rules else ():
            path = join(folder, name)
            for base, rule in rules:
                if rule.matches(path[len(base) :], is_folder):
                    if rule.ignores:
                        ignored.add(path)
                    break
        return ignored

    def _rules_in(self, folder: str) -> list[tuple[str, Rule]]:
        """The rules that apply in a folder, strongest first, each with its file's folder."""
        if folder not in self._rules:
            rules = self._rules_in(split(folder)[0]) if folder else []
            path = os.path.join(self._root, folder, IGNORE_FILE)
            if os.path.isfile(path) and not os.path.islink(path):
                from cltree.workspace.patterns import read_rules  # Slow to import.

                rules = [(join(folder, ""), rule) for rule in read_rules(path)] + rules
            self._rules[folder] = rules
        return self._rules[folder]


def tracked_though_ignored(where: str) -> set[str]:
    """Such files, and the folders that lead to them, which end in ``/``."""
    files = set()
    for record in split_paths(run_git(where, "ls-files", "-zcis", "--exclude-standard")):
        files.add(record.partition("\t")[2] + "/" * record.startswith(_SUBMODULE_MODE))
    return files | {f"{folder}/" for path in files for folder in ancestors(path) if folder}


def _is_utf16(path: str) -> bool:
    try:
        if not os.path.isfile(path):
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
