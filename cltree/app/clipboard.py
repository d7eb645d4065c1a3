"""Copies text by OSC 52, which works over SSH, and by a local tool, for terminals without it."""

from __future__ import annotations

import base64
import contextlib
import os
import shutil
import subprocess
import sys

from cltree.app.feature import Feature, Services
from cltree.app.tree.controller import TreeController
from cltree.core.wording import counted, printable
from cltree.core.worker import Worker
from cltree.terminal.host.router import Selected
from cltree.workspace.tree.outline import OutlineRow


class Clipboard(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._worker = Worker("clipboard")
        self.actions["copy_path"] = services.get(TreeController).on_row(self._copy_path)

    def handle(self, event: object) -> None:
        if isinstance(event, Selected):
            self.copy(event.text)

    def copy(self, text: str) -> None:
        data = text.encode()
        self.host.send(f"\x1b]52;c;{base64.b64encode(data).decode()}\a")
        self._worker.submit(_copy_with_tools, data)
        self.status.notify(f"Copied {counted(len(text), 'character')}")

    def _copy_path(self, row: OutlineRow) -> None:
        if printable(text := row.path) == text:
            self.copy(text)
            self.status.notify(f"Copied {text}")
        else:  # Pasted into a shell, a control character would act as a key.
            self.status.notify("Not copied: that name is not plain text", warning=True)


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
