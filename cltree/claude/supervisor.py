"""Asks Claude's supervisor which conversations run, and has it start or stop one."""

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
from cltree.core.errors import CltreeError
from cltree.workspace.checkout import Checkout
from cltree.workspace.worktrees import checkout_root

_GLANCE_SECONDS, _LISTING_SECONDS, _STARTING_SECONDS = 1.5, 3, 30
_ID = re.compile(r"\w[\w-]{0,63}", re.ASCII)  # It goes into commands.
_STARTED = re.compile(rf" attach ({_ID.pattern})", re.ASCII)


class Supervised(NamedTuple):
    id: str
    """Empty for one that runs in a terminal of its own."""
    name: str
    folder: Path
    pid: int
    """Zero while it has no process."""
    session: str = ""
    status: str = ""
    """Its process's: ``busy``, ``waiting`` or ``idle``."""
    state: str = ""
    """Its task's, as a model judges that. It may stay ``working`` long after the turn."""
    waiting_for: str = ""


class _RefusedError(CltreeError):
    pass


def all_conversations(launch: Launch, folder: Path) -> list[Supervised]:
    """Of every project, finished ones too. Raises if the program cannot say."""
    try:
        return _list(launch, folder, _LISTING_SECONDS, "--all")
    except _RefusedError:  # The flag is newer than the command.
        return _list(launch, folder, _LISTING_SECONDS)


def background_conversations(launch: Launch, checkout: Checkout) -> list[Supervised]:
    """Those in the project or its worktrees, oldest first. None, if the program cannot say."""
    if not launch.is_claude:  # To another program, the arguments could mean anything.
        return []
    try:
        found = _list(launch, checkout.path, _GLANCE_SECONDS)
    except CltreeError:
        return []
    return [each for each in found if each.id and _is_in(each.folder, checkout.root)]


def start_in_background(launch: Launch, folder: Path, name: str) -> str:
    """The new conversation's id, if the program gives it."""
    argv = [*launch.argv, "--bg", "--name", name]
    said = _run("claude --bg", argv, launch, folder, _STARTING_SECONDS)
    return found[1] if (found := _STARTED.search(said)) else ""


def stop(launch: Launch, folder: Path, job: str) -> None:
    """Its transcript is kept."""
    _run("claude stop", [launch.argv[0], "stop", job], launch, folder, _STARTING_SECONDS)


def _is_in(folder: Path, root: str) -> bool:
    return folder.is_relative_to(root) or checkout_root(root, str(folder)) != root


def _list(launch: Launch, folder: Path, seconds: float, *flags: str) -> list[Supervised]:
    argv = [launch.argv[0], "agents", "--json", *flags]
    said, rows = _run("claude agents", argv, launch, folder, seconds), None
    with contextlib.suppress(ValueError, RecursionError):
        rows = json.loads(said)
    if not isinstance(rows, list):
        raise CltreeError("claude agents gave no list; Claude Code may be too old")
    return list(filter(None, map(_parse, rows)))


def _run(name: str, argv: list[str], launch: Launch, folder: Path, seconds: float) -> str:
    try:
        process = subprocess.Popen(
            argv,
            cwd=folder,
            env=launch.env | {"PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )
    except OSError as error:
        raise CltreeError(f"cannot run {name}: {error.strerror}") from None
    with process:
        try:
            said, complaint = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            raise CltreeError(f"{name} did not answer in {seconds} seconds") from None
    if process.returncode:
        cause = (complaint or said).strip().partition("\n")[0][:200]
        raise _RefusedError(f"{name} failed: {cause or f'status {process.returncode}'}")
    return said


def _parse(row: object) -> Supervised | None:
    if not isinstance(row, dict):
        return None

    def text(key: str) -> str:
        return value if isinstance(value := row.get(key), str) else ""

    is_background = row.get("kind") == "background"
    job, session = text("id") * is_background, text("sessionId")
    if not (_ID.fullmatch(job if is_background else session) and text("cwd")):
        return None
    pid = number if isinstance(number := row.get("pid"), int) else 0
    with contextlib.suppress(ValueError):  # No path can be spelled so.
        folder = Path(os.path.realpath(text("cwd")))
        states = map(text, ("status", "state", "waitingFor"))
        return Supervised(job, text("name") or job, folder, pid, session, *states)
    return None
