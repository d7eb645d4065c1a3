"""Reading and searching the pane's scrollback with the keyboard."""

from __future__ import annotations

from cltree.app.feature import Feature, Services
from cltree.app.fields import ask_for_search
from cltree.app.modes import Handler, Mode, movement
from cltree.core.wording import counted
from cltree.terminal.pane.pane import PaneChanged
from cltree.terminal.pane.viewport import Viewport


class ScrollbackController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._mode = Mode(
            "scrollback",
            {
                "back": self.modes.focus_pane,
                "dismiss": self.modes.focus_pane,
                **movement(self._scroll, self._page),
                "search": self._begin_search,
                **self._match_actions("older_match", "newer_match"),
            },
            hints=(("back", "back"), ("search", "search"), ("older_match", "older")),
            on_leave=lambda: self.conversation.pane.view(Viewport.unpin),
            prompt=lambda: "Scrollback",
        )
        self.actions["scrollback"] = self._open

    def follow(self) -> None:
        self._show(self.conversation.pane.view(lambda viewport: viewport.lines_above_bottom))

    def handle(self, event: object) -> None:
        if isinstance(event, PaneChanged) and event.pane is self.conversation.pane:
            self._show(event.lines_above_bottom)

    def _show(self, lines: int) -> None:
        self.status.show("scrollback", f"↑ {counted(lines, 'line')}" if lines else "")

    def _page(self) -> int:
        return max(self.conversation.pane.terminal.screen.lines - 2, 1)

    def _open(self) -> None:
        self.conversation.pane.view(Viewport.pin)
        self.modes.enter(self._mode)
        if self.conversation.pane.terminal.screen.is_alternate:
            self.status.notify("A full-screen program keeps its own history")

    def _scroll(self, count: int) -> None:
        self.conversation.pane.view(lambda viewport: viewport.scroll(count))

    def _match_actions(self, older: str, newer: str) -> dict[str, Handler]:
        def find(*, backwards: bool) -> None:
            if not self.conversation.pane.view(
                lambda viewport: viewport.find_again(backwards=backwards)
            ):
                self.status.notify("No more matches")

        return {older: lambda: find(backwards=True), newer: lambda: find(backwards=False)}

    def _begin_search(self) -> None:
        def search(text: str) -> None:
            is_found = self.conversation.pane.view(lambda viewport: viewport.search(text))
            self.status.notify("" if is_found else "No match")

        self.conversation.pane.view(Viewport.begin_search)
        ask_for_search(self.modes, search, self._match_actions("previous_match", "next_match"))
