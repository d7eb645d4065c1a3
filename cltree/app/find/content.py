"""The search of file contents: hits in the tree's place, beside a preview of the current one."""

from __future__ import annotations

import asyncio
from concurrent.futures import Future
from functools import partial
from typing import Any

from cltree.app.feature import Feature, Services
from cltree.app.fields import Field
from cltree.app.find.content_rows import HitRows
from cltree.app.inserts import InsertController
from cltree.app.modes import Mode
from cltree.app.review.display import Display
from cltree.app.tree.controller import TreeController
from cltree.app.tree.search import TIMEOUT_SECONDS
from cltree.core.task import Task
from cltree.core.wording import counted
from cltree.workspace.content.client import ContentSearch
from cltree.workspace.content.model import LineHit, Query
from cltree_widgets.file_tree import FileTree, TreeFrame

_STALE_SECONDS = 0.1
"""The last hits stay on show this long, so that typing does not flicker."""
_HINTS = [
    *(("accept", "insert"), ("go_to_match", "open"), ("pick_match", "pick")),
    *(("use_regex", "regex"), ("limit_files", "files"), ("cancel", "cancel")),
]


class FindInFiles(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._display = services.get(Display)
        self._list = FileTree()
        self._list.display = False
        self.widgets = [self._list]
        self.actions["find_text"] = self._open
        self.modes.listeners.append(self._end_if_left)
        self._use: _Use | None = None

    def handle(self, event: object) -> None:
        if isinstance(event, FileTree.RowClicked) and event.tree is self._list and self._use:
            self._use.point_at(int(event.key))

    def stop(self) -> None:
        if self._use:
            self._use.end()
            self._use = None

    def _open(self) -> None:
        display = self._display
        display.close()
        use = _Use(self, self._list)
        display.open(use.mode, "", partial(display.client.call, "close"), _HINTS)
        self._use = use

    def _end_if_left(self) -> None:
        if self._use and self._use.mode not in self.modes:
            self.stop()


class _Use:
    """From the key that opens the search until it closes."""

    def __init__(self, owner: Feature, widget: FileTree) -> None:
        self._owner, self._list, self._display = owner, widget, owner.services.get(Display)
        self._search = ContentSearch(owner.checkout.root)
        self._field, self._other = self._text, self._globs = Field(self._ask), Field(self._ask)
        self._is_regex, self._cursor = False, 0
        self._picked: dict[tuple[str, int], None] = {}
        self._previewed: tuple[str, int] | None = None
        self._preview: Future[Any] | None = None
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._loop.add_reader(self._search.connection, owner.actions.attempt, self._receive)
        self.mode: Mode = Mode(
            "field",
            {
                **{name: partial(self._erase, name) for name in self._text.erasing},
                "accept": self._insert,
                "go_to_match": self._go,
                "cancel": self._display.close,
                "next_match": partial(self._move, 1),
                "previous_match": partial(self._move, -1),
                "pick_match": self._pick,
                "use_regex": self._toggle_regex,
                "limit_files": self._switch_field,
            },
            on_text=lambda text: self._field.type(text),
            prompt=lambda: "Find" if self._field is self._text else "Glob",
            in_tree=True,
            side=widget,
        )
        self._draw()

    def end(self) -> None:
        self._loop.remove_reader(self._search.connection)
        if self._timer:
            self._timer.cancel()
        Task(self._search.worker.stop)

    def point_at(self, place: int) -> None:
        self._cursor = max(min(place, len(self._search.hits) - 1), 0)
        self._draw()

    def _erase(self, action: str) -> None:
        self._field.erasing[action]()

    def _toggle_regex(self) -> None:
        self._is_regex = not self._is_regex
        self._ask()

    def _switch_field(self) -> None:
        self._field, self._other = self._other, self._field
        self._draw()

    def _ask(self, _: str = "") -> None:
        self._search.ask(Query(self._text.text, self._is_regex, self._globs.text))
        self._cursor = 0
        self._owner.status.notify("")
        self._list.show(self._list.rows, self._list.cursor, self._frame())
        self._timer = self._timer or self._loop.call_later(_STALE_SECONDS, self._draw)

    def _receive(self) -> None:
        search, before = self._search, self._search.latest
        search.receive()
        if search.has_ended:
            self._loop.remove_reader(search.connection)
        if search.latest is not before:
            self._draw(follow=not before.hits)

    def _frame(self) -> TreeFrame:
        search, globs = self._search, self._globs.text.strip()
        hits, latest = search.hits, search.latest
        title = "Find regex" if self._is_regex else "Find"
        if self._field is self._globs:
            title += f" {self._text.text} in"
        elif globs:
            title += f" in {globs}"
        count = counted(len(hits), "hit") + ", not all" * latest.is_partial
        footer = [count + "…" * (not latest.is_done)] * bool(hits)
        footer += [f"{len(self._picked):,} picked"] * bool(self._picked)
        nothing = latest.problem or ("No match" if latest.is_done else "Searching…")
        placeholder = nothing if self._text.text else "Type to search"
        return TreeFrame(title, " · ".join(footer), placeholder, self._field.text, is_active=True)

    def _draw(self, *, follow: bool = True) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        hits, display = self._search.hits, self._display
        rows = HitRows(hits, self._picked, lambda: self._list.size.width)
        self._list.show(
            rows, rows.row_of[self._cursor] if hits else 0, self._frame(), follow=follow
        )
        if problem := self._search.latest.problem:
            self._owner.status.notify(problem, warning=True)
        place = hits[self._cursor][:2] if hits else None
        if place != self._previewed:
            if self._preview:
                self._preview.cancel()
            job = ("preview", *place) if place else ("close",)
            self._previewed, self._preview = (
                place,
                display.submit(partial(display.client.call, *job)),
            )

    def _current(self, ahead: int = 0) -> LineHit | None:
        """A key that is typed ahead must act on the hits of what came before it."""
        self._search.wait(TIMEOUT_SECONDS, self._cursor + 1 + ahead)
        self._draw()
        return self._search.hits[self._cursor] if self._search.hits else None

    def _move(self, step: int) -> None:
        if self._current(max(step, 0)):
            self.point_at(self._cursor + step)

    def _pick(self) -> None:
        if hit := self._current():
            if hit[:2] in self._picked:
                del self._picked[hit[:2]]
            else:
                self._picked[hit[:2]] = None
            self._draw()
            self._move(1)

    def _insert(self) -> None:
        places = list(self._picked) or ([hit[:2]] if (hit := self._current()) else [])
        if places:
            owner = self._owner
            self._display.close()
            owner.services.get(InsertController).mention_places(
                [(owner.checkout.path / path, (line, line)) for path, line in places]
            )

    def _go(self) -> None:
        if hit := self._current():
            self._display.close()
            self._owner.services.get(TreeController).open_place(hit.path, hit.line)
