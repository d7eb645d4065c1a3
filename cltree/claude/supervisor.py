"""Asks Claude's supervisor which conversations run in the background."""

from __future__ import annotations

import contextlib
import json
import os
import re
import signal
import subprocess
from pathlib import Path
from typing import NamedTuple

from cltree.claude.launch import Launch
from cltree.workspace.checkout import Checkout
from cltree.workspace.worktrees import checkout_root

TIMEOUT_SECONDS = 1.5
_ID = re.compile(r"\w[\w-]{0,63}", re.ASCII)  # It is shown as part of a command.


class BackgroundConversation(NamedTuple):
    id: str
    name: str
    folder: Path
    pid: int
    """Zero while it has no process."""


def background_conversations(launch: Launch, checkout: Checkout) -> list[BackgroundConversation]:
    """Those in the project or its worktrees, oldest first. None, if the program cannot say."""
    if not launch.is_claude:  # To another program, the arguments could mean anything.
        return []
    try:
        rows = json.loads(_ask(launch, checkout.path))
    except (OSError, ValueError, RecursionError, subprocess.TimeoutExpired):
        return []
    found = filter(None, map(_parse, rows if isinstance(rows, list) else []))
    return [each for each in found if _is_in(each.folder, checkout.root)]


def _is_in(folder: Path, root: str) -> bool:
    return folder.is_relative_to(root) or checkout_root(root, str(folder)) != root


def _ask(launch: Launch, root: Path) -> bytes:
    with subprocess.Popen(
        [launch.argv[0], "agents", "--json"],
        cwd=root,
        env=launch.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        try:
            return process.communicate(timeout=TIMEOUT_SECONDS)[0]
        except subprocess.TimeoutExpired:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            raise


def _parse(row: object) -> BackgroundConversation | None:
    match row:
        case {"kind": "background", "id": str(job), "cwd": str(folder), **rest}:
            if _ID.fullmatch(job):
                with contextlib.suppress(ValueError):  # No path can be spelled so.
                    name = str(rest.get("name") or job)
                    pid = number if isinstance(number := rest.get("pid"), int) else 0
                    return BackgroundConversation(job, name, Path(os.path.realpath(folder)), pid)
    return None
