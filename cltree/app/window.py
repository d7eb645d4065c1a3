"""Keeps the widgets and the pane in step with the window's size and with who has the keyboard."""

from __future__ import annotations

from textual import events
from textual.app import App
from textual.widget import Widget

from cltree.app.desk import Desk
from cltree.app.layout import Layout, lay_out
from cltree.terminal.session import Session


class WindowController:
    def __init__(
        self, app: App[int], session: Session, desk: Desk, pane: Widget, tree: Widget, percent: int
    ) -> None:
        self._app, self._session, self._desk = app, session, desk
        self._pane, self._tree = pane, tree
        self._percent = percent
        self._window = session.host.size()
        self._arranged: tuple[Layout, Widget | None, bool] | None = None
        desk.listeners.append(self.arrange)

    def measure(self) -> None:
        """Take up the window's size, and draw everything anew."""
        self._window = self._session.host.size()
        self._app.post_message(events.Resize.from_dimensions(self._window[:2], None))
        self.arrange()
        self._app.screen.refresh(layout=True)

    def arrange(self) -> None:
        layout, top = lay_out(self._window, self._percent), self._desk.top
        covers = [mode.cover for mode in self._desk.modes if mode.cover]
        is_tree_alone = not layout.is_split and bool(top and top.in_tree)
        left = None if is_tree_alone else covers[-1] if covers else self._pane
        arrangement = (layout, left, top is None)
        if arrangement == self._arranged:
            return
        previous = self._arranged[1] if self._arranged else self._pane
        self._arranged = arrangement
        self._session.arrange(layout.pane, is_visible=left is self._pane, has_keyboard=top is None)
        if previous is not left:
            if previous:
                previous.display = False
            if left:
                left.display = True
        self._tree.display = layout.is_split or is_tree_alone
        self._tree.styles.width = layout.tree_columns
