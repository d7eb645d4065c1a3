"""Whether a stored session text still says what its sources do, whatever formatted either."""

from __future__ import annotations

import re

from cltree.context.handoff.delivery import SESSION_FILE, compose_from, excerpts_in
from cltree.context.handoff.layers import Source
from cltree.context.meaning import is_same, tokens
from cltree.context.text import plain


def follows(stored: str, sources: list[Source]) -> bool:
    """A formatter changes each source's size, and so what fits. Hence the stored layout counts."""
    quoted = {each.path: each.text for each in excerpts_in(plain(stored))}
    as_quoted = [
        each._replace(text=quoted[each.path])
        if each.path in quoted and not each.is_extracted and _is_alike(quoted[each.path], each.text)
        else each
        for each in sources
    ]
    text, parts, _ = compose_from(as_quoted, [])
    for part in parts:
        start = quoted.get(part.source.path, "")
        if part.state == "cut" and _is_start_of(start, part.source.text):
            text = text.replace(part.excerpt, start, 1)
    return says_the_same(stored, text)


def says_the_same(one: str, other: str) -> bool:
    return one == other or _is_alike(one, other) or is_same(SESSION_FILE, one, other)


def _is_alike(one: str, other: str) -> bool:
    return _wording(one) == _wording(other)


def _is_start_of(start: str, text: str) -> bool:
    words = _wording(start)[:-1]  # The last may have been cut in two.
    return bool(words) and _wording(text)[: len(words)] == words


def _wording(text: str) -> list[str]:
    """The text mixes Markdown with YAML, so no one parser can read it."""
    text = re.sub(r"(?m)^[ \t>]+", "", plain(text)).replace("\\", "")
    text = re.sub(r"(?<!\S)[-+*](?!\S)", "-", re.sub(r"-{2,}", "-", text))
    return tokens(text.replace("_", "*"))
