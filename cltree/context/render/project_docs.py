"""A starter region in the README and in docs/PROJECT-CONTEXT.md, written only on request."""

from __future__ import annotations

import argparse
import os
import posixpath
from pathlib import Path

from cltree.context.generated import FACTS_SUFFIX
from cltree.context.meaning import is_same, meaning
from cltree.context.paths import read_file
from cltree.context.regions import find_regions, set_region
from cltree.context.render.knowledge import SYSTEM_GRAPH
from cltree.context.render.outputs import Rendering
from cltree.context.text import digest, from_utf8, to_utf8
from cltree.core.wording import printable

REGION = "project-context"
CONTEXT_PAGE = "docs/PROJECT-CONTEXT.md"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--scaffold-docs", action="store_true", help=f"create a missing README and {CONTEXT_PAGE}")
    add("--enhance-docs", action="store_true", help="add or refresh a region in existing ones")


def doc_files(
    root: Path, name: str, rendering: Rendering, options: argparse.Namespace, *, has_graph: bool
) -> dict[str, bytes]:
    readmes = sorted(each for each in os.listdir(root) if each.lower().startswith("readme"))
    readme = next((each for each in readmes if each.lower() == "readme.md"), "README.md")
    files = {}
    for path, title in ((readme, name), (CONTEXT_PAGE, f"The context of {name}")):
        exists = os.path.lexists(root / path) or (path == readme and bool(readmes))
        if not (options.enhance_docs if exists else options.scaffold_docs):
            continue
        found = read_file(root, path)
        if exists and not found:
            rendering.notes.append(f"{path} is left alone, as it is not a Markdown file")
            continue
        text = from_utf8(found[0]) if found else f"# {printable(title).replace('<', '&lt;')}\n"
        old = next((each for each in find_regions(text, path) if each.id == REGION), None)
        body = _body(path, rendering, has_graph or (root / SYSTEM_GRAPH).exists())
        if old and is_same(CONTEXT_PAGE, old.text, body):
            continue
        # A marker of version 1 has the digest of the characters.
        if old and old.fragment not in (_marker(old.text), f"docs@{digest(old.text)[-8:]}"):
            rendering.notes.append(f"the region in {path} was edited, and is kept")
        else:
            files[path] = to_utf8(set_region(text, path, REGION, _marker(body), body))
    return files


def _marker(body: str) -> str:
    """The manifest does not know these regions, so each carries a digest of its own text."""
    return f"docs@{digest(meaning(CONTEXT_PAGE, body))[-8:]}"


def _body(page: str, rendering: Rendering, has_graph: bool) -> str:
    places = {"AGENTS.md": "the rules that coding agents follow here"}
    if has_graph:
        places[SYSTEM_GRAPH] = "the parts of the system, and what must always hold"
    for output in rendering.outputs:
        if output.path.endswith(FACTS_SUFFIX):
            places[output.path] = f"{output.origin.fragment_id} facts, extracted from the code"
    lines = ["## Project context", ""]
    for path, what in places.items():
        target = posixpath.relpath(path, posixpath.dirname(page) or ".")
        lines.append(printable(f"- [`{path}`](<{target}>): {what}"))
    return "\n".join([*lines, "", "`cltree context update` keeps the generated files current.", ""])
