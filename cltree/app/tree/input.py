"""What keys and clicks do in the tree."""

from __future__ import annotations

import os

from cltree.app.feature import Feature, Services
from cltree.app.inserts import InsertController
from cltree.app.modes import Handler, Hints, Mode, movement
from cltree.app.tree.controller import TreeController
from cltree.app.tree.rows import in_words
from cltree.workspace.tree.model import ROOT, Hit, Kind, Mark, Status, depth_of, split
from cltree.workspace.tree.outline import OutlineRow
from cltree_widgets.file_tree import FileTree


class TreeInput(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._files = files = services.get(TreeController)
        self._inserts = services.get(InsertController)
        self.actions["focus"] = self._switch_focus
        self.handlers: dict[str, Handler] = {
            "back": self.modes.focus_pane,
            **movement(files.move, lambda: files.tree.page),
            "choose": files.on_row(self._choose),
            "mention": self._insert_selection,
            "change_directory": self._insert_change_of_directory,
            "open": files.on_row(self._open_or_enter),
            "close": files.on_row(self._close_or_leave),
            "toggle": files.on_row(self._toggle_or_select),
            "search": lambda: files.begin_search(self._take_hit),
            "show_hidden": lambda: files.filter(show_hidden=not files.view.show_hidden),
            "show_ignored": lambda: files.filter(show_ignored=not files.view.show_ignored),
            "changed_only": files.toggle_changed_only,
            "refresh": files.refresh,
            "clear_marks": files.clear_marks,
        }
        self.mode = Mode("tree", self.handlers, in_tree=True, row=self._describe_row)

    def handle(self, event: object) -> None:
        is_click = isinstance(event, FileTree.BlankClicked | FileTree.RowClicked)
        if is_click and getattr(event, "tree", None) is self._files.tree:
            self._files.path_above = ""
            self.modes.enter(self.mode)
            if isinstance(event, FileTree.RowClicked):
                self._click(event.key, event.is_right_click)

    @property
    def is_reading(self) -> bool:
        """Then a click on a file shows it, and inserts nothing."""
        return any(mode.goes_beside for mode in self.modes)

    def _opens(self, row: OutlineRow) -> bool:
        if row.kind == Kind.LINK and not self._files.view.is_narrowed:
            return row.is_open or os.path.isdir(self.checkout.path / row.path)
        return row.kind == Kind.FOLDER

    def _describe_row(self) -> tuple[str, Hints]:
        others = [("review", "review"), ("search", "search"), ("turns", "turns")]
        others.append(("conversations", "conversations"))
        if not (row := self._files.row):
            return "", others
        words = in_words(self._files.state.looks.signs(row, row.is_open))
        if self._opens(row):
            return words, [("choose", "close" if row.is_open else "open"), *others]
        hints = [("choose", "insert")] * (row.mark != Mark.DELETED)
        is_changed = row.mark or row.status > Status.IGNORED
        return words, [*hints, ("diff", "diff") if is_changed else ("preview", "view"), *others]

    def _switch_focus(self) -> None:
        if self.modes:
            self.modes.focus_pane()
        else:
            self.modes.enter(self.mode)

    def _click(self, path: str, is_right_click: bool) -> None:
        if self._files.search and self._files.view.query is not None:
            if self._files.view.query.strip() and not is_right_click:
                self._files.search.take(path)
                return
            self.modes.leave(self._files.search.mode)
            self._files.reveal(path, unhides=True)
        # Following the cursor could scroll another row under the pointer.
        if self._files.go_to(path, follow=False) and (row := self._files.row):
            if is_right_click:
                self.actions["preview"]()
            elif self._opens(row) or not self.is_reading:
                self._choose(row)
            self.modes.changed()

    def _choose(self, row: OutlineRow) -> None:
        if self._opens(row):
            self._toggle(row)
        else:
            self._insert(row)

    def _insert(self, row: OutlineRow) -> None:
        if row.mark == Mark.DELETED:
            self.status.notify("That has been deleted", warning=True)
        else:
            self._inserts.mention([self.checkout.path / row.path])

    def _insert_selection(self) -> None:
        if paths := self._files.state.selection.take():
            self._files.draw()
            self._inserts.mention(paths)
        else:
            self._files.on_row(self._insert)()

    def _toggle_or_select(self, row: OutlineRow) -> None:
        if self._opens(row):
            self._toggle(row)
        else:
            self._files.state.selection.toggle(row.path)
            self._files.draw()

    def _insert_change_of_directory(self) -> None:
        if not self._files.catch_up():
            return
        row = self._files.row
        folder = ROOT if row is None else row.path if self._opens(row) else split(row.path)[0]
        if (self.checkout.path / folder).is_dir():
            self._inserts.change_directory(self.checkout.path / folder)
        else:
            self.status.notify("That folder has been deleted", warning=True)

    def _toggle(self, row: OutlineRow) -> None:
        view = self._files.view
        if not self._opens(row):
            return
        if view.is_narrowed:
            self._files.show(view._replace(closed=view.closed ^ {row.path}))
        elif row.is_open:
            self._files.show(view._replace(folders=view.folders - {row.path}))
        elif view.depth is not None and depth_of(row.path) >= view.depth:
            self.status.notify(f"The tree is limited to depth {view.depth}")
        else:
            self._files.show(view._replace(folders=view.folders | {row.path}))
            listing = self.checkout.index.listings.get(row.path)
            if listing and listing.problem:
                self.status.notify(f"Cannot read that folder: {listing.problem}", warning=True)

    def _open_or_enter(self, row: OutlineRow) -> None:
        if not row.is_open:
            self._toggle(row)
        elif self.checkout.index.listings[row.path].names:
            self._files.move(1)

    def _close_or_leave(self, row: OutlineRow) -> None:
        if row.is_open:
            self._toggle(row)
        else:
            self._files.go_to(split(row.path)[0])

    def _take_hit(self, hit: Hit, line: int | None, inserts: bool) -> None:
        if line and hit.kind != Kind.FOLDER:
            self._files.open_place(hit.path, line)
            return
        self._files.reveal(hit.path, unhides=True)
        if hit.kind != Kind.FOLDER:
            if inserts:
                self._inserts.mention([self.checkout.path / hit.path])
        elif (row := self._files.row) and row.path == hit.path and not row.is_open:
            self._toggle(row)
