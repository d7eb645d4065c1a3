"""What a handoff says: the note, then what git and the turns know."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from cltree.context.handoff.file import header_line, position
from cltree.context.handoff.harnesses import path_of
from cltree.context.ignored import ignored_names
from cltree.context.text import code_span
from cltree.context.uncommitted import uncommitted
from cltree.core.errors import CltreeError
from cltree.core.git import run_git, split_paths
from cltree.core.wording import printable_line
from cltree.turns.history import History
from cltree.workspace.checkout import Checkout

RECENT_COMMITS = 5
RECENT_TURNS = 5
MOST_FILES = 20
_OWN_FILES = (".cltree/handoff/", ".cltree/session-context.md")


def handoff_text(root: Path, note: str, harness: str, warnings: list[str]) -> str:
    branch, commit = position(root)
    parts = [header_line(branch, commit, harness), _safe_note(note) or "No note was left."]
    if harness:
        parts.append(f"Task harness: {code_span(path_of(harness))}")
    if branch or commit:
        place = f"Branch {code_span(branch)}" if branch else "Detached HEAD"
        parts.append(f"{place}, {f'at {commit[:12]}' if commit else 'before its first commit'}.")
        parts += _section("Recent commits", _recent_commits(root) if commit else [])
        changed = sorted(p for p in uncommitted(root) or () if not p.startswith(_OWN_FILES))
        changed.sort(key=lambda path: path.startswith("."))  # Generated agent files go last.
        gone = {path for path in changed if not os.path.lexists(root / path)}
        listed = [code_span(path) + " (deleted)" * (path in gone) for path in changed]
        parts += _section("Uncommitted files", listed)
    else:
        parts.append("This folder is not in a git repository.")
    try:
        parts += _section("Files changed in recent turns", _recent_turn_files(root))
    except CltreeError as error:
        warnings.append(f"recent turns are left out: {error}")
    return "\n\n".join(parts) + "\n"


def _recent_commits(root: Path) -> list[str]:
    options = ("-z", f"-{RECENT_COMMITS}", "--no-show-signature", "--format=%h %s")
    commits = split_paths(run_git(root, "log", *options, "HEAD", "--"))
    return [code_span(commit[:120]) for commit in commits]


def _recent_turn_files(root: Path) -> list[str]:
    """Newest first. Prompts and ignored files stay out, since a handoff may be committed."""
    turns = [turn for turn in History(Checkout(root)).turns() if turn.files]
    latest: dict[str, str] = {}
    for turn in reversed(turns[-RECENT_TURNS:]):
        for file in turn.files:
            if not file.path.startswith(_OWN_FILES):
                latest.setdefault(file.path, f"{file.kind} in turn {turn.number}")
    ignored = ignored_names(root, set(latest))
    return [f"{code_span(path)} ({what})" for path, what in latest.items() if path not in ignored]


def _section(title: str, items: Sequence[str]) -> list[str]:
    lines = [f"- {item}" for item in items[:MOST_FILES]]
    if len(items) > MOST_FILES:
        lines.append(f"- and {len(items) - MOST_FILES:,} more")
    return [f"## {title}", "\n".join(lines)] if lines else []


def _safe_note(note: str) -> str:
    lines = note.strip().replace("\r\n", "\n").split("\n")
    return "\n".join(map(printable_line, lines))
