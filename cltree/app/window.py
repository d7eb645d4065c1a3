"""Keeps the widgets and the pane in step with the window's size and with who has the keyboard."""

from __future__ import annotations

from textual import events
from textual.css.scalar import Scalar
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from cltree.app.feature import Feature, Services
from cltree.app.layout import Layout, lay_out
from cltree.app.panel import Panel
from cltree.settings.user import NARROWEST_PERCENT, WIDEST_PERCENT
from cltree.terminal.pane.encoding import styled_text
from cltree_widgets.file_tree import FileTree
from cltree_widgets.terminal_pane import TerminalPane

STEP_PERCENT = 5


class WindowController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.pane, self._panel = TerminalPane(self._pane_lines), services.get(Panel)
        self.widgets = [self.pane]
        self.percent: float = services.settings.tree_width
        self._dragged_percent: float | None = None
        self._is_tree_hidden = False
        self._window = self.host.tty.size()
        self._arranged: tuple[list[Widget], Layout, Layout, bool] | None = None
        self.modes.listeners.append(self.arrange)
        self.actions.update(
            narrower=lambda: self.size_tree(self.percent - STEP_PERCENT),
            wider=lambda: self.size_tree(self.percent + STEP_PERCENT),
            hide_tree=self._hide_tree,
        )

    def start(self) -> None:
        self.measure()

    def follow(self) -> None:
        self.host.show(self.conversation.pane)
        if self.pane.app.is_headless:
            self.pane.refresh()

    def handle(self, event: object) -> None:
        if isinstance(event, FileTree.BorderDragged):
            self._drag_border(event.screen_x, is_dropped=event.is_dropped)

    def _pane_lines(self) -> list[str]:
        rows = self.conversation.pane.view(lambda viewport: viewport.frame().rows)
        return list(map(styled_text, rows))

    def _drag_border(self, column: int, *, is_dropped: bool) -> None:
        """The tree follows the pointer, but the child is resized once, as each makes it redraw."""
        columns = self._window.columns
        percent = _within_limits((columns - column + 0.5) * 100 / columns)
        self._dragged_percent = None if is_dropped else percent
        self.size_tree(percent if is_dropped else self.percent)

    def measure(self) -> None:
        """Take up the window's size, and draw everything anew."""
        self._window = self.host.tty.size()
        _forget_geometry()
        self.pane.app.post_message(events.Resize.from_dimensions(self._window[:2], None))
        self.arrange()
        self.pane.app.screen.refresh(layout=True)

    def arrange(self) -> None:
        top, modes = self.modes.top, self.modes
        is_in_tree = bool(top and top.in_tree)
        side = next((mode.side for mode in reversed(modes) if mode.side), self._panel.box)
        self._is_tree_hidden &= not is_in_tree
        percent = 0 if self._is_tree_hidden else self.percent
        covers = [mode.cover for mode in modes if mode.cover]
        has_reader = any(mode.goes_beside for mode in modes)
        layout = lay_out(self._window, percent, has_reader=has_reader)
        shown = lay_out(self._window, self._dragged_percent or percent, has_reader=has_reader)
        is_tree_alone = not layout.is_split and is_in_tree
        left = covers[-1:] if covers and not layout.reader_columns else [self.pane, *covers[-1:]]
        visible = [*left * (not is_tree_alone), *[side] * (layout.is_split or is_tree_alone)]
        room = layout.reader_columns or layout.pane.columns
        if any(mode.cover_columns > room for mode in modes):
            visible = covers[-1:]
        arrangement = (visible, layout, shown, top is None)
        if arrangement == self._arranged:
            return
        previous = self._arranged[0] if self._arranged else [self.pane, self._panel.box]
        self._arranged = arrangement
        columns = shown.pane.columns if self.pane in visible else 0
        self.host.arrange(layout.pane, visible_columns=columns, has_keyboard=top is None)
        for widget in (*previous, *visible):
            widget.display = widget in visible
        self.pane.styles.width = shown.pane.columns if layout.reader_columns else "1fr"
        side.styles.width = shown.tree_columns
        self._panel.resize(shown.tree_columns, shown.pane.rows)

    def size_tree(self, percent: float) -> None:
        self.percent = _within_limits(percent)
        self.arrange()

    def _hide_tree(self) -> None:
        self.modes.focus_pane()
        self._is_tree_hidden = True
        self.arrange()


def _forget_geometry() -> None:
    """Textual remembers its sums for sizes that the window no longer has, by the megabyte."""
    for function in (*vars(Region).values(), Scalar.resolve, Strip.blank):
        if hasattr(function, "cache_clear"):
            function.cache_clear()


def _within_limits(percent: float) -> float:
    return min(max(percent, NARROWEST_PERCENT), WIDEST_PERCENT)
