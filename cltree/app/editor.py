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
from cltree.app.tree.controller import TreeController
from cltree.app.window import WindowController
from cltree.core.errors import CltreeError
from cltree.terminal.pane.leader import shell_status


class Editor(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.actions["edit"] = services.get(TreeController).with_row(self._edit)

    def lend_terminal(self, command: Sequence[str], errors: int | None = None) -> int:
        """Blocks the app, so that nothing can take the terminal from unsaved work."""
        self.host.give_back()
        try:
            return _run_in_foreground(command, self.host.tty.input_fd, errors)
        finally:
            self.host.take()
            self.services.get(WindowController).measure()

    def _edit(self, path: Path) -> None:
        if not os.path.lexists(path):
            raise CltreeError("That has been deleted")
        editor = os.getenv("VISUAL", "").strip() or os.getenv("EDITOR", "").strip() or "vi"
        try:
            status = self.lend_terminal([*shlex.split(editor), str(path)])
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise CltreeError(f"Cannot run {editor}: {cause}") from None
        if status:
            raise CltreeError(f"{editor} ended with status {status}")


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
