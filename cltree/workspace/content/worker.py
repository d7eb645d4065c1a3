"""The process that searches. It names the files, since only the tree knows all of its rules."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from multiprocessing.connection import Connection

from cltree.core.errors import CltreeError
from cltree.workspace.content.model import MOST_HITS, MOST_IN_A_FILE, Found, LineHit, Query
from cltree.workspace.content.programs import SupersededError, matching_lines
from cltree.workspace.tree.file_list import list_files

_FIRST_BATCH, _LARGEST_BATCH, _BATCH_CHARACTERS = 64, 4096, 200_000
_SHOWN, _LEAD = 120, 40


def serve(app: Connection, root: str) -> None:
    files = list_files(root, show_hidden=True, depth=None, has_links=False)
    while True:
        serial, query = app.recv()
        try:
            with suppress(SupersededError):
                _search(app, root, files if query.text else [], serial, query)
        except CltreeError as error:
            app.send(Found(serial, is_done=True, problem=str(error)))


def _search(app: Connection, root: str, files: list[str], serial: int, query: Query) -> None:
    is_wanted, counts = _glob_filter(query.globs), Counter[str]()
    room, is_partial = MOST_HITS, False
    for batch in _batches(files):
        if app.poll():
            raise SupersededError
        places = {path: place for place, path in enumerate(filter(is_wanted, batch))}
        if not places:
            continue
        hits: list[LineHit] = []
        with closing(matching_lines(root, query, places, app)) as lines:
            for path, line, text in lines:
                counts[path] += 1
                if counts[path] > MOST_IN_A_FILE:
                    is_partial = True
                    continue
                hits.append(LineHit(path, line, *_excerpt(text, query)))
                if not (room := room - 1):
                    break
        if hits:
            order = {hit: (places[hit.path], hit.line) for hit in hits}
            app.send(Found(serial, sorted(hits, key=order.__getitem__)))
        if not room:
            break
    app.send(Found(serial, is_done=True, is_partial=is_partial or not room))


def _batches(files: list[str]) -> Iterator[list[str]]:
    """Small at first, for the first hits to show soon; and never too long for a command line."""
    start, size = 0, _FIRST_BATCH
    while batch := files[start : start + size]:
        while sum(map(len, batch)) > _BATCH_CHARACTERS:
            del batch[len(batch) // 2 :]
        yield batch
        start, size = start + len(batch), min(size * 4, _LARGEST_BATCH)


def _glob_filter(globs: str) -> Callable[[str], bool]:
    if not (patterns := globs.split()):
        return bool
    import re

    from pathspec import PathSpec

    try:
        lines = ["*"] * patterns[0].startswith("!") + patterns
        return PathSpec.from_lines("gitignore", lines).match_file
    except (ValueError, re.error):
        raise CltreeError(f"Bad glob: {globs}") from None


def _excerpt(line: str, query: Query) -> tuple[str, range]:
    """Plain text is kept from a little before its match."""
    text = unicodedata.normalize("NFC", line.strip().replace("\t", " "))
    searched = text.lower() if query.text == query.text.lower() else text
    if query.is_regex or (at := searched.find(query.text)) < 0:
        return text[:_SHOWN], range(0)
    if at > _LEAD:
        text, at = "…" + text[at - _LEAD + 1 :], _LEAD
    return text[:_SHOWN], range(at, at + len(query.text))
