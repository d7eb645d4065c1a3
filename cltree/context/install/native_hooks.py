"""Reads the hooks that each agent's own JSON file registers, whoever wrote them."""

from __future__ import annotations

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from cltree.context.install.json_entries import check_json_size
from cltree.context.paths import LARGEST_FILE
from cltree.core.errors import CltreeError, not_utf_8
from cltree.core.look_alikes import hint
from cltree.core.text import decode_unicode

CLAUDE, CLAUDE_LOCAL = ".claude/settings.json", ".claude/settings.local.json"
CODEX, CURSOR = ".codex/hooks.json", ".cursor/hooks.json"
HOOK_FILES = (CLAUDE, CLAUDE_LOCAL, CODEX, CURSOR)
_PROJECT = re.compile(r"\$\{?(?:CLAUDE|CURSOR)_PROJECT_DIR[^}\"/\s]*\}?|\$\(git rev-parse [^)]*\)")
_INTERPRETERS = frozenset({"sh", "bash", "zsh", "python", "python3", "node", "ruby", "perl"})


class Hook(NamedTuple):
    file: str
    event: str
    matcher: str
    command: str

    @property
    def script(self) -> str | None:
        """The project's file that the command runs, if it plainly names one."""
        words = self._words()
        word = next(iter(words[1:] if self.has_interpreter else words), "")
        is_plain = "/" in word and not re.search(r"^[/~-]|[$`*;&|=\s\0]", word)
        return os.path.normpath(word) if is_plain else None

    @property
    def has_interpreter(self) -> bool:
        return os.path.basename(next(iter(self._words()), "")) in _INTERPRETERS

    def _words(self) -> list[str]:
        try:
            return shlex.split(_PROJECT.sub(".", self.command))
        except ValueError:
            return []


def read_hooks(root: Path, file: str) -> list[Hook]:
    if not (root / file).is_file():
        return []
    if (root / file).stat().st_size > LARGEST_FILE:
        raise CltreeError("it is too large")
    try:
        text = decode_unicode((root / file).read_bytes())
        check_json_size(text)
        data = json.loads(text.rstrip() or "{}")
    except json.JSONDecodeError as error:
        cause = error.msg + hint(error.doc, error.lineno, error.lineno)
        raise CltreeError(f"line {error.lineno} is not valid JSON: {cause}") from None
    except UnicodeDecodeError as error:
        raise CltreeError(not_utf_8(error)) from None
    except ValueError as error:
        raise CltreeError(str(error)) from None
    events = data.get("hooks", {}) if isinstance(data, dict) else None
    if not isinstance(events, dict):
        raise CltreeError('it must be an object, and so must its "hooks"')
    return [
        Hook(file, event, str(group.get("matcher") or ""), str(handler.get("command") or ""))
        for event, groups in events.items()
        for group in _objects(groups, event)
        for handler in _objects(group.get("hooks", [group]), event)  # Cursor's are flat.
    ]


def _objects(items: Any, event: str) -> list[dict[str, Any]]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise CltreeError(f"the hooks of {event} must be a list of objects")
    return items
