"""The tree's controller: keys and clicks in, rows and mentions out."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from textual.widget import Widget

from cltree.app.desk import Desk, Handler, Mode
from cltree.app.selection import Selection
from cltree.app.tree_rows import Attention, HitRows, Looks, OutlineRows
from cltree.app.tree_search import PATIENCE_SECONDS, TreeSearch
from cltree.workspace.client import Workspace
from cltree.workspace.model import (
    MOST_HITS,
    ROOT,
    Hit,
    Kind,
    Mark,
    View,
    ancestors,
    depth_of,
    split,
)
from cltree.workspace.outline import Outline, Row
from cltree_widgets.file_tree import FileTree, Frame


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


class TreeController:
    def __init__(
        self,
        root: Path,
        desk: Desk,
        *,
        show_hidden: bool,
        depth: int | None,
        icons: bool = True,
        mention: Callable[[Sequence[Path]], None],
        change_directory: Callable[[Path], None],
    ) -> None:
        self._root, self._desk = root, desk
        self._mention, self._change_directory = mention, change_directory
        self._loop: asyncio.AbstractEventLoop | None = None
        self.workspace = Workspace(
            root,
            View(show_hidden=show_hidden, depth=depth),
            on_connect=self._listen,
            on_disconnect=self._stop_listening,
        )
        self._outline = Outline(self.workspace.listings, {ROOT})
        self._selection = Selection(root, desk)
        self.looks = Looks(icons, self._selection, self.workspace.moments)
        self.on_clear: list[Handler] = []
        self.on_disk_change: list[Handler] = []
        self.narrowing = ""
        """What the tree is narrowed to, other than marked files."""
        self._disk_changes = 0
        self._attended: frozenset[str] = frozenset()
        self._cursor = 0
        self._has_moved = False
        self._search: TreeSearch | None = None
        self.tree = FileTree()
        self.widget: Widget = TreePanel(self.tree, self._click)
        self.mode = Mode(
            "tree",
            {
                "back": desk.focus_pane,
                "down": lambda: self._move(1),
                "up": lambda: self._move(-1),
                "page_down": lambda: self._move(self.tree.page),
                "page_up": lambda: self._move(-self.tree.page),
                "top": lambda: self._move(-len(self._outline)),
                "bottom": lambda: self._move(len(self._outline)),
                "choose": self._on_row(self._choose),
                "mention": self._insert_selection,
                "change_directory": self._insert_change_of_directory,
                "open": self._on_row(self._open_or_enter),
                "close": self._on_row(self._close_or_leave),
                "toggle": self._on_row(self._toggle_or_select),
                "search": self._begin_search,
                "show_hidden": lambda: self.filter(show_hidden=not self._view.show_hidden),
                "show_ignored": lambda: self.filter(show_ignored=not self._view.show_ignored),
                "changed_only": self._toggle_changed_only,
                "refresh": self._refresh,
                "clear_marks": self._clear_marks,
            },
            hints=(
                ("choose", "insert"),
                ("search", "search"),
                ("diff", "diff"),
                ("turns", "turns"),
            ),
            in_tree=True,
        )
        desk.listeners.append(self._follow_focus)
        self._draw()

    @property
    def row(self) -> Row | None:
        """The row under the cursor."""
        return self._outline[self._cursor] if len(self._outline) else None

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.workspace.start()
        self._sync()

    def stop(self) -> None:
        self.workspace.stop()

    def settle(self, timeout: float = 30) -> bool:
        """Block until the whole project is read and watched."""
        is_settled = self.workspace.wait(timeout, indexed=True)
        self._sync()
        return is_settled

    def reveal(self, path: str) -> None:
        """Open the folders above a path, and put the cursor on it."""
        view, above = self._view, set(ancestors(path))
        self._show(view._replace(folders=view.folders | above, closed=view.closed - above))
        self._go_to(path)

    def filter(self, **changes: Any) -> None:
        """Change what is shown, with the cursor on the same path or the nearest above it."""
        row, view = self.row, self._view._replace(closed=frozenset(), **changes)
        if row and self._view.is_narrowed:
            view = view._replace(folders=view.folders.union(ancestors(row.path)))
        self._show(view)
        for path in [row.path, *ancestors(row.path)] if row else []:
            if self._go_to(path):
                break

    def narrow(self, label: str, files: frozenset[str] | None) -> None:
        self.narrowing = label
        self.filter(changed_only=False, only=files)

    def show_attention(self, attention: Attention, files: frozenset[str]) -> None:
        self.looks.attention, self._attended = attention, files
        if self._view.changed_only:
            self.workspace.show(self._view._replace(only=files))
        self._draw()

    def show_managed(self, files: frozenset[str]) -> None:
        self.looks.managed = files
        self._draw()

    def with_row(self, action: Callable[[Path], object]) -> Callable[[], None]:
        """A key's handler that acts on the path under the cursor."""
        return self._on_row(lambda row: action(self._root / row.path))

    @property
    def _view(self) -> View:
        return self.workspace.view

    @property
    def _is_active(self) -> bool:
        return bool(self._desk.top and self._desk.top.in_tree)

    def _listen(self, descriptor: int) -> None:
        if self._loop:
            self._loop.add_reader(descriptor, self._receive)

    def _stop_listening(self, descriptor: int) -> None:
        if self._loop and not self._loop.is_closed():
            self._loop.remove_reader(descriptor)

    def _receive(self) -> None:
        self.workspace.receive()
        self._sync()

    def _show(self, view: View) -> None:
        """Change the view and wait for its rows, since the next key may act on them."""
        self.workspace.show(view)
        self._catch_up()

    def _catch_up(self) -> bool:
        if self.workspace.is_current:
            return True
        is_current = self.workspace.wait(PATIENCE_SECONDS)
        self._sync()
        if not is_current and self.workspace.pid:
            self._desk.notify("The tree is still reading")
        return is_current or not self.workspace.pid

    def _sync(self, *, follow: bool = False) -> None:
        """Take up what the workspace holds now, with the cursor on the same path."""
        row = self.row if self._has_moved or self._is_active else None
        self._outline = Outline(self.workspace.listings, self.workspace.open_folders)
        found = self._outline.find(row.path) if row else None
        self._cursor = self._clamp(self._cursor if found is None else found)
        self._draw(follow=follow)
        problem = self.workspace.listings[ROOT].problem
        self._desk.set_fact("root", problem and f"project: {problem}", is_warning=True)
        self._desk.set_fact("tree", self.workspace.limitation)
        if self._disk_changes != self.workspace.disk_changes:
            self._disk_changes = self.workspace.disk_changes
            for listener in self.on_disk_change:
                listener()
        while self.workspace.notices:
            self._desk.notify(self.workspace.notices.pop(0), warning=True)

    def _draw(self, *, follow: bool = False) -> None:
        workspace, query = self.workspace, self._view.query
        title = " · ".join(filter(None, (self._root.name or "/", workspace.branch)))
        frame = Frame(title, query=query, is_active=self._is_active)
        if self._search and query and query.strip():
            hits = self._search.hits
            is_final = workspace.is_current and workspace.is_indexed
            count = f"{len(hits)}{'+' if len(hits) == MOST_HITS else ''} found"
            frame = frame._replace(
                footer=count if hits else "", placeholder="No match" if is_final else "Searching…"
            )
            self.tree.show(HitRows(hits, self.looks), self._search.cursor, frame, follow=follow)
        else:
            view = self._view
            filters = {
                self.narrowing: bool(self.narrowing),
                "marked only": view.changed_only,
                "hidden": view.show_hidden,
                "ignored": view.show_ignored,
            }
            nothing = "No new changes" if view.is_narrowed else "No files"
            frame = frame._replace(
                footer=" + ".join(name for name, is_on in filters.items() if is_on),
                placeholder=workspace.listings[ROOT].problem or nothing,
            )
            rows = OutlineRows(self._outline, self.looks)
            self.tree.show(rows, self._cursor, frame, follow=follow)

    def _follow_focus(self) -> None:
        if self._is_active != self.tree.frame.is_active:
            self._draw()

    def _clamp(self, index: int) -> int:
        return max(min(index, len(self._outline) - 1), 0)

    def _move(self, step: int) -> None:
        self._catch_up()
        self._cursor, self._has_moved = self._clamp(self._cursor + step), True
        self._draw(follow=True)

    def _go_to(self, path: str) -> bool:
        found = self._outline.find(path)
        if found is not None:
            self._cursor, self._has_moved = found, True
            self._draw(follow=True)
        return found is not None

    def _on_row(self, action: Callable[[Row], object]) -> Callable[[], None]:
        def handle() -> None:
            if self._catch_up() and (row := self.row):
                action(row)

        return handle

    def _click(self, path: str | None, is_right_click: bool) -> None:
        self._desk.enter(self.mode)
        if path is None:
            return
        if self._search and self._view.query is not None:
            if self._view.query.strip() and not is_right_click:
                self._search.take(path)
                return
            self._desk.leave(self._search.mode)
            self.reveal(path)
        if (found := self._outline.find(path)) is not None:
            # Following the cursor could scroll another row under the pointer.
            self._cursor, self._has_moved = found, True
            self._draw()
            if is_right_click:
                self._desk.actions["preview"]()
            else:
                self._choose(self._outline[found])

    def _choose(self, row: Row) -> None:
        if row.kind == Kind.FOLDER:
            self._toggle(row)
        else:
            self._insert(row)

    def _insert(self, row: Row) -> None:
        if row.mark == Mark.DELETED:
            self._desk.notify("That has been deleted", warning=True)
        else:
            self._mention([self._root / row.path])

    def _insert_selection(self) -> None:
        if paths := self._selection.take():
            self._draw()
            self._mention(paths)
        else:
            self._on_row(self._insert)()

    def _toggle_or_select(self, row: Row) -> None:
        if row.kind == Kind.FOLDER:
            self._toggle(row)
        else:
            self._selection.toggle(row.path)
            self._draw()

    def _insert_change_of_directory(self) -> None:
        if not self._catch_up():
            return
        row = self.row
        folder = (
            ROOT if row is None else row.path if row.kind == Kind.FOLDER else split(row.path)[0]
        )
        if (self._root / folder).is_dir():
            self._change_directory(self._root / folder)
        else:
            self._desk.notify("That folder has been deleted", warning=True)

    def _toggle(self, row: Row) -> None:
        view = self._view
        if row.kind != Kind.FOLDER:
            return
        if view.is_narrowed:
            self._show(view._replace(closed=view.closed ^ {row.path}))
        elif row.is_open:
            self._show(view._replace(folders=view.folders - {row.path}))
        elif view.depth is not None and depth_of(row.path) >= view.depth:
            self._desk.notify(f"The tree is limited to depth {view.depth}")
        else:
            self._show(view._replace(folders=view.folders | {row.path}))
            listing = self.workspace.listings.get(row.path)
            if listing and listing.problem:
                self._desk.notify(f"Cannot read that folder: {listing.problem}", warning=True)

    def _open_or_enter(self, row: Row) -> None:
        if not row.is_open:
            self._toggle(row)
        elif self.workspace.listings[row.path].names:
            self._move(1)

    def _close_or_leave(self, row: Row) -> None:
        if row.is_open:
            self._toggle(row)
        else:
            self._go_to(split(row.path)[0])

    def _toggle_changed_only(self) -> None:
        is_on, self.narrowing = not self._view.is_narrowed, ""
        self.filter(changed_only=is_on, only=self._attended if is_on else None)

    def _refresh(self) -> None:
        self.workspace.start()  # In case it was given up on.
        self._show(self._view._replace(refreshes=self._view.refreshes + 1))

    def _clear_marks(self) -> None:
        if self._selection.take():
            self._draw()
        else:
            self._show(self._view._replace(clears=self._view.clears + 1))
            for listener in self.on_clear:
                listener()

    def _begin_search(self) -> None:
        top = self.tree.top

        def redraw() -> None:
            if self._view.query is None:
                self.tree.top = top
            self._sync(follow=True)

        self._search = TreeSearch(
            self.workspace,
            self._desk,
            on_change=redraw,
            on_accept=self._take_hit,
        )
        self._search.begin()

    def _take_hit(self, hit: Hit) -> None:
        self.reveal(hit.path)
        if hit.kind != Kind.FOLDER:
            self._mention([self._root / hit.path])
        elif (row := self.row) and row.path == hit.path and not row.is_open:
            self._toggle(row)
