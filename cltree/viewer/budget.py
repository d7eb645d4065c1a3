"""Stops work that some inputs make endless, such as a lexer's backtracking."""

from __future__ import annotations

import signal
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")


class _Spent(BaseException):
    """Not an Exception, so that no library catches it on the way out."""


def within(seconds: float, work: Callable[[], _Result]) -> _Result | None:
    """The result, or None once it has had this much processor time. For the main thread only."""

    def interrupt(*_: object) -> None:
        raise _Spent

    signal.signal(signal.SIGVTALRM, interrupt)
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            return work()
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except _Spent:
        return None
