"""What the app and the worker say to each other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

MOST_HITS, MOST_IN_A_FILE = 2000, 200


class Query(NamedTuple):
    text: str = ""
    is_regex: bool = False
    globs: str = ""


class LineHit(NamedTuple):
    path: str
    line: int
    text: str
    """A short piece of the line."""
    matched: range


class Found(NamedTuple):
    """More hits for a query. They follow those sent before, in the tree's order."""

    serial: int
    hits: Sequence[LineHit] = ()
    is_done: bool = False
    is_partial: bool = False
    problem: str = ""
