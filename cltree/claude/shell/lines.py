"""Lines on their way through a pipeline, each with the place that it came from."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from cltree.claude.shell.budget import Budget, Unknowable


class Line(NamedTuple):
    text: str
    """With its line end, if it has one."""
    origins: tuple[tuple[str, int], ...] = ()
    """A file and a line number. There are two where a file with no last line end meets the next."""

    def prefixed(self, prefix: str) -> Line:
        return Line(prefix + self.text, self.origins)

    def ended(self) -> Line:
        return self if self.text.endswith("\n") else Line(f"{self.text}\n", self.origins)


class Inputs(NamedTuple):
    """What a viewer can draw on."""

    lines_of: Callable[[str], list[Line]]
    """By the name that it was given, or ``-``."""
    cwd: str
    is_piped: bool
    output: str
    budget: Budget


def split_lines(text: str, path: str = "") -> list[Line]:
    *ended, last = text.split("\n")
    texts = [f"{line}\n" for line in ended] + [last] * bool(last)
    return [Line(line, ((path, at),) if path else ()) for at, line in enumerate(texts, 1)]


def rejoin(lines: Iterable[Line]) -> list[Line]:
    """As the reader of a pipe sees them."""
    joined: list[Line] = []
    for line in lines:
        if joined and not joined[-1].text.endswith("\n"):
            start = joined.pop()
            line = Line(start.text + line.text, start.origins + line.origins)
        joined.append(line)
    return joined


def require(condition: object) -> None:
    if not condition:
        raise Unknowable
