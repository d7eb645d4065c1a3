"""Lends the terminal to the user's editor. The pane's thread keeps the child running meanwhile."""

from __future__ import annotations

import contextlib
import os
import shlex
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from cltree.app.feature import Feature, Services
from cltree.app.review.viewer import ViewerController
from cltree.app.tree.controller import TreeController
from cltree.app.window import WindowController
from cltree.core.errors import CltreeError
from cltree.terminal.pane.leader import shell_status

_WAYS_TO_A_LINE = {
    "+{line} {path}": "vi vim nvim gvim mvim view vis nano pico emacs emacsclient micro kak joe mg"
    " ne mcedit gedit editor sensible-editor",
    "--goto {path}:{line}": "code code-insiders codium cursor windsurf",
    "{path}:{line}": "hx helix subl zed",
    "--line {line} {path}": "idea pycharm webstorm goland clion kate mate",
}


class Editor(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._viewer = services.get(ViewerController)
        self._edit_row = services.get(TreeController).with_row(self._edit)
        self.actions["edit"] = self._edit_current

    def lend_terminal(self, command: Sequence[str], errors: int | None = None) -> int:
        """Blocks the app, so that nothing can take the terminal from unsaved work."""
        self.host.give_back()
        try:
            return _run_in_foreground(command, self.host.tty.input_fd, errors)
        finally:
            self.host.take()
            self.services.get(WindowController).measure()

    def _edit_current(self) -> None:
        if self.modes.top is self._viewer.mode:
            path, line = self._viewer.display.wait_for("cursor_place")
            self._edit(self.checkout.path / path, line)
        else:
            self._edit_row()

    def _edit(self, path: Path, line: int = 0) -> None:
        if not os.path.lexists(path):
            raise CltreeError("That has been deleted")
        editor = os.getenv("VISUAL", "").strip() or os.getenv("EDITOR", "").strip() or "vi"
        try:
            status = self.lend_terminal(editor_command(editor, path, line))
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise CltreeError(f"Cannot run {editor}: {cause}") from None
        if status:
            raise CltreeError(f"{editor} ended with status {status}")


def editor_command(editor: str, path: Path, line: int) -> list[str]:
    """An unknown editor gets no line, as it might take that for a file to create."""
    words = shlex.split(editor)
    for name in map(os.path.basename, words if line else ()):  # It may follow env or the like.
        for way, editors in _WAYS_TO_A_LINE.items():
            if name in editors.split():
                return [*words, *(part.format(path=path, line=line) for part in way.split())]
    return [*words, str(path)]


def _run_in_foreground(command: Sequence[str], terminal: int, errors: int | None) -> int:
    """As a job of its own, so that Ctrl+C in it is not a signal to cltree."""
    process = subprocess.Popen(command, stderr=errors, process_group=0)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
    try:
        _give_terminal(terminal, process.pid)
        # It stops if it reached for the terminal too soon, or on Ctrl+Z, with no shell to go to.
        while os.WIFSTOPPED(status := os.waitpid(process.pid, os.WUNTRACED)[1]):
            os.killpg(process.pid, signal.SIGCONT)
    finally:
        _give_terminal(terminal, os.getpgrp())
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    process.returncode = shell_status(status)
    return process.returncode


def _give_terminal(terminal: int, group: int) -> None:
    with contextlib.suppress(OSError):
        os.tcsetpgrp(terminal, group)
