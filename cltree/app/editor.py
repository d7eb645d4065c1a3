"""Lends the terminal to the user's editor. The pane's thread keeps the child running meanwhile."""

from __future__ import annotations

import contextlib
import os
import shlex
import signal
import subprocess
from pathlib import Path

from cltree.app.desk import Desk
from cltree.terminal.host.session import Session
from cltree.terminal.pane.leader import shell_status


def edit(session: Session, desk: Desk, path: Path) -> None:
    """Blocks the app, so that nothing can take the terminal from unsaved work."""
    if not os.path.lexists(path):
        desk.notify("That has been deleted", warning=True)
        return
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    session.give_host_back()
    try:
        if status := _run_in_foreground([*shlex.split(editor), str(path)], session.host.input_fd):
            desk.notify(f"{editor} ended with status {status}", warning=True)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        desk.notify(f"Cannot run {editor}: {cause}", warning=True)
    finally:
        session.take_host()


def _run_in_foreground(command: list[str], terminal: int) -> int:
    """As a job of its own, so that Ctrl+C in it is not a signal to cltree."""
    process = subprocess.Popen(command, process_group=0)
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
