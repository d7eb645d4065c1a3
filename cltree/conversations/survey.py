"""What each checkout of the repository has changed, and where that collides with another's work.

It only reads: no checkout, index or object is written.
"""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import combinations
from typing import TYPE_CHECKING

from cltree.conversations.collisions.comparison import Comparison
from cltree.conversations.collisions.history import History, OutOfTimeError
from cltree.conversations.collisions.model import Collision, Survey, Work
from cltree.conversations.collisions.reliance import Reliance
from cltree.conversations.collisions.sides import Side
from cltree.conversations.names import name_at
from cltree.core.errors import CltreeError
from cltree.core.task import together
from cltree.turns.model import folders_of
from cltree.turns.reflogs import branch_of
from cltree.workspace.checkout import Checkout
from cltree.workspace.repository import Repository
from cltree.workspace.worktrees import all_worktrees, worktrees_around

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from cltree.conversations.collisions.watching import Watch

__all__ = ["Collision", "Survey", "Surveyor", "Work"]

_MOST_WATCHED = 16  # Each takes some of the user's inotify instances.
_SCANS_AT_ONCE = 4
_TICK_SECONDS, _LONGEST_PAUSE, _PAUSE_FACTOR = 0.2, 1.0, 2


class Surveyor:
    """With `watches`, a look asks git only about the files that were written since the last."""

    def __init__(
        self, project: Checkout, *, watches: bool = False, seconds: float = math.inf
    ) -> None:
        self._project, self._has_watches = project, watches
        self._own = own = next(iter(worktrees_around(project.root)), None)
        self._prefix = f"{project.root}/".removeprefix(os.path.join(own.top, "")) if own else ""
        folder = (own.main or own.common_folder) if own else project.root
        self._history = History(folder, self._prefix, time.monotonic() + seconds)
        self._sides: dict[str, Side] = {}
        self._watches: dict[Side, Watch] = {}
        self._comparisons: dict[tuple[Side, Side], Comparison] = {}
        self.problems: dict[str, str] = {}
        self._reliance: tuple[object, Reliance] | None = None
        self._last: tuple[object, Survey] = None, Survey()

    def look(self) -> Survey:
        self._list_sides()
        was_scanned = self._each(self._sides.values(), self._update)
        state = self._ledger_state(), dict(self.problems)
        if was_scanned or state != self._last[0]:
            self._last = None, self._last[1]
            self._follow_main()
            work: dict[str, Work] = {}
            self._each(self._sound_sides(), lambda side: work.update({side.root: side.work()}))
            found = self._collisions(combinations(self._sound_sides(), 2))
            # One for each file and pair. The reader's wording wins, and the latest reader.
            unique = {each[:4]: each for each in sorted(found, key=lambda e: bool(e.conversation))}
            collisions = tuple(unique[key] for key in sorted(unique))
            self._last = state, Survey(work, collisions, dict(self.problems))
        return self._last[1]

    def own_collisions(self) -> Iterator[Collision]:
        """The project's own side, for each reader. Only files that matter to it are looked at."""
        self._list_sides()
        if not (own := self._sides.get(self._own.top if self._own else "")):
            return
        others = [side for side in self._sides.values() if side is not own]

        def note_head(side: Side) -> None:
            side.head = self._history.head(side.root)

        self._each([own, *others], lambda side: side.scan() if side is own else note_head(side))
        self._follow_main()
        reliance = self._read_ledger()
        paths = set(own.changed_since(own.fork))
        paths.update(*(reliance.reads[reader] for reader in reliance.writes[own.root]))

        folders = {folder[:-1] for path in paths for folder in folders_of(path)}

        def scan(side: Side) -> None:
            files = (name for name in folders if os.path.isfile(os.path.join(side.root, name)))
            side.scan(paths.union(files, *reliance.writes[side.root].values()))
            if 0 in side.uncommitted.values():  # What is gone may have a new name.
                side.scan()

        self._each(self._sound_sides(but=own), scan)
        if problem := self.problems.get(own.root):
            raise CltreeError(problem)
        found = self._collisions((own, other) for other in self._sound_sides(but=own))
        yield from (collision for collision in found if collision.root == own.root)

    def close(self) -> None:
        while self._watches:
            self._watches.popitem()[1].close()

    def _list_sides(self) -> None:
        before, self._sides = self._sides, {}
        for worktree in all_worktrees(self._own) if self._own else ():
            side = before.get(worktree.top) or Side(worktree, self._prefix, self._history)
            if os.path.isdir(side.root):
                self._sides[worktree.top] = side
        for side in set(before.values()).difference(self._sides.values()):
            self._comparisons = {k: v for k, v in self._comparisons.items() if side not in k}
            if watch := self._watches.pop(side, None):
                watch.close()
        self.problems = {}
        for side in self._sides.values() if self._has_watches else ():
            from cltree.conversations.collisions.watching import Watch  # Slow to load, for a hook.

            if side not in self._watches:
                self._watches[side] = Watch(side, polls=len(self._watches) >= _MOST_WATCHED)

    def _update(self, side: Side) -> bool:
        if side in self._watches:
            return self._watches[side].update()
        side.scan()
        return True

    def _each(self, sides: Iterable[Side], job: Callable[[Side], object]) -> bool:
        """Whether any job gave something. One broken checkout does not hide the others."""

        def attempt(side: Side) -> object:
            try:
                return job(side)
            except OutOfTimeError:
                raise
            except CltreeError as error:
                if os.path.isdir(side.root):
                    self.problems[side.root] = str(error)
                return False

        jobs, results = [partial(attempt, side) for side in sides], []
        if self._has_watches:  # Nearly every job is then quicker than a thread's start.
            results = [each() for each in jobs]
            return any(results)
        for start in range(0, len(jobs), _SCANS_AT_ONCE):
            results += together(*jobs[start : start + _SCANS_AT_ONCE])
        return any(results)

    def _sound_sides(self, but: Side | None = None) -> list[Side]:
        sides = self._sides.values()
        return [side for side in sides if side.root not in self.problems and side is not but]

    def _follow_main(self) -> None:
        head = next((side.head for side in self._sides.values() if side.is_main), "")
        if self._own and not head:  # A bare repository names a branch too.
            head = self._history.head(self._own.common_folder)
        for side in self._sound_sides():
            side.follow(head or side.head)

    def _collisions(self, pairs: Iterable[tuple[Side, Side]]) -> Iterator[Collision]:
        name_of = cache(self._name_of)
        for pair in pairs:
            comparison = self._comparisons.setdefault(pair, Comparison(self._history, *pair))
            for collision in comparison.collisions(self._read_ledger()):
                name = name_of(collision.other_root, collision.is_landed)
                yield collision._replace(other_name=name)

    def _name_of(self, root: str, is_landed: bool) -> str:
        top = next(top for top, side in self._sides.items() if side.root == root)
        if is_landed and (branch := branch_of(top)):  # Whoever works there need not have made it.
            return branch
        checkout = Checkout(root).id
        with self._repository.database() as ledger:
            return name_at(ledger, checkout, top)

    @property
    def _repository(self) -> Repository:
        """A worktree that no hook has run in does not know it."""
        main = self._own and self._own.main
        return (Checkout(main) if main and not self._project.is_known else self._project).repository

    def _ledger_state(self) -> tuple[object, list[str]]:
        roots = [side.root for side in self._sides.values()]
        try:
            with open(self._repository.database().path, "rb") as file:
                return file.read(28), roots  # SQLite counts its transactions in these bytes.
        except OSError:
            return None, roots

    def _read_ledger(self) -> Reliance:
        state = self._ledger_state()
        if not self._reliance or self._reliance[0] != state:
            self._reliance = state, Reliance(self._repository, state[1])
        return self._reliance[1]


def serve(app: Connection, root: str) -> None:
    """In the app's worker: send each survey that differs from the last. A message hurries it."""
    surveyor, sent = Surveyor(Checkout(root), watches=True), None
    while True:
        started = time.monotonic()
        try:
            survey = surveyor.look()
        except CltreeError as error:
            survey = (sent or Survey())._replace(problems={root: str(error)})
        if survey != sent:
            app.send(sent := survey)
        pause = _LONGEST_PAUSE if survey.problems else _PAUSE_FACTOR * (time.monotonic() - started)
        if app.poll(max(_TICK_SECONDS, min(pause, _LONGEST_PAUSE))):
            while app.poll():
                app.recv()
