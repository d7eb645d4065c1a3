"""Copies text by OSC 52, which works over SSH, and by a local tool, for terminals without it."""

from __future__ import annotations

import base64
import contextlib
import os
import shutil
import subprocess
import sys
import threading

from cltree.terminal.session import Session


def copy(session: Session, text: str) -> None:
    data = text.encode("utf-8", "surrogateescape")
    session.send_to_host(f"\x1b]52;c;{base64.b64encode(data).decode()}\a")
    threading.Thread(target=_copy_with_tools, args=(data,), daemon=True).start()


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
