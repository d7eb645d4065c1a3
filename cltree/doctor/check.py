"""The result of one check."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    check: str
    status: Literal["ok", "warning", "fault", "skipped"]
    detail: str
    fix: str = ""
