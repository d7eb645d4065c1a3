"""What keys and clicks do in the tree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from textual.widget import Widget

from cltree.app.desk import ALL_THE_WAY, Desk, Mode
from cltree.app.tree.controller import TreeController
from cltree.workspace.tree.model import ROOT, Hit, Kind, Mark, depth_of, split
from cltree.workspace.tree.outline import OutlineRow
from cltree_widgets.file_tree import FileTree


class TreePanel(Widget):
    """Hands the tree's messages to its controller."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "TreePanel { height: 1fr; }"

    def __init__(self, tree: FileTree, clicked: Callable[[str | None, bool], None]) -> None:
        super().__init__(tree)
        self._clicked = clicked

    def on_file_tree_row_clicked(self, message: FileTree.RowClicked) -> None:
        self._clicked(message.key, message.is_right_click)

    def on_file_tree_blank_clicked(self) -> None:
        self._clicked(None, False)


class TreeInput:
    def __init__(
        self,
        root: Path,
        desk: Desk,
        files: TreeController,
        *,
        mention: Callable[[Sequence[Path]], None],
        change_directory: Callable[[Path], None],
    ) -> None:
        self._root, self._desk, self._files = root, desk, files
        self._mention, self._change_directory = mention, change_directory
        self.widget: Widget = TreePanel(files.tree, self._click)
        self.mode = Mode(
            "tree",
            {
                "back": desk.focus_pane,
                "down": lambda: files.move(1),
                "up": lambda: files.move(-1),
                "page_down": lambda: files.move(files.tree.page),
                "page_up": lambda: files.move(-files.tree.page),
                "top": lambda: files.move(-ALL_THE_WAY),
                "bottom": lambda: files.move(ALL_THE_WAY),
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
            },
            hints=(
                ("choose", "insert"),
                ("search", "search"),
                ("diff", "diff"),
                ("turns", "turns"),
            ),
            in_tree=True,
        )

    def _click(self, path: str | None, is_right_click: bool) -> None:
        self._desk.enter(self.mode)
        if path is None:
            return
        if self._files.search and self._files.view.query is not None:
            if self._files.view.query.strip() and not is_right_click:
                self._files.search.take(path)
                return
            self._desk.leave(self._files.search.mode)
            self._files.reveal(path)
        # Following the cursor could scroll another row under the pointer.
        if self._files.go_to(path, follow=False) and (row := self._files.row):
            if is_right_click:
                self._desk.actions["preview"]()
            else:
                self._choose(row)

    def _choose(self, row: OutlineRow) -> None:
        if row.kind == Kind.FOLDER:
            self._toggle(row)
        else:
            self._insert(row)

    def _insert(self, row: OutlineRow) -> None:
        if row.mark == Mark.DELETED:
            self._desk.notify("That has been deleted", warning=True)
        else:
            self._mention([self._root / row.path])

    def _insert_selection(self) -> None:
        if paths := self._files.selection.take():
            self._files.draw()
            self._mention(paths)
        else:
            self._files.on_row(self._insert)()

    def _toggle_or_select(self, row: OutlineRow) -> None:
        if row.kind == Kind.FOLDER:
            self._toggle(row)
        else:
            self._files.selection.toggle(row.path)
            self._files.draw()

    def _insert_change_of_directory(self) -> None:
        if not self._files.catch_up():
            return
        row = self._files.row
        folder = (
            ROOT if row is None else row.path if row.kind == Kind.FOLDER else split(row.path)[0]
        )
        if (self._root / folder).is_dir():
            self._change_directory(self._root / folder)
        else:
            self._desk.notify("That folder has been deleted", warning=True)

    def _toggle(self, row: OutlineRow) -> None:
        view = self._files.view
        if row.kind != Kind.FOLDER:
            return
        if view.is_narrowed:
            self._files.show(view._replace(closed=view.closed ^ {row.path}))
        elif row.is_open:
            self._files.show(view._replace(folders=view.folders - {row.path}))
        elif view.depth is not None and depth_of(row.path) >= view.depth:
            self._desk.notify(f"The tree is limited to depth {view.depth}")
        else:
            self._files.show(view._replace(folders=view.folders | {row.path}))
            listing = self._files.workspace.listings.get(row.path)
            if listing and listing.problem:
                self._desk.notify(f"Cannot read that folder: {listing.problem}", warning=True)

    def _open_or_enter(self, row: OutlineRow) -> None:
        if not row.is_open:
            self._toggle(row)
        elif self._files.workspace.listings[row.path].names:
            self._files.move(1)

    def _close_or_leave(self, row: OutlineRow) -> None:
        if row.is_open:
            self._toggle(row)
        else:
            self._files.go_to(split(row.path)[0])

    def _take_hit(self, hit: Hit) -> None:
        self._files.reveal(hit.path)
        if hit.kind != Kind.FOLDER:
            self._mention([self._root / hit.path])
        elif (row := self._files.row) and row.path == hit.path and not row.is_open:
            self._toggle(row)
