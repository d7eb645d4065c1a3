"""The rows of a list whose versions are in the store: their counts, flags and renames."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from cltree.core.errors import CltreeError
from cltree.review.baselines import Summary
from cltree.review.contents import Contents
from cltree.review.files import counts_of
from cltree.review.flags import Provenance, in_order
from cltree.turns.model import ABSENT, Version
from cltree.workspace.checkout import Checkout

Pairs = Mapping[str, tuple[Version, Version]]
_FILES_AT_ONCE = 300
_MOST_COMPARED = 2500
"""Pairs of a deleted and a created file. Among more, only an unchanged file counts as renamed."""


def summaries(
    checkout: Checkout, contents: Contents, pairs: Pairs, until: int = 0
) -> Iterator[tuple[str, Summary]]:
    paths = list(pairs)
    for start in range(0, len(paths), _FILES_AT_ONCE):
        batch = paths[start : start + _FILES_AT_ONCE]
        provenance = Provenance(checkout, contents, batch)
        contents.fetch(version.blob for path in batch for version in pairs[path])
        for path in batch:
            diff = None
            with suppress(CltreeError):  # Opening the file will name the cause.
                diff = contents.diff(*pairs[path])
            hunks = provenance.of(path, diff, until)
            flags = in_order(flag for _, flags in hunks for flag in flags)
            yield path, Summary(*counts_of(diff), len(hunks), 0, flags)


def renames(contents: Contents, pairs: Pairs) -> dict[str, str]:
    """Each new path with its old one. As in git, half of a file's lines must stay."""
    gone = {path: old for path, (old, new) in pairs.items() if old.blob and new == ABSENT}
    made = {path: new for path, (old, new) in pairs.items() if new.blob and old == ABSENT}
    by_blob: dict[str, list[str]] = {}
    for path, version in sorted(gone.items(), reverse=True):
        by_blob.setdefault(version.blob, []).append(path)
    found = {p: by_blob[v.blob].pop() for p, v in sorted(made.items()) if by_blob.get(v.blob)}
    olds, news = gone.keys() - found.values(), made.keys() - found.keys()
    if not 0 < len(olds) * len(news) <= _MOST_COMPARED:
        return found
    versions = {path: (gone | made)[path] for path in olds | news}
    contents.fetch(version.blob for version in versions.values())
    with suppress(CltreeError):
        lines = {path: set(contents.of(each).splitlines()) for path, each in versions.items()}
        likeness = [(_shared(lines[old], lines[new]), old, new) for old in olds for new in news]
        for share, old, new in sorted(likeness, reverse=True):
            if share >= 0.5 and old in olds and new not in found:
                found[new] = old
                olds.remove(old)
    return found


def _shared(one: set[bytes], other: set[bytes]) -> float:
    return len(other.intersection(one)) / max(len(one), len(other), 1)
