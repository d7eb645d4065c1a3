"""What an organisation's managed settings for Claude Code do to cltree's plugin."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress

from cltree.settings.file import read_text

REFUSES_PLUGIN = "disableSideloadFlags"
_SILENCE_HOOKS = ("allowManagedHooksOnly", "disableAllHooks")
FOLDER = (
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)


def setting_against_hooks() -> str:
    """Its name, if the files show one. A policy can also come by ways that leave no file."""
    policy = next(filter(None, map(_merged, _sources())), {})
    return next((key for key in (REFUSES_PLUGIN, *_SILENCE_HOOKS) if policy.get(key) is True), "")


def notice_of(setting: str) -> str:
    return f"Hooks are off: {explain(setting)}" if setting else ""


def explain(setting: str) -> str:
    return f"managed setting {setting}; no read marks, guard or turns"


def _sources() -> list[list[str]]:
    """The strongest first: what the organisation's server last sent, then the machine's files."""
    personal = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    files, parts = [f"{FOLDER}/managed-settings.json"], f"{FOLDER}/managed-settings.d"
    with suppress(OSError):
        names = sorted(name for name in os.listdir(parts) if not name.startswith("."))
        files += [f"{parts}/{name}" for name in names if name.endswith(".json")]
    return [[f"{personal}/remote-settings.json"], files]


def _merged(paths: list[str]) -> dict[str, object]:
    merged: dict[str, object] = {}
    for path in paths:
        with suppress(OSError, ValueError, RecursionError):
            if isinstance(table := json.loads(read_text(path)), dict):
                merged |= table
    return merged
