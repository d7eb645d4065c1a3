"""The side panel: what needs the user, the checks, the changed files, and the tree."""

from __future__ import annotations

from collections.abc import Sequence

from textual.containers import Vertical

from cltree.app.feature import Feature, Services
from cltree.app.modes import Handler
from cltree.app.tree.controller import TreeController
from cltree_widgets.file_tree import FileTree
from cltree_widgets.list_overlay import Line
from cltree_widgets.note_box import NoteBox


class Panel(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.alarms, self.checks, self.changes = NoteBox(), NoteBox(), FileTree(is_last=False)
        self.changes.display = False
        self.collisions = NoteBox()
        self._notes = self.alarms, self.collisions, self.checks
        self._sections: tuple[NoteBox | FileTree, ...]
        self._sections = *self._notes, self.changes, services.get(TreeController).tree
        self.box = Vertical(*self._sections)
        self.widgets = [self.box]
        self.columns = self.rows = 0
        self.on_resize: list[Handler] = []
        self._wanted_rows = 0

    def show_notes(
        self, box: NoteBox, title: str, lines: Sequence[Line], title_style: str = "bold"
    ) -> None:
        box.show(title, lines, title_style)
        self._stack()

    def fit_changes(self, count: int) -> None:
        self._wanted_rows = count
        self._stack()

    def resize(self, columns: int, rows: int) -> None:
        if (columns, rows) != (self.columns, self.rows):
            self.columns, self.rows = columns, rows
            self._stack()
            for listener in self.on_resize:
                self.actions.attempt(listener)

    def _stack(self) -> None:
        """The changed files take at most half of what the notes leave."""
        left = self.rows - sum(len(box.lines) + 1 for box in self._notes if box.lines)
        height = min(self._wanted_rows + 1, left // 2)
        self.changes.display, self.changes.styles.height = height > 1, max(height, 0)
        first = next(section for section in self._sections if section.display)
        for section in self._sections:
            if section.is_first != (section is first):
                section.is_first = section is first
                section.redraw()
