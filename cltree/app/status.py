"""What the status line says."""

from __future__ import annotations

import asyncio
from functools import partial

from cltree.app.feature import Feature, Services
from cltree.app.tree.controller import TreeController
from cltree.core.wording import printable
from cltree.terminal.pane.pane import PaneChanged
from cltree_widgets.status_bar import Item, StatusBar

NOTICE_SECONDS = 6
_OWNER_STYLE = "bold reverse"
"""For the name of the view that has the keyboard. It shows without colour too."""
_REPEATED_RANKS = {"alarm": 4, "collisions": 4, "checks": 5, "unreviewed": 5}
"""The panel says these too, so they give way to the keys of the view that has the keyboard."""
_STATE_STYLES = {"working": "cyan", "blocked": "yellow", "done": "none", "error": "bold red"}


class StatusController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._timed_notice = ""
        self._timer: asyncio.TimerHandle | None = None
        self._bar = StatusBar()
        self.widgets = [self._bar]
        self.modes.listeners.append(self._show)
        services.get(TreeController).on_draw.append(self._show)
        self.status.on_change = partial(self.actions.attempt, self._show)

    def handle(self, event: object) -> None:
        if isinstance(event, StatusBar.ActionClicked):
            self.actions.run(event.action)
        elif isinstance(event, PaneChanged):
            self._show()

    def _show(self) -> None:
        mode, (notice, is_warning) = self.modes.top, self.status.notice
        words, own = mode.row() if mode and mode.row else ("", mode.hints if mode else ())
        if mode and mode.prompt:
            left = [Item(f" {printable(mode.prompt())} ", _OWNER_STYLE, rank=0)]
            hints = [(action, word, 2) for action, word in own]
        else:
            left = [Item(" Tree ", _OWNER_STYLE, rank=0)] if mode else []
            left += [Item(words, "none", rank=3)] * bool(words)
            hints = [("help", "help", 5), ("focus", "pane" if mode else "tree", 2)]
            hints += [(*hint, 4 if place < 2 else 7) for place, hint in enumerate(own)]
            hints.append(("quit", "quit", 6))
        left += [
            Item(word, "dim", rank, key, action)
            for action, word, rank in hints
            if (key := self.services.keys.label(action, in_pane=not mode))
        ]
        has_panel = not any(each.side for each in self.modes)
        ranks = _REPEATED_RANKS if mode and has_panel else {"unreviewed": 4} if has_panel else {}
        right = [
            Item(printable(text), "yellow" if warns else "cyan", ranks.get(name, int(not warns)))
            for name, (text, warns) in sorted(self.status.segments.items())
            if text
        ]
        if notice:
            right.insert(0, Item(printable(notice), "yellow" if is_warning else "bold", rank=0))
        if state := self.conversation.state:
            style = _STATE_STYLES.get(state, "dim")
            right.append(Item(f"{self.conversation.agent}: {state}", style, 3))
        self._bar.show(left, right)
        if notice != self._timed_notice:
            self._timed_notice = notice
            if self._timer:
                self._timer.cancel()
            if notice:
                loop = asyncio.get_running_loop()
                self._timer = loop.call_later(NOTICE_SECONDS, self.status.notify, "")
