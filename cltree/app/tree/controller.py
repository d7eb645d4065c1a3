"""What the tree shows: the index's rows, its filters, and the cursor among them."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from cltree.app.feature import Feature, Services
from cltree.app.modes import Handler
from cltree.app.tree.rows import ClaudeMarks, DrawnRows, Looks
from cltree.app.tree.search import TIMEOUT_SECONDS, Accept, TreeSearch
from cltree.app.tree.selection import Selection
from cltree.claude.conversation import Conversation
from cltree.workspace.checkout import Checkout
from cltree.workspace.tree.client import IndexClient
from cltree.workspace.tree.model import MOST_HITS, ROOT, Listing, View, ancestors
from cltree.workspace.tree.outline import Outline, OutlineRow
from cltree.workspace.worktrees import worktrees_around
from cltree_widgets.file_tree import FileTree, TreeFrame


class TreeState:
    """The tree as one conversation has it in one checkout."""

    def __init__(self, services: Services, conversation: Conversation, checkout: Checkout) -> None:
        settings = services.settings
        self.name = checkout.path.name or "/"
        if checkout is not conversation.project:  # It may be a folder of the worktree.
            for worktree in worktrees_around(checkout.root)[:1]:
                self.name = os.path.relpath(checkout.root, os.path.dirname(worktree.top))
        self.view = View(show_hidden=settings.show_hidden, depth=settings.depth)
        self.outline = Outline({ROOT: Listing()}, {ROOT})
        self.selection = Selection(checkout, services.status)
        self.looks = Looks(settings.icons, self.selection, checkout.index.moments)
        self.narrowing = ""
        """What the tree is narrowed to, other than marked files."""
        self.known_to_claude: frozenset[str] = frozenset()
        self.cursor = self.top = 0
        self.has_moved = False


class TreeController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._state_of = cache(partial(TreeState, services))
        self.state = self._state_of(self.conversation, self.checkout)
        self.on_clear: list[Handler] = []
        self.on_disk_change: list[Handler] = []
        self.on_draw: list[Handler] = []
        self.preview: Callable[[str, int], object] = lambda path, line: None
        self.path_above = ""
        """Under the cursor of the list of changed files, while that has the keyboard."""
        self._indexes: set[IndexClient] = set()
        self._recent: list[IndexClient] = []
        self._disk_changes = 0
        self.search: TreeSearch | None = None
        self.tree = FileTree()
        self.modes.listeners.append(self._follow_focus)

    @property
    def row(self) -> OutlineRow | None:
        """The row under the cursor."""
        return self.state.outline[self.state.cursor] if len(self.state.outline) else None

    @property
    def path(self) -> str:
        """What a key acts on."""
        return self.path_above or (row.path if (row := self.row) else "")

    def follow(self) -> None:
        state = self.state = self._state_of(self.conversation, self.checkout)
        index, loop = self.checkout.index, asyncio.get_running_loop()

        def remember() -> None:
            state.view, state.top = index.view, self.tree.top

        self.on_unbind.callback(remember)
        self.tree.top, self._disk_changes = state.top, index.disk_changes
        index.show(state.view._replace(clears=index.view.clears, refreshes=index.view.refreshes))
        # Only the last two that were shown stay live, as each has a process of its own.
        self._recent = [*[each for each in self._recent if each is not index][-1:], index]
        running = (each for each in self.services.conversations if not each.pane.ended.is_set())
        in_use = {index, *(each.checkout.index for each in running)}
        in_use.intersection_update(self._recent)
        for unused in self._indexes - in_use:  # Should it start again, it finds what has changed.
            unused.stop()
        self._indexes &= in_use
        if index in self._indexes:
            index.wait(TIMEOUT_SECONDS)
        else:
            self._indexes.add(index)  # It runs on while another conversation is shown.
            index.on_connect = lambda descriptor: loop.add_reader(descriptor, self._receive, index)
            index.on_disconnect = loop.remove_reader
            index.start()
        state.selection.report()
        self._sync()

    def stop(self) -> None:
        for index in self._indexes:
            index.stop()

    def settle(self, timeout: float = 30) -> bool:
        """Block until the whole project is read and watched."""
        is_settled = self.checkout.index.wait(timeout, indexed=True)
        self._sync()
        return is_settled

    def reveal(self, path: str, *, unhides: bool = False) -> None:
        """Open the folders above a path, and put the cursor on it."""
        view, above = self.view, set(ancestors(path))
        view = view._replace(show_hidden=view.show_hidden or (unhides and "/." in f"/{path}"))
        self.show(view._replace(folders=view.folders | above, closed=view.closed - above))
        self.go_to(path)

    def open_place(self, path: str, line: int) -> None:
        self.reveal(path, unhides=True)
        self.modes.changed()  # Or the viewer would follow the cursor once it is open.
        self.preview(path, line)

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
        self.state.narrowing = label
        self.filter(changed_only=False, only=files)

    def show_claude_marks(self, marks: ClaudeMarks, files: frozenset[str]) -> None:
        self.state.looks.claude, self.state.known_to_claude = marks, files
        if self.view.changed_only:
            self.checkout.index.show(self.view._replace(only=files))
        self.draw()

    def show_managed(self, files: frozenset[str]) -> None:
        self.state.looks.managed = files
        self.draw()

    def with_row(self, action: Callable[[Path], object]) -> Callable[[], None]:
        """A key's handler that acts on the path under the cursor."""
        on_row = self.on_row(lambda row: action(self.checkout.path / row.path))

        def handle() -> None:
            if self.path_above:
                action(self.checkout.path / self.path_above)
            else:
                on_row()

        return handle

    @property
    def view(self) -> View:
        return self.checkout.index.view

    @property
    def _is_active(self) -> bool:
        return bool(self.modes.top and self.modes.top.in_tree) and not self.path_above

    def _receive(self, index: IndexClient) -> None:
        index.receive()
        if index is self.checkout.index:
            self._sync()

    def show(self, view: View) -> None:
        """Change the view and wait for its rows, since the next key may act on them."""
        self.checkout.index.show(view)
        self.catch_up()

    def catch_up(self) -> bool:
        if self.checkout.index.is_current:
            return True
        is_current = self.checkout.index.wait(TIMEOUT_SECONDS)
        self._sync()
        if not is_current and self.checkout.index.pid:
            self.status.notify("The tree is still reading")
        return is_current or not self.checkout.index.pid

    def _sync(self, *, follow: bool = False) -> None:
        """Take up what the index holds now, with the cursor on the same path."""
        state, index = self.state, self.checkout.index
        row = self.row if state.has_moved or self._is_active else None
        state.outline = Outline(index.listings, index.open_folders)
        found = state.outline.find(row.path) if row else None
        state.cursor = self._clamp(state.cursor if found is None else found)
        self.draw(follow=follow)
        problem = index.listings[ROOT].problem
        self.status.show("root", problem and f"project: {problem}", warning=True)
        self.status.show("tree", index.limitation)
        if self._disk_changes != index.disk_changes:
            self._disk_changes = index.disk_changes
            for listener in self.on_disk_change:
                listener()
        while index.notices:
            self.status.notify(index.notices.pop(0), warning=True)

    def draw(self, *, follow: bool = False) -> None:
        state, index, view = self.state, self.checkout.index, self.view
        if self.search and view.query and view.query.strip():
            hits = self.search.hits
            rows, cursor = DrawnRows(hits, state.looks), self.search.cursor
            footer = f"{len(hits)}{'+' if len(hits) == MOST_HITS else ''} found" if hits else ""
            placeholder = "No match" if index.is_current and index.is_indexed else "Searching…"
        else:
            rows, cursor = DrawnRows(state.outline, state.looks), state.cursor
            filters = {
                state.narrowing: bool(state.narrowing),
                "marked only": view.changed_only,
                "hidden": view.show_hidden,
                "ignored": view.show_ignored,
            }
            footer = " + ".join(name for name, is_on in filters.items() if is_on)
            nothing = "No new changes" if view.is_narrowed else "No files"
            placeholder = index.listings[ROOT].problem or nothing
        title = " · ".join(filter(None, (state.name, index.branch)))
        frame = TreeFrame(title, footer=footer, query=view.query, is_active=self._is_active)
        self.tree.show(rows, cursor, frame._replace(placeholder=placeholder), follow=follow)
        for listener in self.on_draw:
            listener()

    def _follow_focus(self) -> None:
        if self._is_active != self.tree.frame.is_active:
            self.draw()

    def _clamp(self, place: int) -> int:
        return max(min(place, len(self.state.outline) - 1), 0)

    def move(self, step: int) -> None:
        self.catch_up()
        self.state.cursor, self.state.has_moved = self._clamp(self.state.cursor + step), True
        self.draw(follow=True)

    def go_to(self, path: str, *, follow: bool = True) -> bool:
        found = self.state.outline.find(path)
        if found is not None:
            self.state.cursor, self.state.has_moved = found, True
            self.draw(follow=follow)
        return found is not None

    def on_row(self, action: Callable[[OutlineRow], object]) -> Callable[[], None]:
        def handle() -> None:
            if self.catch_up() and (row := self.row):
                action(row)

        return handle

    def toggle_changed_only(self) -> None:
        is_on, self.state.narrowing = not self.view.is_narrowed, ""
        self.filter(changed_only=is_on, only=self.state.known_to_claude if is_on else None)

    def refresh(self) -> None:
        self.checkout.index.start()  # In case it was given up on.
        self.show(self.view._replace(refreshes=self.view.refreshes + 1))

    def clear_marks(self) -> None:
        if self.state.selection.take():
            self.draw()
        else:
            self.show(self.view._replace(clears=self.view.clears + 1))
            for listener in self.on_clear:
                listener()

    def begin_search(self, on_accept: Accept) -> None:
        top = self.tree.top

        def redraw() -> None:
            if self.view.query is None:
                self.tree.top = top
            self._sync(follow=True)

        self.search = TreeSearch(self, on_change=redraw, on_accept=on_accept)
        self.search.begin()
