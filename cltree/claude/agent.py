"""What to call the agent in the pane."""

from __future__ import annotations

import re
from collections.abc import Sequence

_DEFAULT = "Claude"
_KNOWN = ("claude", "codex", "gemini", "aider", "opencode", "cursor", "copilot", "goose", "qwen")
_RUNNERS = ("env", "npx", "bunx", "uvx", "node")


def agent_name(argv: Sequence[str], reported: str) -> str:
    """A program's own report counts first, as a shell or a wrapper may have started it."""
    if name := _first_word(reported):
        return name[:16].capitalize()
    words = [_first_word(word.rpartition("/")[2]) for word in argv]
    if words[0] not in _RUNNERS:  # Its arguments may be a prompt.
        del words[1:]
    return next((word.capitalize() for word in words if word in _KNOWN), _DEFAULT)


def _first_word(text: str) -> str:
    return re.split("[^a-z0-9]", text.lower(), maxsplit=1)[0]
