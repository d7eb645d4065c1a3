"""Opens a file that the pane names, by Ctrl+click or by a label."""

from __future__ import annotations

import os
from unicodedata import digit

from cltree.app.feature import Feature, Services
from cltree.app.find.paths_on_screen import ShownPath, paths_in
from cltree.app.modes import Mode
from cltree.app.review.viewer import ViewerController
from cltree.app.tree.controller import TreeController
from cltree.terminal.emulator.style import PLAIN, inverted
from cltree.terminal.emulator.terminal import Frame
from cltree.terminal.host.router import ClickOffered


class PanePaths(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._viewer, self._tree = services.get(ViewerController), services.get(TreeController)
        self.actions["open_path"] = self._label

    def handle(self, event: object) -> None:
        if isinstance(event, ClickOffered):
            frame, paths = self._look()
            x = event.x - (frame.rows[event.y].cells[event.x] == "")  # A wide letter's right half.
            if clicked := next((each for each in paths if (event.y, x) in each.cells), None):
                self.host.take_click()
                if not (self.modes.top and self.modes.top.on_text):  # It would lose what is typed.
                    self._open(clicked)

    def _look(self) -> tuple[Frame, list[ShownPath]]:
        conversation = self.conversation
        frame = conversation.pane.view(lambda viewport: viewport.copy_of_frame())
        folders = (conversation.read_state.folder, *conversation.locator.working_folders())
        return frame, paths_in(frame.rows, [*map(str, filter(None, folders)), self.checkout.root])

    def _open(self, shown: ShownPath) -> None:
        path, inside = shown.path, os.path.join(self.checkout.root, "")
        if not path.startswith(inside):  # It may name the project through a link.
            path = os.path.realpath(path)
        path = path.removeprefix(inside)
        if not os.path.isabs(path):
            self._tree.reveal(path)
        self.modes.changed()  # Or the viewer would follow the tree's move, and lose the line.
        self._viewer.preview(path, shown.line)

    def _label(self) -> None:
        """Labels are numbers, so that the letters of a stray sentence open nothing."""
        self._viewer.display.close()
        pane, (frame, paths), typed = self.conversation.pane, self._look(), ""
        first = 1 if len(paths) < 10 else 10 if len(paths) <= 90 else 1000
        labels = {str(number): each for number, each in enumerate(reversed(paths), first)}
        for label, each in labels.items():
            y, x = each.cells[0]
            x = max(x - len(label), 0)
            frame.rows[y].put(x, label, [inverted(PLAIN)] * len(label))

        def take(text: str) -> None:
            nonlocal typed
            typed += "".join(str(digit(each, each)) for each in text)  # In any script.
            if typed in labels:
                self.modes.leave(mode)
                self._open(labels[typed])
            elif not any(label.startswith(typed) for label in labels):
                typed = ""
                self.status.notify("No such label", warning=True)

        mode = Mode(
            "field",
            {"cancel": lambda: self.modes.leave(mode)},
            hints=(("cancel", "cancel"),),
            on_text=take,
            on_leave=lambda: pane.view(lambda viewport: viewport.freeze(None)),
            prompt=lambda: f"Open number {typed}▏" if labels else "The pane names no file",
        )
        pane.view(lambda viewport: viewport.freeze(frame))
        self.modes.enter(mode)
