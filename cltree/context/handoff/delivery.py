"""Composes the text that the session hooks print, ahead of time and within every agent's cap."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from cltree.context.handoff.layers import LAYERS, Source, read_sources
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
    return compose_from(*read_sources(root))


def compose_from(sources: list[Source], warnings: list[str]) -> Composed:
    parts = _share(sources, MOST_BYTES - byte_size(_HEADING))
    if any(part.state != "whole" for part in parts):
        reserved = min(_POINTER_BYTES, byte_size(_POINTERS + "".join(map(_pointer, sources))))
        parts = _share(sources, MOST_BYTES - byte_size(_HEADING) - reserved)
    sections = [_title(part.source) + _body(part) for part in parts if part.excerpt]
    rest = _pointers([part.source for part in parts if not part.excerpt])
    return Composed("".join([_HEADING, *sections, rest]) if parts else "", parts, warnings)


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
