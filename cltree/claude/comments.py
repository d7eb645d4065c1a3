"""Review comments as a prompt, and knowing them again in one."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable

from cltree.core.database import Database
from cltree.core.wording import printable

OPENING = "My review comments:"
_AFTER_NAME = r"(#L[\d-]+\W{0,3}|(,lines[\d-]+)?:)"


def as_prompt(comments: Iterable[tuple[str, str]]) -> str:
    """Each is a place, such as a mention, and a text. Only line breaks are left of the controls."""
    blocks = (f"{place} {plain(text)}" for place, text in comments)
    return "\n\n".join([OPENING, *blocks])


def close_those_in(database: Database, checkout: int, prompt: str) -> None:
    """So a comment that was inserted, and then erased from the prompt, is not lost."""
    query = "SELECT id, path, text FROM remarks WHERE kind = 'comment' AND closed IS NULL"
    for key, path, text in database.run(f"{query} AND checkout = ?", checkout).fetchall():
        # A name that cannot be attached has its odd characters replaced.
        name = re.sub(r"\W", ".", "".join(os.path.basename(os.fsdecode(path)).split()), flags=re.A)
        words = re.escape("".join(plain(text).split()))
        if re.search(name + _AFTER_NAME + words, "".join(prompt.split())):
            database.run("UPDATE remarks SET closed = ? WHERE id = ?", time.time_ns(), key)


def plain(text: str) -> str:
    return "\n".join(printable(line.expandtabs(4)) for line in text.split("\n"))
