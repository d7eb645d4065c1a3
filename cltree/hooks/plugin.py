"""``cltree plugin``: the folder to give ``claude --plugin-dir``.

It is written into the state folder, as it names the Python that has cltree, the state folder and
the settings. A background conversation keeps its plugin, but gets another run's environment.
"""

from __future__ import annotations

import json
import os
import shlex
import sys
import zlib
from pathlib import Path

from cltree import __version__
from cltree.claude.launch import Launch, with_plugin
from cltree.claude.managed_settings import REFUSES_PLUGIN, notice_of, setting_against_hooks
from cltree.commands.arguments import CommandParser
from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError
from cltree.core.state import make_private, state_dir
from cltree.settings.file import settings_path
from cltree.settings.user import Settings

TIMEOUT_SECONDS = 20
_PERL = "/usr/bin/perl"
_EDITS, _COMMANDS = "Edit|MultiEdit|Write|NotebookEdit", "Bash|PowerShell|Monitor|mcp__.*"
# Claude Code allows an edit whose hook fails, so the shell answers if Python cannot.
_ASK = {
    "hookEventName": "PreToolUse",
    "permissionDecision": "ask",
    "permissionDecisionReason": "cltree's guard did not run; see cltree doctor",
}
_ASKING = f"echo {shlex.quote(json.dumps({'hookSpecificOutput': _ASK}))}"
# Each event, the tools or kinds that it is wanted for, and what runs if the hook fails.
_HOOKS = (
    ("SessionStart", "", "true"),
    ("InstructionsLoaded", "", "true"),
    ("UserPromptSubmit", "", "true"),
    ("PreToolUse", _EDITS, _ASKING),
    ("PreToolUse", _COMMANDS, "true"),
    ("PermissionRequest", _COMMANDS, "true"),  # An edit itself reports what it has replaced.
    ("PostToolUse", f"Read|EnterWorktree|ExitWorktree|{_EDITS}|{_COMMANDS}", "true"),
    ("PostToolUseFailure", f"{_EDITS}|{_COMMANDS}", "true"),
    ("PostToolBatch", "", "true"),
    ("Notification", "permission_prompt|elicitation_dialog|idle_prompt", "true"),
    ("Stop", "", "true"),
    ("StopFailure", "", "true"),
    ("SubagentStart", "", "true"),
    ("SubagentStop", "", "true"),
    ("SessionEnd", "", "true"),
)
_NOT_WAITED_FOR = ("PermissionRequest", "PostToolBatch", "Notification")
"""Nothing is lost if they come late."""


def hook_command(state: str, otherwise: str = "true") -> str:
    """It tries the app's worker, if there is one and Perl to reach it, and else starts Python."""
    config_home = str(Path(settings_path()).parent.parent)
    if config_home == os.path.expanduser("~/.config") and not os.path.lexists(settings_path()):
        config_home = ""  # Nothing is chosen yet, so the hook looks in its own home.
    places = f"CLTREE_STATE_DIR={shlex.quote(state)} XDG_CONFIG_HOME={shlex.quote(config_home)}"
    # -E and -P keep the project's own modules out. Status 2 would block Claude, so none gets out.
    alone = f"{shlex.quote(sys.executable)} -E -P -m cltree hook"
    if not os.access(_PERL, os.X_OK):
        return f"{places} {alone} || {otherwise}"
    runs, client = map(shlex.quote, (f"{state}/runs", str(Path(__file__).with_name("client.pl"))))
    through_worker = f"{places} PERL5OPT= PERL_BADLANG=0 {_PERL} {client} {runs} {alone}"
    has_worker = f'[ -S {runs}/"$CLTREE_RUN".sock ]'
    return f"if {has_worker}; then {through_worker}; else {places} {alone}; fi || {otherwise}"


def plugin_folder() -> Path:
    command = hook_command(state_dir())
    manifest = {
        "name": "cltree",
        "version": __version__,
        "description": "Reports outside changes and guards against stale edits",
    }
    hooks: dict[str, list[dict[str, object]]] = {}
    for event, tools, otherwise in _HOOKS:
        line = hook_command(state_dir(), otherwise)
        hook = {"type": "command", "command": line, "timeout": TIMEOUT_SECONDS}
        if event in _NOT_WAITED_FOR:
            hook["async"] = True
        matcher = {"matcher": f"^({tools})$"} if tools else {}
        hooks.setdefault(event, []).append({**matcher, "hooks": [hook]})
    folder = Path(state_dir(), "plugins", f"{zlib.crc32(os.fsencode(command)):08x}")
    files = {".claude-plugin/plugin.json": manifest, "hooks/hooks.json": {"hooks": hooks}}
    try:
        for name, content in files.items():
            path, data = folder / name, json.dumps(content, indent=2).encode()
            if not path.is_file() or path.read_bytes() != data:
                make_private(str(path.parent))
                write_atomically(path, data)
    except OSError as error:
        raise CltreeError(f"cannot write the plugin to {folder}: {error.strerror}") from None
    return folder


def add_hooks(launch: Launch, settings: Settings) -> Launch:
    if launch.banner or not (launch.is_claude if settings.hooks is None else settings.hooks):
        return launch
    launch = launch._replace(notice=notice_of(managed := setting_against_hooks()))
    if managed == REFUSES_PLUGIN:
        return launch
    try:
        return with_plugin(launch, plugin_folder(), settings.args)
    except CltreeError as error:
        return launch._replace(notice=f"Hooks are off: {error}")


def build_parser() -> CommandParser:
    usage = 'To have the hooks without the app:\n  claude --plugin-dir "$(cltree plugin)"'
    return CommandParser("cltree plugin", "Print the folder of cltree's Claude Code plugin.", usage)


def main(arguments: list[str]) -> int:
    build_parser().parse_args(arguments)
    sys.stdout.buffer.write(os.fsencode(plugin_folder()) + b"\n")
    return 0
