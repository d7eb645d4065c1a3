"""Files that always follow the code, so that no record of them can conflict in a merge."""

from __future__ import annotations

import re
from collections.abc import Iterator

from cltree.context.text import plain
from cltree.core.wording import counted

FACTS_SUFFIX = ".bootstrap.yaml"
FACTS_MARK = "# Extracted by cltree"
# Prettier would wrap each fact over several lines, and git could then merge none of them.
KEEP_LAYOUT = "# prettier-ignore\n"
_CONFLICT_MARKER = re.compile(r"([<=>|])\1{6}( |$)")
_QUOTED_LINES, _QUOTED_WIDTH = 3, 60


def lost_lines(old: str, new: str) -> list[str]:
    """The old lines that say something the new text does not, however either is wrapped.

    Nothing tells a line that somebody typed from one whose code has gone, so both are here.
    """
    kept = set(plain(new).split("\n"))
    lines = [line.strip() for line in plain(old).split("\n") if line not in kept]
    if not any(lines):
        return []
    words = _words(new)
    known = {run for length in (1, 2, 3) for run in _runs(words, length)}
    return [
        line
        for line in dict.fromkeys(lines)
        if (own := _words(line))
        and not _CONFLICT_MARKER.match(line)
        and not known.issuperset(_runs(own, min(len(own), 3)))
    ]


def loss_note(path: str, lines: list[str], backup: str) -> str:
    quoted = [line[:_QUOTED_WIDTH] + "…" * (len(line) > _QUOTED_WIDTH) for line in lines]
    some = " | ".join(quoted[:_QUOTED_LINES]) + " | …" * (len(lines) > _QUOTED_LINES)
    return (
        f"{path} is generated, and loses {counted(len(lines), 'line')} ({some}). "
        f"The old text goes to {backup}. Text of your own belongs in an enriched file."
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)


def _runs(words: list[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(length)), strict=False)
