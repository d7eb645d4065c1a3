"""What the controllers share: who has the keyboard, and what the status line says."""

from __future__ import annotations

import asyncio
import time
import traceback
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from cltree.core import state
from cltree.settings.keymap import Keymap

if TYPE_CHECKING:
    from textual.widget import Widget

Handler = Callable[[], object]
ALL_THE_WAY = 1 << 40
"""A step that passes the end of any list."""


class Fact(NamedTuple):
    text: str = ""
    is_warning: bool = False


@dataclass(eq=False)
class Mode:
    """One owner of the keyboard, such as the tree, a search field or the help."""

    context: str
    """Selects the actions of ``cltree.settings.keymap`` that keys stand for."""
    actions: Mapping[str, Handler]
    hints: Sequence[tuple[str, str]] = ()
    """Actions for the status line, each with a word for it."""
    on_text: Callable[[str], object] | None = None
    """Takes what is typed or pasted and is not an action."""
    on_leave: Handler | None = None
    prompt: Callable[[], str] | None = None
    """Text that leads the status line while this mode is on top."""
    in_tree: bool = False
    cover: Widget | None = None
    """Shown in the pane's place while this mode lasts."""
    entered_at: float = 0

    @property
    def is_question(self) -> bool:
        """It has the actions ``yes`` and ``no``, and any other key stands for ``no``."""
        return self.context == "question"


@dataclass
class Desk:
    """A stack of modes over the pane. While it is empty, keys go to the child.

    Keys are handled synchronously, and the next is not routed until this one is done, so what is
    typed ahead always reaches whoever has the keyboard by then.
    """

    keymap: Keymap
    clock: Callable[[], float] = time.monotonic
    modes: list[Mode] = field(default_factory=list)
    actions: dict[str, Handler] = field(default_factory=dict)
    """Handlers for the actions that the top mode leaves alone."""
    notice: str = ""
    notice_is_warning: bool = False
    facts: dict[str, Fact] = field(default_factory=dict)
    listeners: list[Handler] = field(default_factory=list)
    _faults: set[str] = field(default_factory=set)
    _is_reporting: bool = False

    @property
    def top(self) -> Mode | None:
        return self.modes[-1] if self.modes else None

    def enter(self, mode: Mode) -> None:
        if mode not in self.modes:
            mode.entered_at = self.clock()
            self.modes.append(mode)
            self.changed()

    def leave(self, mode: Mode) -> None:
        """Leave a mode, and any entered since."""
        while mode in self.modes:
            left = self.modes.pop()
            if left.on_leave:
                self.attempt(left.on_leave)
        self.changed()

    def focus_pane(self) -> None:
        if self.modes:
            self.leave(self.modes[0])

    def run(self, action: str) -> None:
        handler = (self.top and self.top.actions.get(action)) or self.actions.get(action)
        if handler:
            self.notice = ""
            self.facts.pop("fault", None)
            self._faults.clear()
            self.attempt(handler)
            self.changed()

    def notify(self, text: str, *, warning: bool = False) -> None:
        """Show a passing message in the status line."""
        self.notice, self.notice_is_warning = text, warning
        self.changed()

    def set_fact(self, name: str, text: str, *, is_warning: bool = False) -> None:
        """Show a lasting fact in the status line, or remove it with empty text."""
        if self.facts.get(name, Fact()).text != text:
            self.facts[name] = Fact(text, is_warning)
            self.changed()

    def changed(self) -> None:
        for listener in self.listeners:
            self.attempt(listener)

    def attempt(self, step: Handler) -> None:
        """Take a step whose fault must not stop the ones after it."""
        try:
            step()
        except Exception as error:
            self.report(error)

    def spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        def check(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and (error := task.exception()):
                self.report(error)

        task = asyncio.create_task(work)
        task.add_done_callback(check)
        return task

    def report(self, error: BaseException) -> None:
        """Log and show a fault. One that repeats is logged once, as showing it may repeat it."""
        summary = f"{type(error).__name__}: {error}"
        if summary not in self._faults:
            self._faults.add(summary)
            state.log("".join(traceback.format_exception(error)))
            if not self._is_reporting:
                self._is_reporting = True
                self.set_fact("fault", f"fault, see cltree doctor: {summary}"[:70], is_warning=True)
                self._is_reporting = False
