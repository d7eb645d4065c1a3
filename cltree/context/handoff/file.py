"""The active handoff as it is stored. The app reads it too, so this imports little."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from cltree.context.paths import read_file
from cltree.core.errors import CltreeError
from cltree.core.git import GitMissingError, attempt_git
from cltree.core.text import decode_unicode

VERSION = 1
ACTIVE = ".cltree/handoff/active.md"
ARCHIVE = ".cltree/handoff/archive"
HARNESSES = ".cltree/task-harnesses"
_HEADER = re.compile(r"<!-- cltree:handoff (.*?)-->")
_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_HARNESS_NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)


@dataclass(frozen=True)
class Handoff:
    text: str
    """The whole file, with its first line."""
    branch: str = ""
    commit: str = ""
    harness: str = ""


def active_handoff(root: Path) -> Handoff | None:
    """One written by hand may have no first line; it then names no branch, commit or harness."""
    found = read_file(root, ACTIVE)
    if found is None:
        return None
    text = decode_unicode(found[0], "replace")
    header = _HEADER.match(text)
    pairs = (word.partition("=") for word in (header[1].split() if header else ()))
    fields = {key: os.fsdecode(unquote_to_bytes(value)) for key, _, value in pairs}
    version = fields.get("version", str(VERSION))
    if version != str(VERSION):
        raise CltreeError(f"{ACTIVE} has format {version!r}, which needs a newer cltree")
    commit, harness = fields.get("commit", ""), fields.get("harness", "")
    return Handoff(
        text,
        fields.get("branch", ""),
        commit if _COMMIT.fullmatch(commit) else "",
        harness if is_harness_name(harness) else "",
    )


def header_line(branch: str, commit: str, harness: str) -> str:
    # A branch may be named "a-->b" or "commit=1".
    name = quote(os.fsencode(branch), safe="/")
    fields = f"version={VERSION} commit={commit} branch={name} harness={harness}"
    return f"<!-- cltree:handoff {fields} -->"


def is_harness_name(name: str) -> bool:
    return bool(_HARNESS_NAME.fullmatch(name))


def position(root: Path) -> tuple[str, str]:
    """The branch and the commit; each is empty where there is none."""
    branch = _ask_git(root, "symbolic-ref", "-q", "HEAD") or ""
    commit = _ask_git(root, "rev-parse", "-q", "--verify", "HEAD") or ""
    return branch.removeprefix("refs/heads/"), commit


def is_stale(root: Path, handoff: Handoff) -> bool:
    """On another branch, or after commits outside .cltree/: committing a handoff keeps it fresh."""
    if not (handoff.branch or handoff.commit):
        return False
    branch, commit = position(root)
    if not (branch or commit):
        return False
    if branch != handoff.branch:
        return True
    if commit == handoff.commit:
        return False
    span = f"{handoff.commit}...HEAD" if handoff.commit else "HEAD"
    moved = _ask_git(root, "rev-list", "-1", span, "--", ".", ":(exclude).cltree")
    return moved != ""  # None too: the commit is gone, so history was rewritten.


def _ask_git(root: Path, command: str, *arguments: str) -> str | None:
    try:
        done = attempt_git(root, command, *arguments)
    except GitMissingError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")
