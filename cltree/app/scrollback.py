"""Reading and searching the pane's scrollback with the keyboard."""

from __future__ import annotations

from cltree.app.desk import ALL_THE_WAY, Desk, Handler, Mode
from cltree.app.fields import ask_for_search
from cltree.core.wording import counted
from cltree.terminal.host.session import Session
from cltree.terminal.pane.viewport import Viewport


class ScrollbackController:
    def __init__(self, session: Session, desk: Desk) -> None:
        self._session, self._desk = session, desk
        self._mode = Mode(
            "scrollback",
            {
                "back": desk.focus_pane,
                "dismiss": desk.focus_pane,
                "down": lambda: self._scroll(1),
                "up": lambda: self._scroll(-1),
                "page_down": lambda: self._scroll(self._page),
                "page_up": lambda: self._scroll(-self._page),
                "top": lambda: self._scroll(-ALL_THE_WAY),
                "bottom": lambda: self._scroll(ALL_THE_WAY),
                "search": self._begin_search,
                **self._match_actions("older_match", "newer_match"),
            },
            hints=(("back", "back"), ("search", "search"), ("older_match", "older")),
            on_leave=lambda: session.view(Viewport.unpin),
            prompt=lambda: "Scrollback",
        )
        desk.actions["scrollback"] = self._open

    def note_position(self, lines_above_bottom: int) -> None:
        lines = f"↑ {counted(lines_above_bottom, 'line')}"
        self._desk.set_fact("scrollback", lines if lines_above_bottom else "")

    @property
    def _page(self) -> int:
        return max(self._session.terminal.screen.lines - 2, 1)

    def _open(self) -> None:
        self._session.view(Viewport.pin)
        self._desk.enter(self._mode)
        if self._session.terminal.screen.is_alternate:
            self._desk.notify("A full-screen program keeps its own history")

    def _scroll(self, count: int) -> None:
        self._session.view(lambda viewport: viewport.scroll(count))

    def _match_actions(self, older: str, newer: str) -> dict[str, Handler]:
        def find(*, backwards: bool) -> None:
            if not self._session.view(lambda viewport: viewport.find_again(backwards=backwards)):
                self._desk.notify("No more matches")

        return {older: lambda: find(backwards=True), newer: lambda: find(backwards=False)}

    def _begin_search(self) -> None:
        def search(text: str) -> None:
            is_found = self._session.view(lambda viewport: viewport.search(text))
            self._desk.notify("" if is_found else "No match")

        self._session.view(Viewport.begin_search)
        ask_for_search(self._desk, search, self._match_actions("previous_match", "next_match"))
