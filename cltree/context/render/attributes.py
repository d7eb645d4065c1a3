"""Tells git how to check out and merge what cltree writes."""

from __future__ import annotations

import re

from cltree.context.generated import FACTS_SUFFIX
from cltree.context.render.outputs import File, Origin, Output

# Both texts are the same for every choice of fragments, so branches never differ in them.
_OWN_FOLDER = f"""\
# A script does not run with CRLF.
hooks/** text=auto eol=lf
# Generated: keep both sides of a merge, and `cltree context update` puts them right.
ontology/*{FACTS_SUFFIX} merge=union
session-context.md merge=union text=auto eol=lf
"""
_SCRIPTS = "# A script does not run with CRLF.\n" + "".join(
    f"*.{suffix} text=auto eol=lf\n" for suffix in ("sh", "bash", "py", "js", "mjs", "rb", "pl")
)
_OWN = re.compile(r"(.*/)?\.cltree(?=/)")
_AGENTS = re.compile(r"\.\w+/(skills|hooks)(?=/)")


def attribute_files(outputs: list[Output], origin: Origin) -> list[Output]:
    texts = {".cltree": _OWN_FOLDER}
    for output in outputs:
        if own := _OWN.match(output.path):
            texts[own[0]] = _OWN_FOLDER
        elif isinstance(output, File) and output.mode & 0o100:
            texts |= {found[0]: _SCRIPTS for found in [_AGENTS.match(output.path)] if found}
    return [File(f"{path}/.gitattributes", text.encode(), origin) for path, text in texts.items()]
