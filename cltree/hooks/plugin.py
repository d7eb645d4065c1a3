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
from cltree.arguments import Parser
from cltree.errors import CltreeError
from cltree.files import write_atomically
from cltree.settings_file import settings_path
from cltree.state import make_private, state_dir

TIMEOUT_SECONDS = 20
_CHANGING_TOOLS = "Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|mcp__.*"
MATCHERS = {
    "SessionStart": "",
    "UserPromptSubmit": "",
    "PreToolUse": f"^({_CHANGING_TOOLS})$",
    "PostToolUse": f"^(Read|{_CHANGING_TOOLS})$",
    "PostToolUseFailure": f"^({_CHANGING_TOOLS})$",
    "Stop": "",
    "SubagentStop": "",
    "SessionEnd": "",
}


def hook_command(state: str) -> str:
    config_home = str(Path(settings_path()).parent.parent)
    places = f"CLTREE_STATE_DIR={shlex.quote(state)} XDG_CONFIG_HOME={shlex.quote(config_home)}"
    # -E and -P keep the project's own modules out. Status 2 would block Claude, so none gets out.
    return f"{places} {shlex.quote(sys.executable)} -E -P -m cltree hook || true"


def plugin_folder() -> Path:
    command = hook_command(state_dir())
    hook = {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}
    manifest = {
        "name": "cltree",
        "version": __version__,
        "description": "Reports outside changes and guards against stale edits",
    }
    hooks = {
        event: [{"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}]
        for event, matcher in MATCHERS.items()
    }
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


def build_parser() -> Parser:
    usage = 'To have the hooks without the app:\n  claude --plugin-dir "$(cltree plugin)"'
    return Parser("cltree plugin", "Print the folder of cltree's Claude Code plugin.", usage)


def main(arguments: list[str]) -> int:
    build_parser().parse_args(arguments)
    sys.stdout.buffer.write(os.fsencode(plugin_folder()) + b"\n")
    return 0
