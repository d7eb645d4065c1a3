"""The standing list above the tree: the files that are uncommitted or pending."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cltree.app.feature import Feature, Services
from cltree.app.inserts import InsertController
from cltree.app.modes import Handler, Hints, movement
from cltree.app.panel import Panel
from cltree.app.review.pending import PendingFiles
from cltree.app.review.rows import counts
from cltree.app.tree.controller import TreeController
from cltree.app.tree.input import TreeInput
from cltree.app.tree.rows import (
    ACCEPTED,
    AUTHORS,
    BLANK,
    EVENTS,
    FLAGGED,
    WAITING,
    DrawnRow,
    Sign,
    in_words,
)
from cltree.core.errors import CltreeError
from cltree.core.wording import counted
from cltree.turns.model import CLAUDE, OUTSIDE, UNSURE
from cltree.workspace.tree.model import Delta
from cltree_widgets.file_tree import FileTree, TreeFrame

if TYPE_CHECKING:
    from cltree.review.files import ChangedFile

_COLUMNS_FOR_WORDS, _TITLE_FRAME_COLUMNS = 40, 6
_WORDS = {"✻": " Claude", "↯": "outside", "¿": " unsure"}
_TREES_OWN = ("search", "open", "close", "change_directory")


class ChangeList(Feature):
    """It shares the tree's mode, so every other key works in it as it does there."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._panel, self._tree = services.get(Panel), services.get(TreeController)
        self._pending, self._input = services.get(PendingFiles), services.get(TreeInput)
        self._view, self._is_on = self._panel.changes, services.settings.changes
        self._paths: list[str] = []
        self._reviews: dict[str, ChangedFile] = {}
        self._totals, self._listed, self._followed = "", object(), ""
        own: dict[str, Handler] = {
            **movement(self._move, lambda: self._view.page),
            "choose": self._insert,
            "mention": lambda: self._insert(self._tree.state.selection.take()),
            "toggle": self._select,
        }
        handlers, describe = self._input.handlers, self._input.mode.row
        for name in (*own, *_TREES_OWN):
            handlers[name] = partial(self._dispatch, name, own.get(name), handlers[name])
        handlers.update(changes=self._switch, hide_changes=self._toggle)
        self._input.mode.row = lambda: (
            self._describe() if self._here or not describe else describe()
        )
        self._tree.on_draw.insert(0, self._show)
        self._pending.on_change.append(self._show)
        self._panel.on_resize.append(self._show)
        self.modes.listeners.append(self._follow_focus)

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, place: int) -> DrawnRow:
        path = self._paths[place]
        delta, (state, who, event) = self._delta(path), self._signs(path)
        is_wide = self._panel.columns >= _COLUMNS_FOR_WORDS
        marks = [sign[:2] for sign in self._tree.state.looks.collision(path)]
        marks += counts(delta.added, delta.removed)
        marks += [(_WORDS.get(who[0], " " * 7) if is_wide else who[0], who[1]), state[:2]]
        style = "strike" if delta.kind == "deleted" else ""
        style += " underline" * (path in self._tree.state.selection)
        has_authors = self._tree.state.looks.claude or self._reviews
        return DrawnRow(path, event[0], path, style.strip(), marks if has_authors else marks[:-2])

    def follow(self) -> None:
        self._tree.path_above = ""
        self._show()

    def handle(self, event: object) -> None:
        if isinstance(event, FileTree.RowClicked) and event.tree is self._view:
            self.modes.enter(self._input.mode)
            self._go(event.key, follow=False)
            if event.is_right_click:
                self.actions["preview"]()
            elif not self._input.is_reading:
                self._insert()
            self.modes.changed()

    @property
    def _here(self) -> str:
        return self._tree.path_above

    def _delta(self, path: str) -> Delta:
        if delta := self.checkout.index.uncommitted.get(path):
            return delta
        file = self._reviews.get(path)
        return Delta(file.kind, *file.summary[:2]) if file else Delta("modified")

    def _signs(self, path: str) -> tuple[Sign, Sign, Sign]:
        state, author, claude = BLANK, "", self._tree.state.looks.claude
        if file := self._reviews.get(path):
            flags = file.summary.flags
            state = ACCEPTED if not file.summary.hunks else FLAGGED if flags else WAITING
            state = (*state[:2], f"flagged as {' and '.join(flags)}") if flags else state
            author = UNSURE if "unsure" in flags else CLAUDE
        elif claude:
            author = claude.author_of(path) if path in self.checkout.index.moments else OUTSIDE
        return state, AUTHORS.get(author, BLANK), EVENTS[self._delta(path).kind]

    def _describe(self) -> tuple[str, Hints]:
        hints = [("diff", "diff"), ("choose", "insert"), ("review", "review"), ("changes", "tree")]
        collision = self._tree.state.looks.collision(self._here)
        return in_words([*self._signs(self._here), *collision]), hints

    def _show(self) -> None:
        index = self.checkout.index
        listed = index, index.uncommitted_version, self._pending.files, self._is_on
        if listed != self._listed:
            self._listed = listed
            self._list()
        if self._here:
            self._tree.path_above = self._paths[self._place(self._here)] if self._paths else ""
        # With nobody in it, the list shows the last write.
        latest = index.last_changed if index.last_changed in index.uncommitted else self._followed
        is_new, self._followed = latest != self._followed and not self._here, latest
        is_active = bool(self._here and self.modes.top and self.modes.top.in_tree)
        frame = TreeFrame(self._title(), is_active=is_active, has_cursor=bool(self._here))
        self._view.show(self, self._place(self._here or latest), frame, follow=is_new)

    def _title(self) -> str:
        """The longest that fits, as a number that is cut would mislead."""
        count, waiting = len(self._paths), len(self._pending.paths)
        short, room = f"{count:,} changed", self._panel.columns - _TITLE_FRAME_COLUMNS
        titles = [f"{short} {self._totals} · {waiting:,} to review"] * bool(waiting)
        titles += [f"{short} {self._totals}", f"{counted(count, 'file')} {self._totals}"]
        return next((title for title in titles if len(title) <= room), short)

    def _list(self) -> None:
        self._reviews = {file.path: file for file in self._pending.files}
        uncommitted = self.checkout.index.uncommitted
        self._paths = sorted({*uncommitted, *self._pending.paths}) if self._is_on else []
        deltas = [
            *uncommitted.values(),
            *map(self._delta, set(self._pending.paths) - uncommitted.keys()),
        ]
        self._totals = f"+{sum(each[1] for each in deltas):,} −{sum(each[2] for each in deltas):,}"
        self._panel.fit_changes(len(self._paths))

    def _place(self, path: str) -> int:
        return min(bisect_left(self._paths, path), max(len(self._paths) - 1, 0))

    def _go(self, path: str, *, follow: bool = True) -> None:
        self._tree.path_above = path
        self._tree.draw()
        self._view.show(self, self._view.cursor, self._view.frame, follow=follow and bool(path))

    def _follow_focus(self) -> None:
        if self._here and self._input.mode not in self.modes:
            self._tree.path_above = ""
        self._show()

    def _dispatch(self, name: str, own: Handler | None, trees: Handler) -> None:
        if self._here and own:
            own()
        elif name == "up" and self._view.display and not self._tree.state.cursor:
            self._go(self._paths[-1])
        elif name == "search" or not self._here:
            self._go("")
            trees()
        else:  # These keys need a folder, so they go to the file's place in the tree.
            path = self._here
            self._go("")
            self._tree.reveal(path)

    def _move(self, step: int) -> None:
        place = self._place(self._here) + step
        is_past = step == 1 and place == len(self._paths)
        self._go("" if is_past else self._paths[max(min(place, len(self._paths) - 1), 0)])

    def _switch(self) -> None:
        if not self._view.display:
            raise CltreeError("No file is changed" if self._is_on else "The list is turned off")
        self._go("" if self._here else self._paths[self._view.top])

    def _toggle(self) -> None:
        self._is_on = not self._is_on
        self._go("")

    def _select(self) -> None:
        self._tree.state.selection.toggle(self._here)
        self._tree.draw()

    def _insert(self, selected: Sequence[Path] = ()) -> None:
        self._tree.draw()
        self.services.get(InsertController).mention(selected or [self.checkout.path / self._here])
