"""Gives every file view the backgrounds of added and removed lines, from the host's colours."""

from __future__ import annotations

from cltree.app.feature import Feature
from cltree.terminal.host.colours import HostColours
from cltree_widgets.file_view import FileView
from cltree_widgets.file_view_tints import tints_for


class TintsController(Feature):
    _view: FileView | None = None

    def handle(self, event: object) -> None:
        # Asking each time follows a change of theme, and costs a run with no diff nothing.
        if isinstance(event, FileView.Shown):
            self._view, app = event.view, event.view.app
            if app.console.color_system == "truecolor" and not app.no_color:
                self.host.ask_colours()
        elif isinstance(event, HostColours) and self._view:
            self._view.tint(tints_for(*event))
