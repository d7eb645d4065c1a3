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
_WORD_END = re.compile(r"\w\Z", re.ASCII)
_PLAIN = re.compile(r"[\w./-]*\w", re.ASCII)
# It trims a path as JavaScript does, to which U+FEFF is a space too.
_SPACE = re.compile(r"[\s\ufeff]")
_LIVE_IN_SHELL = re.compile(r'[$`!"\\]')  # Even between double quotes.


class UnattachableError(CltreeError):
    """No text makes Claude Code find this path."""


def mention(
    path: Path,
    root: Path,
    cwd: Path | None,
    *,
    lines: tuple[int, int] | None = None,
    for_shell: bool = False,
) -> str:
    """The `@` mention of a path under `root`, for a Claude whose current folder is `cwd`."""
    path = root / path
    is_relative = cwd == root and path.is_relative_to(root)
    text = str(path.relative_to(root) if is_relative else path)
    if reason := _why_unsafe(text) or _why_unattachable(text):
        raise UnattachableError(f"cannot attach {printable(path.name)}: {reason}")
    if text.startswith(("~", '"')) or _SPACE.match(text):
        text = f"./{text}"
    if text.endswith(" (agent)"):  # Without the slash it would name a subagent.
        text += "/"
    is_plain = _PLAIN.fullmatch(text)
    if lines:
        text += f"#L{lines[0]}" + f"-{lines[1]}" * (lines[1] != lines[0])
    if for_shell and _LIVE_IN_SHELL.search(text):
        return f"@{shlex.quote(text)}"
    return f"@{text}" if is_plain or '"' in text else f'@"{text}"'


def change_directory(folder: Path, *, is_claude: bool) -> str:
    """The command that moves Claude Code, or a shell, to a folder."""
    text = str(folder.absolute())
    if reason := _why_unsafe(text) or (is_claude and _why_trimmed(text)):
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
    if '"' in text and _SPACE.search(text):
        return "its path has both a quote and a space"
    if '"' in text and not _WORD_END.search(text):
        return "its path has a quote and does not end in an ASCII letter or digit"
    if sys.platform != "darwin" and not unicodedata.is_normalized("NFC", text):
        return "its path is stored decomposed (NFD)"
    return _why_trimmed(text)


def _why_trimmed(text: str) -> str | None:
    return "its name ends in a space" if _SPACE.match(text[-1]) else None
