"""Checks that the plugin's hook runs, and that nothing known silences it."""

from __future__ import annotations

import json
import os
import select
import tempfile
from pathlib import Path

from cltree.claude.launch import plan_launch
from cltree.claude.managed_settings import explain, setting_against_hooks
from cltree.core.errors import CltreeError
from cltree.doctor.check import Check
from cltree.doctor.programs import TIMEOUT_SECONDS, last_line, run
from cltree.hooks.plugin import hook_command, plugin_folder
from cltree.settings.file import read_text
from cltree.settings.user import Settings

SILENCING_FLAGS = ("--bare", "--safe-mode")


def check_hooks(root: Path, settings: Settings) -> Check:
    if settings.hooks is False:
        return Check("hooks", "skipped", "your settings turn them off")
    try:
        launch = plan_launch(root, settings.command, settings.args)
    except CltreeError:
        return Check("hooks", "skipped", "the command cannot start")
    if settings.command and not (settings.hooks or launch.is_claude):
        return Check("hooks", "skipped", f"{launch.name} gets none, unless you set hooks = true")
    for flag in SILENCING_FLAGS:
        if flag in (*launch.argv, *settings.args):
            return Check("hooks", "fault", f"{flag} silences them", "remove it from your settings")
    if managed := setting_against_hooks():
        return Check("hooks", "fault", explain(managed), "ask your administrator to lift it")
    if path := _file_that_disables_hooks(root):
        return Check("hooks", "fault", f"{path} sets disableAllHooks", "remove that key")
    try:
        plugin_folder()
    except CltreeError as error:
        return Check("hooks", "fault", str(error), "make the state folder writable")
    try:
        _try_hook()
    except OSError as error:
        return Check("hooks", "skipped", f"cannot try the hook: {error.strerror}")
    except CltreeError as error:
        return Check("hooks", "fault", f"the hook failed: {error}", "install cltree again")
    return Check("hooks", "ok", "the hook handled a trial event")


def _file_that_disables_hooks(root: Path) -> Path | None:
    personal = Path(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"))
    project = root / ".claude"
    strongest_first = (
        project / "settings.local.json",
        project / "settings.json",
        personal / "settings.json",
    )
    for path in strongest_first:
        try:
            table = json.loads(read_text(str(path)))
        except (OSError, ValueError, RecursionError):
            continue
        if isinstance(table, dict) and "disableAllHooks" in table:
            return path if table["disableAllHooks"] is True else None
    return None


def _try_hook() -> None:
    """Run the plugin's own command line, on a project and a state folder that are thrown away."""
    with tempfile.TemporaryDirectory() as scratch:
        project, state = Path(scratch, "project"), Path(scratch, "state")
        project.mkdir()
        event = {"hook_event_name": "SessionStart", "session_id": "doctor", "cwd": str(project)}
        env = {**os.environ, "CLAUDE_PROJECT_DIR": str(project)}
        command = hook_command(str(state))
        # The command always exits with 0, so only its complaints show a failure.
        complaint = _run_with_its_forks(["/bin/sh", "-c", command], json.dumps(event), env)
        if (log := state / "cltree.log").exists():
            complaint += log.read_text(errors="replace")
    if complaint.strip():
        raise CltreeError(last_line(complaint))


def _run_with_its_forks(argv: list[str], stdin: str, env: dict[str, str]) -> str:
    """The hook leaves a fork at work in the scratch folder, which holds this pipe until it ends."""
    ended, held = os.pipe()
    try:
        return run(argv, stdin, env, pass_fds=[held]).stderr
    finally:
        os.close(held)
        select.select([ended], [], [], TIMEOUT_SECONDS)
        os.close(ended)
