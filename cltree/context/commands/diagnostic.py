"""One thing that `doctor` found."""

from typing import NamedTuple


class Diagnostic(NamedTuple):
    check: str
    path: str
    problem: str
    fix: str
    is_fault: bool = True
