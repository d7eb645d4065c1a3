"""Decide which program runs in the pane, and with what environment."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cltree.claude import job
from cltree.core.errors import CltreeError, UsageError
from cltree.core.state import state_dir
from cltree.core.wording import printable

CLAUDE = "claude"
SHELLS = frozenset({"sh", "ash", "bash", "csh", "dash", "fish", "ksh", "mksh", "nu", "tcsh", "zsh"})
FALLBACK_SHELL = "/bin/sh"
INSTALL_BANNER = (
    "Claude Code is not installed, so this is your shell.\n"
    "Install it with:\n"
    "  npm install -g @anthropic-ai/claude-code\n"
)


class Launch(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    name: str
    is_claude: bool
    run_id: str
    banner: str
    has_hooks: bool = False
    notice: str = ""
    plugin_at: int = 0
    """Where in ``argv`` cltree's own flag is. The user may have given another."""


def plan_launch(root: Path, command: str | None, args: Sequence[str]) -> Launch:
    """Plan the child. A relative program is found from the current folder, as a shell would."""
    words = [CLAUDE] if command is None else _split(command)
    banner = ""
    if command is None and not _candidates(CLAUDE):
        argv, banner = [_user_shell()], INSTALL_BANNER
    else:
        argv = [_locate(words[0]), *words[1:], *args]
    name = os.path.basename(argv[0])
    run_id = os.urandom(8).hex()
    return Launch(argv, _environment(root, run_id), name, name.startswith(CLAUDE), run_id, banner)


def with_plugin(launch: Launch, folder: Path, args: Sequence[str]) -> Launch:
    """The flag goes before the user's arguments, which may end in a prompt or a subcommand."""
    command = launch.argv[: len(launch.argv) - len(args)]
    argv = [*command, "--plugin-dir", str(folder), *args]
    return launch._replace(argv=argv, has_hooks=True, plugin_at=len(command))


def without_plugin(launch: Launch, notice: str) -> Launch:
    argv = launch.argv[: launch.plugin_at] + launch.argv[launch.plugin_at + 2 :]
    return launch._replace(argv=argv, has_hooks=False, notice=notice)


def _split(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        cause = str(error).lower()
        raise UsageError(f"cannot read the command {printable(command)}: {cause}") from None
    if not words or not words[0]:
        raise UsageError("the command is empty")
    return words


def _candidates(program: str) -> list[str]:
    """Whatever `program` could mean, runnable or not. Links stay: programs read their own name."""
    if os.sep in program:
        paths = [os.path.expanduser(program)]
        is_present = os.path.exists
    else:
        paths = [os.path.join(folder, program) for folder in os.get_exec_path()]
        is_present = os.path.isfile
    return [str(Path(path).absolute()) for path in paths if is_present(path)]


def _locate(program: str) -> str:
    candidates = _candidates(program)
    for path in candidates:
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    if not candidates:
        cause = "no such file" if os.sep in program else "command not found"
    elif os.path.isdir(candidates[0]):
        cause = "it is a folder"
    else:
        cause = f"{candidates[0]} is not executable"
    raise CltreeError(printable(f"cannot start {program}: {cause}"))


def _user_shell() -> str:
    try:
        return _locate(os.environ.get("SHELL") or FALLBACK_SHELL)
    except CltreeError:
        return _locate(FALLBACK_SHELL)


def _environment(root: Path, run_id: str) -> dict[str, str]:
    # COLUMNS and LINES describe the whole window, and would override the pane's size.
    env = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
    env.pop(job.FOLDER_VARIABLE, None)  # The pane is not in the background, whoever opened it.
    if env.get("TERM", "") in ("", "dumb"):
        env["TERM"] = "xterm-256color"
    env.update(
        PWD=str(root.absolute()),
        CLTREE_STATE_DIR=state_dir(),
        CLTREE_PROJECT=os.path.realpath(root),
        CLTREE_RUN=run_id,
    )
    return env
