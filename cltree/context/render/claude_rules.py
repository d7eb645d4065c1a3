"""Carries the rules in CLAUDE.md to the agents that read only AGENTS.md."""

from __future__ import annotations

import posixpath
import re
from pathlib import Path

from cltree.context.handoff.layers import read_plain_text
from cltree.context.ignored import ignored_among
from cltree.context.paths import real_path
from cltree.context.regions import close_fence, find_regions
from cltree.core.errors import CltreeError
from cltree.core.wording import printable

RULES_REGION = "claude-rules"
_FILES = ("CLAUDE.md", ".claude/CLAUDE.md")
# Codex reads 32 KiB of AGENTS.md in all.
_MOST_BYTES = 20_000
# Claude Code leaves comments out of its memory, so it reads the rules once. The others keep them.
_OPENING = (
    "<!--\nThe project's rules, copied from {path}. Follow them; to change them, edit that file.\n"
    "An @ before a path there means: read that file too.\n\n"
)
_IMPORT = re.compile(r"^@(\.\.?/)?AGENTS\.md[ \t]*\n", re.MULTILINE)
# A fence is matched too, only to be kept.
_COMMENT = re.compile(
    r"(^(```+|~~~+).*?(?:^\2|\Z))|^<!--.*?(?:-->\n?|\Z)", re.MULTILINE | re.DOTALL
)


def claude_rules(root: Path, agents: str, notes: list[str]) -> str:
    """The region's text for that AGENTS.md. Empty if there is nothing to carry."""
    copies, seen = [], set()
    for name in _FILES:
        path = posixpath.join(posixpath.dirname(agents), name)
        try:
            seen.add(real_path(root, agents))
            real = real_path(root, path)
            if real in seen or real.lower().endswith(".local.md"):
                continue
            seen.add(real)
            rules = _own_text(root, path)
            if not rules or ignored_among(root, [path]):
                continue
            if set(rules.split("\n")) <= {"", *_own_text(root, agents).split("\n")}:
                continue
        except CltreeError as error:
            notes.append(f"the rules in {printable(path)} reach only Claude Code: {error}")
            continue
        if len(rules.encode()) > _MOST_BYTES:
            notes.append(f"{printable(path)} is too long to copy, so AGENTS.md points to it")
            rules = f"They are too long to copy. Read {name} before you start."
        copy = close_fence(rules.replace("-->", "--&gt;") + "\n")
        copies.append(f"{_OPENING.format(path=name)}{copy}-->\n")
    return "\n".join(copies)


def _own_text(root: Path, path: str) -> str:
    text = read_plain_text(root, path)
    for region in reversed(find_regions(text, path)):
        text = text[: region.start] + text[region.end :]
    return _IMPORT.sub("", _COMMENT.sub(r"\1", text)).strip()
