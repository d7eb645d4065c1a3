"""Runs what a key stands for, and any other step whose fault must not stop the app."""

from __future__ import annotations

import traceback

from cltree.app.modes import Handler, ModeStack
from cltree.app.status_line import Segment, StatusLine
from cltree.core import state
from cltree.core.errors import CltreeError


class Actions(dict[str, Handler]):
    """Handlers for the actions that the top mode leaves alone."""

    def __init__(self, modes: ModeStack, status: StatusLine) -> None:
        self._modes, self._status = modes, status
        self._faults: set[str] = set()
        self._is_reporting = False

    def run(self, action: str) -> None:
        top = self._modes.top
        if handler := (top and top.actions.get(action)) or self.get(action):
            self._status.notice = Segment()
            self._status.segments.pop("fault", None)
            self._faults.clear()
            self.attempt(handler)
            self._modes.changed()

    def attempt(self, step: Handler) -> None:
        try:
            step()
        except CltreeError as error:
            self._status.notify(str(error), warning=True)
        except Exception as error:
            self.report(error)

    def report(self, error: BaseException) -> None:
        """Log and show a fault. One that repeats is logged once, as showing it may repeat it."""
        summary = f"{type(error).__name__}: {error}"
        if summary not in self._faults:
            self._faults.add(summary)
            state.log("".join(traceback.format_exception(error)))
            if not self._is_reporting:
                self._is_reporting = True
                text = f"fault, see cltree doctor: {summary}"
                self._status.show("fault", text[:70], warning=True)
                self._is_reporting = False
