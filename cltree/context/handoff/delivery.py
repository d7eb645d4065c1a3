"""Composes the text that the session hooks print, ahead of time and within every agent's cap."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from cltree.context.handoff.fitting import byte_size, fit
from cltree.context.handoff.layers import LAYERS, SESSION_MARKER, Source, read_sources
from cltree.context.handoff.layers import SESSION_FILE as SESSION_FILE
from cltree.context.handoff.summaries import topics_in
from cltree.core.wording import counted, printable

# The whole text, where some of it is ignored by git, and the tracked text that it was made with.
LOCAL_FILE = ".cltree/local/session-context.md"
LOCAL_BASE = ".cltree/local/base.md"
# Under Claude's 10,000 characters and Codex's 2,500 tokens, with room for the hook's stale line.
MOST_BYTES = 7_000
_POINTER_BYTES = 1_000
_SMALLEST_EXCERPT = 400
_LAST_POINTER_BYTES = 100
# Prettier would take the YAML in between for Markdown, and run its lines together.
_HEADING = f"{SESSION_MARKER}<!-- prettier-ignore-start -->\n# Project context\n"
_ENDING = "\n<!-- prettier-ignore-end -->\n"
_SUMMARY = "A summary. That file has the full list.\n"
_FORMATTING = re.compile(r"""[\s"',\\]""")
_POINTERS = "\n## Read when the task needs it\n"
_CUT = "[Cut here. The file has the rest.]\n"
_TITLE = re.compile(rf"\n## ({'|'.join(map(str.capitalize, LAYERS))}): (.+\.(?:yaml|md))\n")


class Part(NamedTuple):
    source: Source
    excerpt: str  # Empty if the file is only pointed to.

    @property
    def state(self) -> str:
        if self.excerpt and self.source.is_extracted:
            return "summary"
        return "whole" if self.excerpt == self.source.text else "cut" if self.excerpt else "pointer"


class Composed(NamedTuple):
    text: str
    parts: list[Part]
    warnings: list[str]


def compose(root: Path) -> Composed:
    """The whole text, with what git ignores."""
    return compose_from(*read_sources(root))


def compose_from(sources: list[Source], warnings: list[str]) -> Composed:
    """People's text takes what it needs. Facts, then the library's notes, fill the rest."""
    room = MOST_BYTES - byte_size(_HEADING + _ENDING)
    written = [source for source in sources if source.is_written]
    others = [source for source in sources if not source.is_written]
    parts = [Part(source, source.text) for source in written]
    if byte_size(own := _sections(parts)) <= room:
        # A formatter moves white space and quotes about, which should not change the summaries.
        bare = byte_size(_FORMATTING.sub("", own))
        slack = max(0, bare * 4 // 3 - byte_size(own))
        parts += _fill(others, room - byte_size(own), slack)
    else:
        parts = _share(written, room - min(_POINTER_BYTES, byte_size(_pointers(sources, room))))
        parts += [Part(source, "") for source in others]
    sections = _sections(parts)
    left_out = [part.source for part in parts if not part.excerpt]
    rest = _pointers(left_out, min(_POINTER_BYTES, room - byte_size(sections)))
    return Composed(_HEADING + sections + rest + _ENDING if parts else "", parts, warnings)


def too_long(root: Path) -> list[str]:
    """The files that people wrote and that do not arrive whole."""
    parts = compose(root).parts
    return [part.source.path for part in parts if part.source.is_written and part.state != "whole"]


def excerpts_in(text: str) -> list[Source]:
    """What a composed text holds, even one composed before the files changed."""
    text = text.removesuffix(_ENDING)
    pieces = _TITLE.split(text.rpartition(_POINTERS)[0] or text)[1:]
    found = zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True)
    return [Source(layer.lower(), path, body.removesuffix(_CUT)) for layer, path, body in found]


def _fill(sources: list[Source], room: int, slack: int) -> list[Part]:
    excerpts: dict[Source, str] = {}

    def spare() -> int:
        left_out = [source for source in sources if source not in excerpts]
        shown = _sections([Part(*each) for each in excerpts.items()])
        return room - byte_size(shown + _pointers(left_out, _POINTER_BYTES))

    def offer(source: Source, excerpt: str, margin: int) -> None:
        excerpts[source] = excerpt
        if spare() < margin:
            del excerpts[source]

    topics = {source: topics_in(source.text) for source in sources if source.is_extracted}
    ranks = {source: min(it.priority for it in own) for source, own in topics.items() if own}
    for source in sorted(ranks, key=ranks.__getitem__):
        offer(source, _SUMMARY + "".join(topic.partial[0] for topic in topics[source]), 0)
    forms = iter(fit([topic for source in excerpts for topic in topics[source]], spare(), slack))
    for source in excerpts:
        excerpts[source] = _SUMMARY + "".join(next(forms) for _ in topics[source])
    for source in sources:
        if not source.is_extracted:
            offer(source, source.text, slack)
    return [Part(source, excerpts.get(source, "")) for source in sources]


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


def _sections(parts: list[Part]) -> str:
    return "".join(_title(part.source) + _body(part) for part in parts if part.excerpt)


def _pointer(source: Source) -> str:
    return f"- {printable(source.path)}\n"


def _pointers(sources: list[Source], room: int) -> str:
    lines = list(map(_pointer, sources))
    text = _POINTERS + "".join(lines) if lines else ""
    if byte_size(text) <= room:
        return text
    text, named = _POINTERS, 0
    while byte_size(text + lines[named]) + _LAST_POINTER_BYTES <= room:
        text, named = text + lines[named], named + 1
    more = counted(len(lines) - named, "more file")
    text += f"- {more}: `cltree context benchmark report` lists them\n"
    return text if byte_size(text) <= room else ""
