"""What the tree shows: the workspace's rows, its filters, and the cursor among them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cltree.app.desk import Desk, Handler
from cltree.app.tree.rows import Attention, HitRows, Looks, OutlineRows
from cltree.app.tree.search import TIMEOUT_SECONDS, TreeSearch
from cltree.app.tree.selection import Selection
from cltree.workspace.tree.client import IndexClient
from cltree.workspace.tree.model import MOST_HITS, ROOT, Hit, View, ancestors
from cltree.workspace.tree.outline import Outline, OutlineRow
from cltree_widgets.file_tree import FileTree, Frame


class TreeController:
    def __init__(
        self, root: Path, desk: Desk, *, show_hidden: bool, depth: int | None, icons: bool = True
    ) -> None:
        self._root, self._desk = root, desk
        self._loop: asyncio.AbstractEventLoop | None = None
        self.workspace = IndexClient(
            root,
            View(show_hidden=show_hidden, depth=depth),
            on_connect=self._listen,
            on_disconnect=self._stop_listening,
        )
        self._outline = Outline(self.workspace.listings, {ROOT})
        self.selection = Selection(root, desk)
        self.looks = Looks(icons, self.selection, self.workspace.moments)
        self.on_clear: list[Handler] = []
        self.on_disk_change: list[Handler] = []
        self.narrowing = ""
        """What the tree is narrowed to, other than marked files."""
        self._disk_changes = 0
        self._attended: frozenset[str] = frozenset()
        self._cursor = 0
        self._has_moved = False
        self.search: TreeSearch | None = None
        self.tree = FileTree()
        desk.listeners.append(self._follow_focus)
        self.draw()

    @property
    def row(self) -> OutlineRow | None:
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
        view, above = self.view, set(ancestors(path))
        self.show(view._replace(folders=view.folders | above, closed=view.closed - above))
        self.go_to(path)

    def filter(self, **changes: Any) -> None:
        """Change what is shown, with the cursor on the same path or the nearest above it."""
        row, view = self.row, self.view._replace(closed=frozenset(), **changes)
        if row and self.view.is_narrowed:
            view = view._replace(folders=view.folders.union(ancestors(row.path)))
        self.show(view)
        for path in [row.path, *ancestors(row.path)] if row else []:
            if self.go_to(path):
                break

    def narrow(self, label: str, files: frozenset[str] | None) -> None:
        self.narrowing = label
        self.filter(changed_only=False, only=files)

    def show_attention(self, attention: Attention, files: frozenset[str]) -> None:
        self.looks.attention, self._attended = attention, files
        if self.view.changed_only:
            self.workspace.show(self.view._replace(only=files))
        self.draw()

    def show_managed(self, files: frozenset[str]) -> None:
        self.looks.managed = files
        self.draw()

    def with_row(self, action: Callable[[Path], object]) -> Callable[[], None]:
        """A key's handler that acts on the path under the cursor."""
        return self.on_row(lambda row: action(self._root / row.path))

    @property
    def view(self) -> View:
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

    def show(self, view: View) -> None:
        """Change the view and wait for its rows, since the next key may act on them."""
        self.workspace.show(view)
        self.catch_up()

    def catch_up(self) -> bool:
        if self.workspace.is_current:
            return True
        is_current = self.workspace.wait(TIMEOUT_SECONDS)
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
        self.draw(follow=follow)
        problem = self.workspace.listings[ROOT].problem
        self._desk.set_fact("root", problem and f"project: {problem}", is_warning=True)
        self._desk.set_fact("tree", self.workspace.limitation)
        if self._disk_changes != self.workspace.disk_changes:
            self._disk_changes = self.workspace.disk_changes
            for listener in self.on_disk_change:
                listener()
        while self.workspace.notices:
            self._desk.notify(self.workspace.notices.pop(0), warning=True)

    def draw(self, *, follow: bool = False) -> None:
        workspace, query = self.workspace, self.view.query
        title = " · ".join(filter(None, (self._root.name or "/", workspace.branch)))
        frame = Frame(title, query=query, is_active=self._is_active)
        if self.search and query and query.strip():
            hits = self.search.hits
            is_final = workspace.is_current and workspace.is_indexed
            count = f"{len(hits)}{'+' if len(hits) == MOST_HITS else ''} found"
            frame = frame._replace(
                footer=count if hits else "", placeholder="No match" if is_final else "Searching…"
            )
            self.tree.show(HitRows(hits, self.looks), self.search.cursor, frame, follow=follow)
        else:
            view = self.view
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
            self.draw()

    def _clamp(self, index: int) -> int:
        return max(min(index, len(self._outline) - 1), 0)

    def move(self, step: int) -> None:
        self.catch_up()
        self._cursor, self._has_moved = self._clamp(self._cursor + step), True
        self.draw(follow=True)

    def go_to(self, path: str, *, follow: bool = True) -> bool:
        found = self._outline.find(path)
        if found is not None:
            self._cursor, self._has_moved = found, True
            self.draw(follow=follow)
        return found is not None

    def on_row(self, action: Callable[[OutlineRow], object]) -> Callable[[], None]:
        def handle() -> None:
            if self.catch_up() and (row := self.row):
                action(row)

        return handle

    def toggle_changed_only(self) -> None:
        is_on, self.narrowing = not self.view.is_narrowed, ""
        self.filter(changed_only=is_on, only=self._attended if is_on else None)

    def refresh(self) -> None:
        self.workspace.start()  # In case it was given up on.
        self.show(self.view._replace(refreshes=self.view.refreshes + 1))

    def clear_marks(self) -> None:
        if self.selection.take():
            self.draw()
        else:
            self.show(self.view._replace(clears=self.view.clears + 1))
            for listener in self.on_clear:
                listener()

    def begin_search(self, on_accept: Callable[[Hit], object]) -> None:
        top = self.tree.top

        def redraw() -> None:
            if self.view.query is None:
                self.tree.top = top
            self._sync(follow=True)

        self.search = TreeSearch(
            self.workspace,
            self._desk,
            on_change=redraw,
            on_accept=on_accept,
        )
        self.search.begin()
