"""Quitting, suspending, and the signals that ask for either."""

from __future__ import annotations

import asyncio
import os
import signal
from collections.abc import Callable

from cltree.app.feature import Feature, Services
from cltree.app.modes import Mode
from cltree.app.signals import ENDING_SIGNALS
from cltree.app.window import WindowController
from cltree.claude import job
from cltree.claude.conversation import Conversation
from cltree.claude.launch import without_plugin
from cltree.claude.managed_settings import REFUSES_PLUGIN, notice_of
from cltree.terminal.pane.pane import ChildEnded, ChildStopped, Pane

_WAKING_SECONDS, _BACKGROUND_SECONDS = 0.05, 0.5
_BUSY = {"working": "is working", "blocked": "is waiting for you"}


class LifecycleController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._window = services.get(WindowController)
        self._ended: set[Pane] = set()
        self._exit_status: int | None = None
        self.on_pane_lost: Callable[[ChildEnded], object] = lambda event: None
        """The one on show has ended, and another has taken its place."""
        self._question = Mode(
            "question",
            {"yes": self._end, "quit": self._end, "no": lambda: self.modes.leave(self._question)},
            hints=(("yes", "quit"), ("no", "stay")),
            prompt=lambda: f"{busy}. Quit?" if (busy := self._busy()) else "Quit?",
        )
        self.actions.update(quit=self._quit, tree_quit=self._ask)

    def start(self) -> None:
        loop = asyncio.get_running_loop()
        for number in ENDING_SIGNALS:
            loop.add_signal_handler(number, self._end, 128 + number)
        loop.add_signal_handler(signal.SIGWINCH, self._window.measure)
        loop.add_signal_handler(signal.SIGTSTP, lambda: self.conversation.pane.child.pause())

    def handle(self, event: object) -> None:
        if isinstance(event, ChildStopped):
            self._suspend(event.pane)
        elif isinstance(event, ChildEnded):
            self._ended.add(event.pane)
            others = self._running()
            if event.status and event.pane is self.conversation.pane and self._exit_status is None:
                self.actions.attempt(self._retry_without_plugin)
            if not (running := self._running()):
                status = event.status if self._exit_status is None else self._exit_status
                self._window.pane.app.exit(status)
            elif self.conversation not in running and self._exit_status is None:
                if running == others:  # First, or keys meant for it would reach the next.
                    self.modes.focus_pane()
                    self.actions.run("focus")
                self.services.activate(running[0] if running == others else running[-1])
                if running == others:
                    self.on_pane_lost(event)

    def _retry_without_plugin(self) -> None:
        """A policy that no file showed has made Claude refuse to start."""
        launch, old = self.conversation.launch, self.conversation.pane
        if not launch.has_hooks or self.conversation.has_worked:
            return
        if REFUSES_PLUGIN in "".join(row.text().strip() for row in old.frame().rows):
            launch, project = (
                without_plugin(launch, notice_of(REFUSES_PLUGIN)),
                self.conversation.project,
            )
            scrollback = self.services.settings.scrollback
            pane = self.host.open_pane(
                launch.argv, project.path, launch.env, old.child.size, scrollback
            )
            pane.on_output = old.on_output
            self.services.add(Conversation(launch, project, pane))

    def _running(self) -> list[Conversation]:
        return [each for each in self.services.conversations if each.pane not in self._ended]

    def _busy(self) -> str:
        ending = (each for each in self._running() if not job.is_job(each.run))
        busy = (f"{each.agent} {_BUSY[each.state]}" for each in ending if each.state in _BUSY)
        return next(busy, "")

    def _suspend(self, pane: Pane) -> None:
        """Stop as the child on show has, until the shell's ``fg``."""
        if self._exit_status is not None or pane is not self.conversation.pane:
            pane.child.resume()
            return
        self.host.give_back()
        self.host.tty.write_now(pane.transcript())
        self._stop()

    def _stop(self) -> None:
        # Where no shell could resume cltree, the kernel ignores this signal.
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.killpg(0, signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
        # `kill %1` wakes the job too, so let its signal be handled before going on.
        # Any thread may get that one, and on a busy machine it runs late.
        delay = _WAKING_SECONDS if self.host.tty.is_in_foreground() else _BACKGROUND_SECONDS
        asyncio.get_running_loop().call_later(delay, self._wake)

    def _wake(self) -> None:
        if self._exit_status is not None:
            return
        if self.host.tty.is_in_foreground():
            self.host.take()
            self._window.measure()
            self.conversation.pane.child.resume()
        else:
            self._stop()

    def _quit(self) -> None:
        if self._busy() and self._exit_status is None:
            self._ask()
        else:
            self._end()

    def _ask(self) -> None:
        self.modes.leave(self._question)  # A view may have opened over it.
        self._question.in_tree = bool(self.modes.top and self.modes.top.in_tree)
        self.modes.enter(self._question)

    def _end(self, status: int = 0) -> None:
        """The app stays up while the child ends, to catch its last words."""
        self._exit_status = status
        self.modes.leave(self._question)
        self.status.notify("Closing…")
        for conversation in self._running():
            conversation.pane.child.hang_up()
