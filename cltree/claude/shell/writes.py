"""Collects what one program writes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from cltree.claude.shell.budget import Budget
from cltree.claude.shell.script import Command
from cltree.claude.shell.words import UNKNOWN


class Writes:
    def __init__(self, command: Command, budget: Budget, new_folders: set[str]) -> None:
        self.command = command
        self.budget = budget
        self.new_folders = new_folders
        """Those that earlier commands of the same line make."""
        self.paths: list[tuple[str, tuple[str, ...]]] = []
        self.may_write_more = False
        self.may_remove = False
        self.is_formatter = False
        """Or a linter, even if it only checks."""
        self.is_optional = False
        """It writes only those of its paths that need it."""
        self.git: list[str] = []

    def unknown(self, *, removes: bool = True) -> None:
        self.may_write_more = True
        self.may_remove |= removes

    def enter(self, folder: str) -> None:
        self.command = self.command._replace(cwd=os.path.join(self.command.cwd, folder))

    def is_folder(self, word: str) -> bool:
        path = self.command.path(word)
        return UNKNOWN not in path and (
            os.path.isdir(path) or os.path.realpath(path) in self.new_folders
        )

    def files(self, words: Iterable[str]) -> None:
        """Written through any link. A folder among them is left as it is."""
        self.trees(word for word in words if word != "-" and not self.is_folder(word))

    def trees(self, words: Iterable[str], endings: Sequence[str] = ()) -> None:
        for word in words:
            self.budget.spend()
            path = self.command.path(word)
            if UNKNOWN in path:
                self.unknown(removes=False)
            elif not path.startswith("/dev/") or path.startswith("/dev/shm/"):
                kept = tuple(endings) if self.is_folder(word) else ()
                self.paths.append((os.path.realpath(path), kept))

    def entries(self, words: Iterable[str]) -> None:
        """Removed or replaced: a link is itself what changes."""
        for word in words:
            self.budget.spend()
            path = self.command.path(word)
            if UNKNOWN in path:
                self.unknown()
            else:
                folder, name = os.path.split(path)
                real = os.path.normpath(os.path.join(os.path.realpath(folder), name))
                self.paths.append((real, ()))

    def removed(self, words: Iterable[str]) -> None:
        count = len(self.paths)
        self.entries(words)
        self.may_remove |= len(self.paths) > count

    def nearest(self, name: str) -> str | None:
        """The closest folder that holds `name`, from the current one upwards."""
        if UNKNOWN in self.command.cwd:
            return None
        folder = os.path.realpath(self.command.cwd)
        while not os.path.exists(os.path.join(folder, name)):
            if folder == (folder := os.path.dirname(folder)):
                return None
        return folder
