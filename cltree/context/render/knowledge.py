"""Adds what the project's own files say to what the library gives."""

from __future__ import annotations

import os
import posixpath
from dataclasses import replace
from pathlib import Path

from cltree.context.facts import Extraction, draft_system_graph, extract
from cltree.context.generated import FACTS_SUFFIX
from cltree.context.render.outputs import File, Rendering

SYSTEM_GRAPH = "system_graph.yaml"


def add_facts(root: Path, rendering: Rendering) -> Extraction:
    origins = rendering.placed
    extraction = extract(root, [(*place, origin.params) for place, origin in origins.items()])
    for (fragment_id, scope), data in extraction.files.items():
        path = posixpath.normpath(f"{scope}/.cltree/ontology/{fragment_id}{FACTS_SUFFIX}")
        origin = replace(origins[fragment_id, scope], capability="ontology")
        rendering.outputs.append(File(path, data, origin))
    rendering.notes = list(dict.fromkeys([*rendering.notes, *extraction.warnings]))
    return extraction


def first_system_graph(root: Path, name: str, extraction: Extraction) -> dict[str, bytes]:
    """Once there is one it is the user's, so the manifest never records it."""
    if os.path.lexists(root / SYSTEM_GRAPH):
        return {}
    return {SYSTEM_GRAPH: draft_system_graph(root, name, extraction)}
