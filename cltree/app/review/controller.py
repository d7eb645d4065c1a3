"""Opens files in the viewer, and keeps count of the changes not yet looked at."""

from __future__ import annotations

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cltree.app.feature import Feature, Services
from cltree.app.review.baselines import Baseline, head_baseline
from cltree.app.review.viewer import ViewerController
from cltree.app.tree.controller import TreeController
from cltree.app.turns.controller import TurnsController
from cltree.app.turns.steps import StepsController
from cltree.core.wording import counted, printable
from cltree.workspace.checkout import Checkout

if TYPE_CHECKING:
    from cltree.turns.history import Turn

_COUNT_DELAY_SECONDS = 0.2
_MOST_ON_RECEIPT = 8


class ReviewController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._tree = tree = services.get(TreeController)
        self._turns, self.viewer = services.get(TurnsController), services.get(ViewerController)
        self._reviewed_at: dict[Checkout, dict[str, int]] = defaultdict(dict)
        self._path = ""
        self._timer: asyncio.TimerHandle | None = None
        self._change: tuple[int, int | None, list[str]] | None = None
        """The turn and step on show, with their files."""
        services.get(StepsController).show_diff = self._show_change
        self.viewer.baselines = self._baselines
        self.viewer.on_shown.append(self._note_shown)
        tree.on_disk_change.append(self._count_soon)
        tree.on_clear.append(self._count)
        self.actions.update(
            preview=tree.with_row(partial(self._open, is_diff=False)),
            diff=tree.with_row(partial(self._open, is_diff=True)),
            next_change=lambda: self._step(1),
            previous_change=lambda: self._step(-1),
            restore=self._restore,
        )

    def follow(self) -> None:
        self._count()

    def last_words(self) -> str:
        """The receipt."""
        changed, unreviewed = sorted(self._changed(), key=_tree_order), self._unreviewed()
        if not changed:
            return ""
        lines = [f"cltree: {counted(len(changed), 'file')} changed, {len(unreviewed):,} unreviewed"]
        lines += [f"  {printable(path)}" for path in changed[:_MOST_ON_RECEIPT]]
        if more := len(changed[_MOST_ON_RECEIPT:]):
            lines.append(f"  and {more:,} more")
        return "\n".join([*lines, ""])

    @property
    def _is_viewing(self) -> bool:
        return self.viewer.mode in self.modes

    def _changed(self) -> list[str]:
        return [path for path in self.checkout.index.moments if not path.endswith("/")]

    def _unreviewed(self) -> list[str]:
        moments, seen = self.checkout.index.moments, self._reviewed_at[self.checkout]
        return [path for path in self._changed() if moments[path][-1] > seen.get(path, 0)]

    def _note_shown(self, path: str) -> None:
        self._reviewed_at[self.checkout][path] = time.time_ns()
        self._count()

    def _count_soon(self) -> None:
        if not self._timer:
            self._timer = asyncio.get_running_loop().call_later(_COUNT_DELAY_SECONDS, self._count)

    def _count(self) -> None:
        self._timer = None
        count = len(self._unreviewed())
        self.status.show("unreviewed", f"{count:,} unreviewed" if count else "")

    def _open(self, path: Path, *, is_diff: bool) -> None:
        if path.is_dir() and not path.is_symlink():
            self.status.notify("That is a folder")
            return
        self._change = None
        self._path = str(path.relative_to(self.checkout.path))
        (self.viewer.diff if is_diff else self.viewer.preview)(self._path)

    def _show_change(self, turn: Turn, step: int | None) -> None:
        if not (paths := [each.path for each in (turn.steps[step - 1] if step else turn).files]):
            self.status.notify("It changed no file")
            return
        self._change, self._path = (turn.number, step, paths), paths[0]
        self.viewer.show_change(self._path, turn.number, step)

    def _step(self, direction: int) -> None:
        if self._change and self._is_viewing:
            number, step, paths = self._change
            self._path = paths[(paths.index(self._path) + direction) % len(paths)]
            self.viewer.show_change(self._path, number, step)
            return
        if chosen := self._turns.chosen:
            waiting = [change.path for change in chosen.files]
        else:
            waiting = [p for p in self._unreviewed() if not (self._is_viewing and p == self._path)]
        if not waiting:
            self.status.notify("Nothing is left to review")
            return
        row = self._tree.row
        here = _tree_order(self._path if self._is_viewing else row.path if row else "")
        keys = sorted(map(_tree_order, waiting))[::direction]
        if not self._is_viewing and (here in keys or not row):
            beyond = [here] if row else []
        elif not self._is_viewing and direction > 0:
            beyond = []  # A review starts from the top.
        else:
            beyond = [key for key in keys if (key > here if direction > 0 else key < here)]
        path = (beyond or keys)[0][1]
        self._tree.reveal(path)
        self._open(self.checkout.path / path, is_diff=True)

    def _restore(self) -> None:
        if self._change and self._is_viewing:
            self._turns.restore_step(*self._change[:2], self._path)
        elif self._is_viewing:
            self._turns.restore_path(self._path)
        elif row := self._tree.row:
            self._turns.restore_path(row.path)

    def _baselines(self) -> Sequence[Baseline]:
        return [*self._turns.baselines(self._path), head_baseline(self.checkout.path)]


def _tree_order(path: str) -> tuple[list[tuple[bool, str]], str]:
    *folders, name = path.casefold().split("/")
    return [*((False, folder) for folder in folders), (True, name)], path
