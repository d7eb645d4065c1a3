"""Finds the files that a new conversation should know, most useful first."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cltree.context.handoff.file import ACTIVE, HARNESSES, active_handoff
from cltree.context.handoff.graph import SYSTEM_GRAPH, own_lines
from cltree.context.library.agentfile import load_agentfile
from cltree.context.paths import read_file, real_path
from cltree.core.errors import CltreeError
from cltree.core.secrets import looks_secret
from cltree.core.text import decode_unicode
from cltree.core.wording import format_size, printable, printable_line

LAYERS = ("handoff", "harness", "graph", "enriched", "bootstrap", "static")
SESSION_FILE = ".cltree/session-context.md"
SESSION_MARKER = "<!-- cltree:session-context version=2 -->\n"
_ONTOLOGY = ".cltree/ontology"
_LARGEST_SOURCE = 4_000_000
_FACTS_SUFFIX = ".bootstrap.yaml"
_STACK = re.compile(r"^version: \d+\nstack: .+\n(concepts:)?", re.MULTILINE)
_MARKER = re.compile(r"\A<!-- cltree:handoff .*?-->\n*")


class Source(NamedTuple):
    layer: str
    path: str
    text: str

    @property
    def is_extracted(self) -> bool:
        return self.layer == "bootstrap" and bool(_STACK.search(self.text))

    @property
    def is_written(self) -> bool:
        """By people, for this project: neither facts nor a bundled fragment's general notes."""
        found = _STACK.search(self.text) if self.layer == "static" else None
        return self.layer != "bootstrap" and not (found and found[1])


def read_sources(root: Path) -> tuple[list[Source], list[str]]:
    """The sources, and a warning for each that was left out."""
    sources: list[Source] = []
    warnings: list[str] = []
    seen: set[str] = set()

    def read(path: str) -> str:
        try:
            real = real_path(root, path)
            text = "" if real in seen else read_plain_text(root, path)
            seen.add(real)
        except CltreeError as error:
            warnings.append(str(error))
            return ""
        return text

    note, harness = read(ACTIVE), ""
    try:
        harness = handoff.harness if note and (handoff := active_handoff(root)) else ""
    except CltreeError as error:
        warnings.append(str(error))
        note = ""
    sources.append(Source("handoff", ACTIVE, _MARKER.sub("", note)))
    if harness:
        path = f"{HARNESSES}/{harness}.yaml"
        sources.append(Source("harness", path, read(path)))
        if not os.path.lexists(root / path):
            warnings.append(f"the handoff names {path}, which is missing")
    graph = own_lines(root, read(SYSTEM_GRAPH), _delivered(root))
    sources.append(Source("graph", SYSTEM_GRAPH, graph))
    sources += [Source(_layer(path), path, read(path)) for path in _ontologies(root, warnings)]
    sources.sort(key=lambda source: (not source.is_written, LAYERS.index(source.layer)))
    return [source for source in sources if source.text.strip()], warnings


def read_plain_text(root: Path, path: str) -> str:
    """Empty if there is no such file. Control characters are spelt out."""
    real = real_path(root, path)
    if looks_secret(path) or looks_secret(real):
        raise CltreeError(f"refusing {printable(path)}: it looks like a secrets file")
    size = os.path.getsize(root / real) if os.path.isfile(root / real) else 0
    if size > _LARGEST_SOURCE and not path.endswith(_FACTS_SUFFIX):
        raise CltreeError(f"refusing {printable(path)}: it is over {format_size(_LARGEST_SOURCE)}")
    found = read_file(root, path)
    try:
        text = decode_unicode(found[0]) if found else ""
    except UnicodeDecodeError:
        raise CltreeError(f"cannot read {printable(path)}: it is not UTF-8") from None
    lines = re.split(r"\r\n?|\n", text.rstrip()) if text.strip() else []
    return "".join(printable_line(line.rstrip(" \t")) + "\n" for line in lines)


def _delivered(root: Path) -> str:
    try:
        text = read_plain_text(root, SESSION_FILE)
    except CltreeError:
        return ""
    return text if text.startswith(SESSION_MARKER) else ""


def _ontologies(root: Path, warnings: list[str]) -> Iterator[str]:
    agentfile = load_agentfile(root)
    scopes = [scope.path for scope in agentfile.spec.project.scopes] if agentfile else []
    for scope in dict.fromkeys([".", *scopes]):
        folder = Path(scope, _ONTOLOGY).as_posix()
        try:
            names = sorted(os.listdir(root / real_path(root, folder)))
        except FileNotFoundError:
            continue
        except CltreeError as error:
            warnings.append(str(error))
        except OSError as error:
            warnings.append(f"cannot read {printable(folder)}: {error.strerror}")
        else:
            yield from (f"{folder}/{name}" for name in names if name.endswith(".yaml"))


def _layer(path: str) -> str:
    kind = path.removesuffix(".yaml").rpartition(".")[2]
    return kind if kind in ("enriched", "bootstrap") else "static"
