"""Composes the text that the session hooks print, ahead of time and within every agent's cap."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from cltree.context.handoff.file import ACTIVE
from cltree.context.handoff.layers import LAYERS, Source, read_sources
from cltree.context.ignored import ignored_among, write_ignored
from cltree.context.library.agentfile import load_agentfile
from cltree.context.paths import read_file, real_name, real_path
from cltree.core.atomic_write import write_atomically
from cltree.core.errors import CltreeError
from cltree.core.wording import counted, printable

SESSION_FILE = ".cltree/session-context.md"
# The whole text, where some of it is ignored by git, and the tracked text that it was made with.
LOCAL_FILE = ".cltree/local/session-context.md"
LOCAL_BASE = ".cltree/local/base.md"
# Under Claude's 10,000 characters and Codex's 2,500 tokens, with room for the hook's stale line.
MOST_BYTES = 7_000
_POINTER_BYTES = 1_000
_SMALLEST_EXCERPT = 400
_HEADING = "<!-- cltree:session-context version=1 -->\n# Project context\n"
_POINTERS = "\n## Read when the task needs it\n"
_CUT = "[Cut here. The file has the rest.]\n"
_TITLE = re.compile(rf"\n## ({'|'.join(map(str.capitalize, LAYERS))}): (.+\.(?:yaml|md))\n")


class Part(NamedTuple):
    source: Source
    excerpt: str  # Empty if the file is only pointed to.

    @property
    def state(self) -> str:
        return "whole" if self.excerpt == self.source.text else "cut" if self.excerpt else "pointer"


class Composed(NamedTuple):
    text: str
    parts: list[Part]
    warnings: list[str]


def compose(root: Path) -> Composed:
    """The whole text, with what git ignores."""
    return _compose(*read_sources(root))


def _compose(sources: list[Source], warnings: list[str]) -> Composed:
    parts = _share(sources, MOST_BYTES - byte_size(_HEADING))
    if any(part.state != "whole" for part in parts):
        reserved = min(_POINTER_BYTES, byte_size(_POINTERS + "".join(map(_pointer, sources))))
        parts = _share(sources, MOST_BYTES - byte_size(_HEADING) - reserved)
    sections = [_title(part.source) + _body(part) for part in parts if part.excerpt]
    rest = _pointers([part.source for part in parts if not part.excerpt])
    return Composed("".join([_HEADING, *sections, rest]) if parts else "", parts, warnings)


def refresh(root: Path) -> bool:
    """Whether a file had to be written."""
    outdated = _outdated(root)
    for path, data in outdated.items():
        if data is None:
            (root / real_name(root, path)).unlink()
        elif path != SESSION_FILE:
            write_ignored(root, path, data)
        elif (root / path).is_symlink():  # What it leads to is somebody's work.
            raise CltreeError(f"refusing {path}: it is a link; remove it")
        else:
            write_atomically(root / real_path(root, path), data)
    return bool(outdated)


def is_current(root: Path) -> bool:
    return not _outdated(root)


def stored(root: Path, path: str = SESSION_FILE) -> bytes:
    found = read_file(root, path)
    return found[0] if found else b""


def _outdated(root: Path) -> dict[str, bytes | None]:
    """What each file should hold instead. None if it should go."""
    if load_agentfile(root) is None:
        return {}
    sources = read_sources(root)[0]
    ignored = ignored_among(root, [SESSION_FILE, *(source.path for source in sources)])
    whole = shared = _compose(sources, []).text.encode()
    if ignored and SESSION_FILE not in ignored:
        # As in a clone that lacks the ignored files: with no handoff, it names no harness.
        unnamed = "harness" if ACTIVE in ignored else ""
        public = [each for each in sources if each.path not in ignored and each.layer != unnamed]
        shared = _compose(public, []).text.encode()
    outdated: dict[str, bytes | None] = {SESSION_FILE: shared} if stored(root) != shared else {}
    for path, data in ((LOCAL_FILE, whole), (LOCAL_BASE, shared)):
        exists = os.path.lexists(root / path)
        if whole == shared and exists:
            outdated[path] = None
        elif whole != shared and not (exists and stored(root, path) == data):
            outdated[path] = data
    return outdated


def excerpts_in(text: str) -> list[Source]:
    """What a composed text holds, even one composed before the files changed."""
    pieces = _TITLE.split(text.rpartition(_POINTERS)[0] or text)[1:]
    found = zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
    return [Source(layer.lower(), path, body.removesuffix(_CUT)) for layer, path, body in found]


def byte_size(text: str) -> int:
    return len(text.encode())


def _share(sources: list[Source], room: int) -> list[Part]:
    """Each file takes what the later ones leave, or half the room, so none crowds out the rest."""
    sizes = [byte_size(_title(source) + source.text) for source in sources]
    parts, later = [], sum(sizes)
    for source, size in zip(sources, sizes, strict=True):
        later -= size
        allowed = max(room - later, room // 2, min(room, 2 * _SMALLEST_EXCERPT))
        if size <= allowed:
            part = Part(source, source.text)
        else:
            part = Part(source, _start(source.text, allowed - byte_size(_title(source) + _CUT)))
        parts.append(part)
        room -= byte_size(_title(source) + _body(part)) if part.excerpt else 0
    return parts


def _start(text: str, size: int) -> str:
    if size < _SMALLEST_EXCERPT:
        return ""
    start = text.encode()[: size - 1].decode(errors="ignore")
    lines = start.rpartition("\n")[0]
    return (lines if 2 * len(lines) > len(start) else start) + "\n"


def _title(source: Source) -> str:
    return f"\n## {source.layer.capitalize()}: {printable(source.path)}\n"


def _body(part: Part) -> str:
    return part.excerpt + _CUT * (part.state == "cut")


def _pointer(source: Source) -> str:
    return f"- {printable(source.path)}\n"


def _pointers(sources: list[Source]) -> str:
    if not sources:
        return ""
    lines = list(map(_pointer, sources))
    text = _POINTERS + "".join(lines)
    if byte_size(text) <= _POINTER_BYTES:
        return text
    text, named = _POINTERS, 0
    while byte_size(text + lines[named]) + 100 <= _POINTER_BYTES:
        text, named = text + lines[named], named + 1
    more = counted(len(lines) - named, "more file")
    return f"{text}- {more}: `cltree context benchmark report` lists them\n"
