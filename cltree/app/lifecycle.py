"""Quitting, suspending, and the signals that ask for either."""

from __future__ import annotations

import asyncio
import os
import signal
from collections.abc import Callable

from cltree.app.command import ENDING_SIGNALS
from cltree.app.desk import Desk, Mode
from cltree.terminal.host.session import Session

_WAKING_SECONDS = 0.05
_BUSY = {"working": "Claude is working", "blocked": "Claude is waiting for you"}


class LifecycleController:
    def __init__(
        self,
        session: Session,
        desk: Desk,
        exit_app: Callable[[int], None],
        redraw: Callable[[], None],
    ) -> None:
        self._session, self._desk = session, desk
        self._exit_app, self._redraw = exit_app, redraw
        self._status: int | None = None
        self._question = Mode(
            "question",
            {"yes": self._end, "quit": self._end, "no": lambda: desk.leave(self._question)},
            hints=(("yes", "quit"), ("no", "stay")),
            prompt=lambda: f"{_BUSY.get(self._state, 'Claude has finished')}. Quit?",
        )
        desk.actions["quit"] = self._quit

    @property
    def _state(self) -> str:
        return self._session.terminal.reports.program_state

    def listen_for_signals(self) -> None:
        loop = asyncio.get_running_loop()
        for number in ENDING_SIGNALS:
            loop.add_signal_handler(number, self._end, 128 + number)
        loop.add_signal_handler(signal.SIGWINCH, self._redraw)
        loop.add_signal_handler(signal.SIGTSTP, self._session.child.pause)

    def finish(self, child_status: int) -> None:
        self._exit_app(child_status if self._status is None else self._status)

    def suspend(self) -> None:
        """Stop as the child has, until the shell's ``fg``."""
        if self._status is not None:
            self._session.child.resume()
            return
        self._session.give_host_back()
        self._session.leave_transcript()
        self._stop()

    def _stop(self) -> None:
        # Where no shell could resume cltree, the kernel ignores this signal.
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.killpg(0, signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
        # `kill %1` wakes the job too, so let its signal be handled before going on.
        asyncio.get_running_loop().call_later(_WAKING_SECONDS, self._wake)

    def _wake(self) -> None:
        if self._status is not None:
            return
        if self._session.host.is_in_foreground():
            self._session.take_host()
            self._redraw()
            self._session.child.resume()
        else:
            self._stop()

    def _quit(self) -> None:
        if self._state in _BUSY and self._status is None:
            self._desk.enter(self._question)
        else:
            self._end()

    def _end(self, status: int = 0) -> None:
        """The app stays up while the child ends, to catch its last words."""
        self._status = status
        self._desk.leave(self._question)
        self._desk.notify("Closing…")
        self._session.child.hang_up()
