"""What the tree's keys open: a preview, a diff, or the review."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cltree.app.feature import Feature, Services
from cltree.app.modes import Mode
from cltree.app.review.baselines import Baseline, head_baseline, pending_baseline
from cltree.app.review.pending import PendingFiles
from cltree.app.review.screen import ReviewScreen
from cltree.app.review.viewer import ViewerController
from cltree.app.tree.controller import TreeController
from cltree.app.tree.input import TreeInput
from cltree.app.turns.controller import TurnsController
from cltree.app.turns.steps import StepsController

if TYPE_CHECKING:
    from cltree.turns.history import Turn


class ReviewController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._tree = tree = services.get(TreeController)
        self._turns, self.viewer = services.get(TurnsController), services.get(ViewerController)
        self._screen, self._pending = services.get(ReviewScreen), services.get(PendingFiles)
        services.get(StepsController).show_diff = self._show_change
        tree.preview = self.viewer.preview
        self.viewer.baselines = self._baselines
        self.actions.update(
            preview=tree.with_row(partial(self._open, is_diff=False)),
            diff=tree.with_row(partial(self._open, is_diff=True)),
            review=lambda: self._review(self._viewed or self._tree.path_above),
            next_change=self._review,
            previous_change=partial(self._review, direction=-1),
            restore=self._restore,
            next_row=partial(self._move, "down"),
            previous_row=partial(self._move, "up"),
            to_tree=self._browse,
        )
        self._input, self._followed = services.get(TreeInput), ""
        self._browsing: Mode | None = None
        self.modes.listeners.append(self._follow_cursor)

    def _move(self, action: str) -> None:
        if self._input.mode in self.modes:
            self._input.handlers[action]()

    def _browse(self) -> None:
        """The tree takes the keyboard, and the viewer stays open."""
        tree, close = self._input.mode, self.viewer.display.close
        self._browsing = replace(tree, actions={**tree.actions, "back": close})
        self.modes.enter(self._browsing)

    def _follow_cursor(self) -> None:
        path, earlier = self._tree.path, self._followed
        self._followed = path
        if (
            self._viewed not in ("", path)
            and path != earlier
            and not os.path.isdir(self.checkout.path / path)
        ):
            self.viewer.show_too(path)

    @property
    def _viewed(self) -> str:
        return self.viewer.display.path if self.viewer.mode in self.modes else ""

    def _open(self, path: Path, *, is_diff: bool) -> None:
        if path.is_dir() and not path.is_symlink():
            self.status.notify("That is a folder")
        else:
            if self._browsing:
                self.modes.leave(self._browsing)
            show = self.viewer.diff if is_diff else self.viewer.preview
            show(str(path.relative_to(self.checkout.path)))

    def _review(self, path: str = "", direction: int = 1) -> None:
        if turn := self._turns.chosen:
            self._screen.open(f"turn:{turn.number}", path, direction)
        else:  # With no hooks, nothing is known to be Claude's.
            is_known = self.conversation.expects_hooks or self._pending.files
            self._screen.open("pending" if is_known else "head", path, direction)

    def _show_change(self, turn: Turn, step: int | None) -> None:
        self._screen.open(f"turn:{turn.number}" + f".{step}" * bool(step))

    def _restore(self) -> None:
        if path := self._viewed or self._tree.path:
            self._turns.restore_path(path)

    def _baselines(self, path: str) -> Sequence[Baseline]:
        is_pending = path in self._pending.paths and not self._turns.chosen
        first = [pending_baseline(self.checkout)] * is_pending
        turns, head = self._turns.baselines(path), head_baseline(self.checkout.path)
        is_listed = path == self._tree.path_above and not self._turns.chosen  # Counted from HEAD.
        return [*first, head, *turns] if is_listed else [*first, *turns, head]
