"""Copies text by OSC 52, which works over SSH, and by a local tool, for terminals without it."""

from __future__ import annotations

import base64
import contextlib
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from cltree.app.desk import Desk
from cltree.core.wording import counted, printable
from cltree.terminal.host.session import Session


class Clipboard:
    def __init__(self, session: Session, desk: Desk) -> None:
        self._session, self._desk = session, desk

    def copy(self, text: str) -> None:
        data = text.encode()
        self._session.send_to_host(f"\x1b]52;c;{base64.b64encode(data).decode()}\a")
        threading.Thread(target=_copy_with_tools, args=(data,), daemon=True).start()
        self._desk.notify(f"Copied {counted(len(text), 'character')}")

    def copy_path(self, path: Path) -> None:
        if printable(text := str(path)) == text:
            self.copy(text)
            self._desk.notify(f"Copied {text}")
        else:  # Pasted into a shell, a control character would act as a key.
            self._desk.notify("Not copied: that name is not plain text", warning=True)


def _copy_with_tools(data: bytes) -> None:
    is_local = "SSH_CONNECTION" not in os.environ
    tools = (
        # By default tmux ignores OSC 52 from a program, but sends its own buffer on.
        ("TMUX" in os.environ, ["tmux", "load-buffer", "-w", "-"]),
        (is_local and sys.platform == "darwin", ["pbcopy"]),
        (is_local and "WAYLAND_DISPLAY" in os.environ, ["wl-copy"]),
        (is_local and "DISPLAY" in os.environ, ["xclip", "-selection", "clipboard"]),
    )
    for applies, command in tools:
        if applies and shutil.which(command[0]):
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                quiet = subprocess.DEVNULL
                subprocess.run(command, input=data, stdout=quiet, stderr=quiet, timeout=5)
