"""Each checkout's open folders, cursor, filters and width, from one run to the next."""

from __future__ import annotations

import asyncio
import json
import os
from contextlib import suppress
from typing import Any

from cltree.app.feature import Feature, Services
from cltree.app.tree.controller import TreeController, TreeState
from cltree.app.window import WindowController
from cltree.core.errors import CltreeError
from cltree.core.task import Task
from cltree.workspace.checkout import Checkout
from cltree.workspace.tree.model import depth_of

_VERSION = 1
_SAVE_SECONDS, _POLL_SECONDS = 2.0, 0.02
_FILTERS = ("show_hidden", "show_ignored")
_KINDS = {"folders": list, "cursor": str, "tree_width": float, **dict.fromkeys(_FILTERS, bool)}
Choices = dict[str, Any]


class TreeMemory(Feature):
    """Only what the user changes is kept, so settings and flags never become memories."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._tree, self._window = services.get(TreeController), services.get(WindowController)
        self._restored: set[TreeState] = set()
        self._saving: Task[None] | None = None

    def follow(self) -> None:
        self.spawn(self._keep(self.checkout, self._tree.state))

    def stop(self) -> None:
        if self._saving:
            self._saving.join()

    async def _keep(self, checkout: Checkout, state: TreeState) -> None:
        def choices() -> Choices:
            view, has_cursor = checkout.index.view, state.has_moved and len(state.outline)
            return {
                "folders": sorted(view.folders),
                "cursor": state.outline[state.cursor].path if has_cursor else "",
                "tree_width": float(self._window.percent),
                **{name: getattr(view, name) for name in _FILTERS},
            }

        def changes() -> Choices:
            return {name: value for name, value in choices().items() if value != known[name]}

        def save() -> None:
            if changed := changes():
                known.update(changed)
                self._saving = Task(_save, checkout, changed, self._saving)

        known = choices()
        self.on_unbind.callback(save)
        if state not in self._restored:
            saved = await asyncio.to_thread(_load, checkout)
            self._restored.add(state)
            for name in self.services.settings.flags | (changes().keys() - {"folders"}):
                saved.pop(name, None)
            await self._restore(saved, state)
        while True:
            await asyncio.sleep(_SAVE_SECONDS)
            save()

    async def _restore(self, saved: Choices, state: TreeState) -> None:
        index, depth = self.checkout.index, self._tree.view.depth
        if "tree_width" in saved:
            self._window.size_tree(saved["tree_width"])
        folders = (each for each in saved.get("folders", ()) if not depth or depth_of(each) < depth)
        filters = {name: saved[name] for name in _FILTERS if name in saved}
        view = index.view._replace(folders=index.view.folders.union(folders), **filters)
        if view != index.view:
            index.show(view)
        if cursor := saved.get("cursor"):
            while index.pid and not index.is_current:
                await asyncio.sleep(_POLL_SECONDS)
            if not state.has_moved:
                self._tree.go_to(cursor)


def _stored(text: str) -> Choices:
    with suppress(ValueError):
        found = json.loads(text)
        if isinstance(found, dict) and found.get("version") == _VERSION:
            return {name: each for name, each in found.items() if type(each) is _KINDS.get(name)}
    return {}


def _load(checkout: Checkout) -> Choices:
    saved: Choices = {}
    with suppress(CltreeError), checkout.database() as database:
        for (text,) in database.run("SELECT view FROM checkouts WHERE id = ?", checkout.id):
            saved = _stored(text)
    names = (each for each in saved.get("folders", ()) if isinstance(each, str))
    return saved | {"folders": [each for each in names if os.path.isdir(f"{checkout.root}/{each}")]}


def _save(checkout: Checkout, changed: Choices, earlier: Task[None] | None) -> None:
    if earlier:
        earlier.join()
    with suppress(CltreeError, OSError), checkout.database(writes=True) as database:
        database.run("INSERT OR IGNORE INTO checkouts (id) VALUES (?)", checkout.id)
        (old,) = database.run("SELECT view FROM checkouts WHERE id = ?", checkout.id).fetchone()
        text = json.dumps({"version": _VERSION, **_stored(old), **changed})
        database.run("UPDATE checkouts SET view = ? WHERE id = ?", text, checkout.id)
