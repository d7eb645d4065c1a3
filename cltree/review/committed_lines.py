"""Which lines files had in commits, so that the user's uncommitted ones can be told."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress

from cltree.core.errors import CltreeError
from cltree.core.git import run_git

_LARGEST = 1_000_000
Place = tuple[str, str]
"""A commit and a path."""


def committed_blobs(root: str, places: Sequence[Place]) -> dict[Place, tuple[bytes, int]]:
    """Each with its size. A place that git cannot vouch for is left out."""
    places = [place for place in places if "\n" not in place[1] and not os.path.isabs(place[1])]
    blobs = {}
    with suppress(CltreeError, ValueError):
        names = b"".join(os.fsencode(f"{commit}:./{path}\n") for commit, path in places)
        rows = run_git(root, "cat-file", "--batch-check", stdin=names).splitlines() if names else []
        for place, row in zip(places, rows, strict=True):
            match row.split():
                case [name, b"blob", digits] if digits.isdigit():
                    blobs[place] = name, int(digits)
    return blobs


def committed_lines(root: str, places: Sequence[Place]) -> dict[Place, set[bytes]]:
    """Without their ends. Large and binary files are left out."""
    blobs = {at: blob for at, blob in committed_blobs(root, places).items() if blob[1] <= _LARGEST}
    found: dict[Place, set[bytes]] = {}
    with suppress(CltreeError, ValueError):
        wanted = b"".join(name + b"\n" for name, _ in blobs.values())
        output, at = run_git(root, "cat-file", "--batch", stdin=wanted) if blobs else b"", 0
        for place, (_, size) in blobs.items():
            data = output[(at := output.index(b"\n", at) + 1) : at + size]
            at += size + 1
            if b"\0" not in data and not data.startswith(b"version https://git-lfs."):
                found[place] = set(data.splitlines())
    return found
