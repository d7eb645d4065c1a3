"""Spell a path so that Claude Code attaches it, or moves to it."""

from __future__ import annotations

import re
import shlex
import sys
import unicodedata
from pathlib import Path

from cltree.errors import CltreeError
from cltree.files import printable

# Claude Code ends an unquoted mention at its last ASCII letter, digit or underscore.
_PLAIN = re.compile(r"[A-Za-z0-9_./-]*[A-Za-z0-9_]")


class UnattachableError(CltreeError):
    """No text makes Claude Code find this path."""


def mention(path: Path, root: Path, cwd: Path | None) -> str:
    """The `@` mention of a path under `root`, for a Claude whose current folder is `cwd`."""
    path = root / path
    is_relative = cwd == root and path.is_relative_to(root)
    text = str(path.relative_to(root) if is_relative else path)
    if reason := _why_unsafe(text) or _why_unattachable(text):
        raise UnattachableError(f"cannot attach {printable(path.name)}: {reason}")
    if text.startswith("~"):
        text = f"./{text}"
    return f"@{text}" if _PLAIN.fullmatch(text) or '"' in text else f'@"{text}"'


def change_directory(folder: Path, *, is_claude: bool) -> str:
    """The command that moves Claude Code, or a shell, to a folder."""
    text = str(folder.absolute())
    if reason := _why_unsafe(text):
        raise UnattachableError(f"cannot move to {printable(folder.name)}: {reason}")
    return f"/cd {text}" if is_claude else f"cd {shlex.quote(text)}"


def _why_unsafe(text: str) -> str | None:
    if any(unicodedata.category(character) == "Cs" for character in text):
        return "its path is not valid UTF-8"
    if printable(text) != text:
        return "its path has a control character"
    return None


def _why_unattachable(text: str) -> str | None:
    if "#" in text:
        return "Claude Code reads # as a line range"
    if '"' in text and any(character.isspace() for character in text):
        return "its path has both a quote and a space"
    if sys.platform != "darwin" and not unicodedata.is_normalized("NFC", text):
        return "its path is stored decomposed (NFD)"
    return None
