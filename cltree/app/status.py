"""What the status line says."""

from __future__ import annotations

import asyncio

from cltree.app.desk import Desk
from cltree.core.wording import printable
from cltree_widgets.status_bar import Item, StatusBar

NOTICE_SECONDS = 6
_OWNER_STYLE = "bold reverse"
"""For the name of the view that has the keyboard. It shows without colour too."""
_STATE_STYLES = {"working": "cyan", "blocked": "yellow", "done": "green", "error": "bold red"}


class StatusController:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._state = ""
        self._timed_notice = ""
        self._timer: asyncio.TimerHandle | None = None
        self.widget = StatusBar()
        desk.listeners.append(self._show)
        self._show()

    def note_state(self, state: str) -> None:
        self._state = state
        self._show()

    def _show(self) -> None:
        desk, mode = self._desk, self._desk.top
        own = list(mode.hints) if mode else []
        if mode and mode.prompt:
            left = [Item(f" {printable(mode.prompt())} ", _OWNER_STYLE, rank=0)]
            hints = [(action, word, 2) for action, word in own]
        else:
            left = [Item(" Tree ", _OWNER_STYLE, rank=0)] if mode else []
            hints = [("help", "help", 4), ("focus", "pane" if mode else "tree", 2)]
            hints += [*((action, word, 6) for action, word in own), ("quit", "quit", 5)]
        left += [
            Item(word, "dim", rank, key, action)
            for action, word, rank in hints
            if (key := desk.keymap.label(action))
        ]
        right = [
            Item(printable(text), "yellow" if is_warning else "cyan", rank=int(not is_warning))
            for _, (text, is_warning) in sorted(desk.facts.items())
            if text
        ]
        if desk.notice:
            style = "yellow" if desk.notice_is_warning else "bold"
            right.insert(0, Item(printable(desk.notice), style, rank=0))
        if self._state:
            right.append(Item(f"Claude: {self._state}", _STATE_STYLES.get(self._state, "dim"), 3))
        self.widget.show(left, right)
        self._time_notice()

    def _time_notice(self) -> None:
        if self._desk.notice != self._timed_notice:
            self._timed_notice = self._desk.notice
            if self._timer:
                self._timer.cancel()
            if self._timed_notice:
                loop = asyncio.get_running_loop()
                self._timer = loop.call_later(NOTICE_SECONDS, self._desk.notify, "")
