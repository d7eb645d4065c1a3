"""Puts mentions and commands into the child's prompt, when it is safe to."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from cltree.app.desk import Desk
from cltree.app.tree.selection import gravest, warning_about
from cltree.claude.launch import SHELLS, Launch
from cltree.claude.mentions import UnattachableError, change_directory, joined, mention
from cltree.terminal.host.session import Session

Lines = tuple[int, int] | None
STARTING_SECONDS = 3.0
"""How long Claude may take to report a state before it is taken to be one that reports none."""
SETTLING_SECONDS = 0.3
"""One dialog often follows another at once."""


class InsertController:
    def __init__(self, session: Session, desk: Desk, launch: Launch, root: Path) -> None:
        self._session, self._desk, self._root = session, desk, root
        self.has_left_root: Callable[[], bool] = bool
        """A Bash `cd` shows only to the hooks, and `/cd` only in the process."""
        self._is_claude = launch.is_claude
        self._is_shell = launch.name in SHELLS or bool(launch.banner)
        self._starting_until = time.monotonic() + STARTING_SECONDS * launch.is_claude
        self._waiting_paths: dict[tuple[Path, Lines], None] = {}
        self._waiting_command = ""
        self._timer: asyncio.TimerHandle | None = None

    def mention(self, paths: Sequence[Path], lines: Lines = None) -> None:
        warnings, folder = [], self._child_folder()
        for path in paths:
            try:
                if not os.path.lexists(path):
                    raise UnattachableError(f"cannot attach {path.name}: it has been deleted")
                self._spell(path, lines, folder)
            except UnattachableError as error:
                warnings.append(str(error))
            else:
                self._waiting_paths[path, lines], self._waiting_command = None, ""
                warnings.append(warning_about(path, has_range=bool(lines)))
        if self._waiting_paths:
            self._offer()
        if any(warnings):
            self._desk.notify(gravest(warnings), warning=True)

    def change_directory(self, folder: Path) -> None:
        if self._waiting_paths:  # The two would arrive as one line.
            self._desk.notify("A mention is waiting; answer Claude first", warning=True)
            return
        is_claude = self._is_claude or bool(self._state)
        try:
            self._waiting_command = change_directory(folder, is_claude=is_claude)
        except UnattachableError as error:
            self._desk.notify(str(error), warning=True)
        else:
            self._offer()

    def note_state(self) -> None:
        if self._state:
            self._starting_until = 0
        self._try_later()

    @property
    def _state(self) -> str:
        return self._session.terminal.reports.program_state

    def _must_wait(self) -> bool:
        # Text sent now would disable a dialog's options, and the next Enter would answer it.
        is_starting = not self._state and time.monotonic() < self._starting_until
        return self._state == "blocked" or is_starting

    def _offer(self) -> None:
        if self._must_wait():
            count = len(self._waiting_paths)
            what = {0: "The command", 1: "The mention"}.get(count, f"The list of {count}")
            self._desk.set_fact("waiting", f"{what} waits for Claude")
            self._try_later()
        else:
            self._send()
            self._desk.focus_pane()

    def _try_later(self) -> None:
        if self._timer:
            self._timer.cancel()
        if (self._waiting_paths or self._waiting_command) and self._state != "blocked":
            self._timer = asyncio.get_running_loop().call_later(SETTLING_SECONDS, self._retry)

    def _retry(self) -> None:
        if self._must_wait():
            self._try_later()
        else:
            self._send()

    def _send(self) -> None:
        text, folder = self._waiting_command, self._child_folder()
        try:
            if mentions := [self._spell(*each, folder) for each in self._waiting_paths]:
                text = joined(mentions)
        except UnattachableError as error:  # Claude has moved, and the full path will not do.
            self._desk.notify(str(error), warning=True)
        self._waiting_paths, self._waiting_command = {}, ""
        self._desk.set_fact("waiting", "")
        if text:
            self._session.paste(text)

    def _spell(self, path: Path, lines: Lines, folder: Path | None) -> str:
        # An unknown program, such as ssh, may hold a shell that expands "!" from its history.
        may_be_shell = self._is_shell or (not self._is_claude and "!" in str(path))
        return mention(
            path, self._root, folder, lines=lines, for_shell=may_be_shell and not self._state
        )

    def _child_folder(self) -> Path | None:
        is_in_root = self._session.child.working_folders() == {self._root}
        return self._root if is_in_root and not self.has_left_root() else None
