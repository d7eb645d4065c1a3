"""The search field of the tree, and the choice among its hits."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from cltree.app.feature import Feature
from cltree.app.fields import field_mode
from cltree.core.places import parse_place
from cltree.workspace.tree.model import Hit

TIMEOUT_SECONDS = 3.0
Accept = Callable[[Hit, int | None, bool], object]
"""Takes a hit, the line that the query names, and whether to insert it."""


class TreeSearch:
    """One use of ``/``. Typing never waits for the worker; acting on a hit does."""

    def __init__(
        self,
        tree: Feature,
        *,
        on_change: Callable[[], object],
        on_accept: Accept,
    ) -> None:
        self._index, self._modes, self._status = tree.checkout.index, tree.modes, tree.status
        self._on_change, self._on_accept = on_change, on_accept
        self._picked: str | None = None
        self.mode = field_mode(
            self._ask,
            {
                "accept": self._accept,
                "go_to_match": lambda: self._accept(inserts=False),
                "cancel": lambda: self._modes.leave(self.mode),
                "next_match": lambda: self._move(1),
                "previous_match": lambda: self._move(-1),
            },
            hints=(
                ("accept", "insert"),
                ("go_to_match", "go"),
                ("next_match", "next"),
                ("cancel", "cancel"),
            ),
            on_leave=lambda: self._ask(None),
            in_tree=True,
        )

    @property
    def hits(self) -> Sequence[Hit]:
        return self._index.hits

    @property
    def cursor(self) -> int:
        return next((at for at, hit in enumerate(self.hits) if hit.path == self._picked), 0)

    def begin(self) -> None:
        self._index.hits = ()
        self._modes.enter(self.mode)
        self._ask("")

    def take(self, path: str, *, inserts: bool = True) -> None:
        for hit in self.hits:
            if hit.path == path:
                query = self._index.view.query or ""
                line = None if hit.path.endswith(query) else parse_place(query)[1]
                self._modes.leave(self.mode)
                self._on_accept(hit, line, inserts)
                return

    def _ask(self, query: str | None) -> None:
        self._picked = None
        self._index.show(self._index.view._replace(query=query))
        self._on_change()

    def _move(self, step: int) -> None:
        if self._has_hits():
            self._picked = self.hits[(self.cursor + step) % len(self.hits)].path
        self._on_change()

    def _accept(self, *, inserts: bool = True) -> None:
        if not (self._index.view.query or "").strip():
            self._modes.leave(self.mode)
        elif self._has_hits():
            self.take(self.hits[self.cursor].path, inserts=inserts)
        else:
            self._on_change()

    def _has_hits(self) -> bool:
        """Wait for the hits of what has been typed: from the whole project, if that comes soon."""
        self._index.wait(TIMEOUT_SECONDS, indexed=self._picked is None)
        if not self._index.is_current:
            self._status.notify("The search has not finished")
            return False
        return bool(self.hits)
