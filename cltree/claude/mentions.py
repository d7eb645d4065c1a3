"""Write a path so that Claude Code attaches it, or moves to it."""

from __future__ import annotations

import os
import re
import shlex
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from cltree.core.errors import CltreeError
from cltree.core.wording import printable

# Claude Code ends an unquoted mention at its last ASCII letter, digit or underscore.
_WORD_END = re.compile(r"\w\Z", re.ASCII)
_PLAIN = re.compile(r"[\w./-]*\w", re.ASCII)
# It trims a path as JavaScript does, to which U+FEFF is a space too.
_SPACE = re.compile(r"[\s\ufeff]")
_LIVE_IN_SHELL = re.compile(r'[$`!"\\]')  # Even between double quotes.
# Any line may become a command: Claude Code runs one that starts with "!", whenever that is typed.
# Its mentions know double quotes and no escapes, so what those leave live is refused.
_RUNS_IN_QUOTES = re.compile(r"`|\$[({\[]")
_ESCAPES_A_QUOTE = re.compile(r"""\\(?=['"]|\Z)""")
# It would close one that the user had typed. No program is named by a word that runs into the
# closing quote, or by the last letter of Q&A, R&D, P&L or AT&T.
_AFTER_APOSTROPHE = re.compile(r"'.*?([;|<>]|&(?![\w./-]*\Z|[ADLT] ))")
_LIVE_BESIDE_A_QUOTE = re.compile(r"[;&|<>(){}\[\]*?$!'\\]")
_LIVE_IN_FOLDER = re.compile(r"[;&|<>\\]|\((?![\w. -]*\))")
_QUOTE = re.compile('"')
# /cd takes no quotes. To it this is a step into a folder and back; to a shell, a comment's start.
_COMMENT = "/ #/.."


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
    if live := _shell_syntax(text, is_single_quoted=for_shell):
        raise UnattachableError(f"a shell could run {live}, so not inserted: {path.name}")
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


def mention_or_name(path: Path, root: Path, cwd: Path | None, lines: tuple[int, int] | None) -> str:
    """For a comment, which must arrive even where its file cannot be attached."""
    with suppress(UnattachableError):
        if lines:
            return mention(path, root, cwd, lines=lines)
    name = re.sub(r"[^\w ./+-]", "?", os.path.relpath(path, root))
    return f"{name}, lines {lines[0]}-{lines[1]}:" if lines else f"{name}:"


def change_directory(folder: Path, *, is_claude: bool) -> str:
    """The command that moves Claude Code, or a shell, to a folder."""
    text = str(folder.absolute())
    if reason := _why_unsafe(text) or (is_claude and _why_trimmed(text)):
        raise UnattachableError(f"cannot move to {printable(folder.name)}: {reason}")
    patterns = (_RUNS_IN_QUOTES, _QUOTE, _AFTER_APOSTROPHE) if is_claude else (_ESCAPES_A_QUOTE,)
    if live := _first_match(text, *patterns):
        raise UnattachableError(f"a shell could run {live}, so not inserted: {folder.name}")
    if is_claude and _LIVE_IN_FOLDER.search(text):
        text = _COMMENT + text
    return f"/cd {text}" if is_claude else f"cd {shlex.quote(text)}"


def joined(mentions: Iterable[str]) -> str:
    """The text of one paste. It leaves no quote open, which would undo those of the next name."""
    closed = (
        each + ' "' * (each.count('"') % 2 and not each.startswith("@'")) for each in mentions
    )
    return f" {' '.join(closed)} "


def _shell_syntax(text: str, *, is_single_quoted: bool) -> str | None:
    if is_single_quoted:  # To fish, a backslash is an escape there too.
        return _first_match(text, _ESCAPES_A_QUOTE)
    if '"' in text:  # Such a name attaches only without quotes around it.
        return _first_match(text, _RUNS_IN_QUOTES, _LIVE_BESIDE_A_QUOTE)
    return _first_match(text, _RUNS_IN_QUOTES, _ESCAPES_A_QUOTE, _AFTER_APOSTROPHE)


def _first_match(text: str, *patterns: re.Pattern[str]) -> str | None:
    matches = (pattern.search(text) for pattern in patterns)
    return next((match[match.lastindex or 0] for match in matches if match), None)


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
