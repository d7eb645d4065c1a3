"""Asks the host which colours it draws with."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from cltree.terminal.emulator.replies import Question
from cltree.terminal.host.queries import Queries

Rgb = tuple[int, int, int]
_COLOUR = re.compile(r";rgba?:([0-9a-f]{1,4})/([0-9a-f]{1,4})/([0-9a-f]{1,4})", re.IGNORECASE)


class HostColours(NamedTuple):
    """None where the host did not say."""

    background: Rgb | None
    red: Rgb | None
    green: Rgb | None


def ask_colours(queries: Queries, tell: Callable[[HostColours], object]) -> None:
    answers: list[Rgb | None] = []

    def take(answer: str) -> None:
        answers.append(_parse(answer))
        if len(answers) == len(HostColours._fields):
            tell(HostColours(*answers))

    for name in ("11", "4;1", "4;2"):
        queries.add(Question(f"\x1b]{name};?\x1b\\", rf"\x1b\]{name};"), take)


def _parse(answer: str) -> Rgb | None:
    if not (found := _COLOUR.search(answer)):
        return None
    red, green, blue = (int(part, 16) * 255 // (16 ** len(part) - 1) for part in found.groups())
    return red, green, blue
