"""The list of turns, and narrowing the tree to one."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, TypeVar

from cltree.app.feature import Feature, Services
from cltree.app.modes import Handler, Mode, movement
from cltree.app.review.baselines import Baseline
from cltree.app.tree.controller import TreeController, TreeState
from cltree.app.tree.read_marks import ReadMarks
from cltree.app.turns.entries import DIVIDER, describe_fold, describe_turn
from cltree.app.turns.restoring import Restoring
from cltree.app.turns.steps import StepsController
from cltree.claude.conversation import Conversation
from cltree.core import state
from cltree.core.errors import CltreeError
from cltree.core.worker import Worker
from cltree.terminal.pane.pane import Pane, PaneChanged
from cltree.workspace.checkout import Checkout
from cltree_widgets.list_overlay import ListEntry, ListOverlay

if TYPE_CHECKING:
    from cltree.turns.history import History, Turn

Found = TypeVar("Found")
_PAGE = 5


class TurnsController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._tree = services.get(TreeController)
        services.get(ReadMarks).on_hook.append(self._refresh)
        self._history_of = cache(_open_history)
        self._listed: list[int | None] = []
        self._folds: dict[int, list[int]] = {}
        """Runs of turns that did nothing, each by its newest."""
        self._unfolded: set[int] = set()
        self._beginnings: set[int] = set()
        self._chosen: dict[TreeState, Turn | None] = {}
        self._states: dict[Pane, str] = {}
        self._restoring, steps = services.get(Restoring), services.get(StepsController)
        self._restoring.on_restored.append(lambda: self._mode in self.modes and self._list(None))
        self.overlay = ListOverlay()
        self.widgets = [self.overlay]
        self._mode: Mode = Mode(
            "turns",
            {
                **movement(self.overlay.move, lambda: _PAGE),
                **dict.fromkeys(("back", "dismiss", "turns"), lambda: self.modes.leave(self._mode)),
                "choose": self.choose,
                "open": lambda: self._unfold() or self._with_turn(steps.open)(),
                "diff": self._with_turn(lambda turn: steps.show_diff(turn, None)),
                "restore": self._with_turn(self._restoring.ask),
                "go_back": self._with_turn(partial(self._restoring.ask, onward=True)),
            },
            hints=(
                ("open", "steps"),
                ("diff", "diff"),
                ("restore", "restore"),
                ("choose", "show in the tree"),
                ("back", "close"),
            ),
            prompt=lambda: "Turns",
            cover=self.overlay,
        )
        self.actions["turns"] = self._open

    @property
    def _history(self) -> History:
        return self._history_of(self.checkout)

    @property
    def chosen(self) -> Turn | None:
        """The turn that the tree is narrowed to."""
        return self._chosen.get(self._tree.state) if self._tree.state.narrowing else None

    def follow(self) -> None:
        if self.conversation.launch.has_hooks and (why := self.checkout.why_turns_are_off):
            self.status.notify(why, warning=True)

    def handle(self, event: object) -> None:
        if isinstance(event, ListOverlay.EntryClicked) and event.overlay is self.overlay:
            self.choose()
        for each in self.services.conversations:
            if isinstance(event, PaneChanged) and event.pane is each.pane:
                was_busy = self._states.get(each.pane) in ("working", "blocked")
                self._states[each.pane] = event.program_state
                if was_busy and event.program_state == "idle":  # No hook fires at an interrupt.
                    asyncio.get_running_loop().run_in_executor(None, self._close, each, each.run)

    def last_words(self) -> str:
        for each in self.services.conversations:
            self._close(each, each.launch.run_id)  # A background conversation's turn goes on.
        return ""

    def _close(self, conversation: Conversation, run: str) -> None:
        if not conversation.launch.has_hooks:
            return
        # A turn may have begun in a checkout that the conversation has left since.
        for checkout in {conversation.checkout, *conversation.locator.visited.values()}:
            try:
                self._history_of(checkout).close_open_turn(run)
            except CltreeError as error:
                state.log(f"cannot close the turn: {error}")

    def _refresh(self) -> None:
        if self._mode in self.modes:
            self._list(self._listed[self.overlay.cursor])

    def baselines(self, path: str) -> Sequence[Baseline]:
        """The most telling first: a turn that left the file alone would show nothing."""
        history, run = self._history, self.conversation.run
        runs = [
            Baseline(
                "the start of the run",
                partial(history.at_start_of_run, run),
                lambda path: history.version_at_start_of_run(run, path).mode,
            )
        ]
        runs *= self.conversation.launch.has_hooks
        if not (turn := self.chosen or self._latest(lambda turn: not turn.is_restore)):
            return runs
        start = Baseline(
            f"the start of turn {turn.number}",
            partial(history.before_turn, turn.number),
            lambda path: history.version_before_turn(turn.number, path).mode,
        )
        _, changed = self.checkout.index.moments.get(path, (0, 0))
        is_telling = self.chosen or (turn.run == run and changed > turn.started)
        return [start, *runs] if is_telling else [*runs, start] if runs else []

    def choose(self) -> None:
        if self._unfold():
            return
        self._chosen[self._tree.state] = turn = self._at_cursor()
        self.modes.leave(self._mode)
        if turn:
            self._tree.narrow(f"turn {turn.number}", frozenset(each.path for each in turn.files))
        else:
            self._tree.narrow("", None)

    def restore_path(self, path: str) -> None:
        """A file, or a folder's files, from the chosen turn or else the last that changed it."""
        turn = self.chosen or self._latest(lambda turn: turn.changed(path))
        if turn and turn.changed(path):
            self._restoring.ask(turn, paths=[path])
        else:
            self.status.notify("No finished turn changed that")

    def _read(self, read: Callable[[], Found]) -> Found | None:
        try:
            return read()
        except CltreeError as error:
            self.status.notify(str(error), warning=True)
            return None

    def _latest(self, is_wanted: Callable[[Turn], bool]) -> Turn | None:
        return self._read(partial(self._history.latest, is_wanted))

    def _at_cursor(self) -> Turn | None:
        number = self._listed[self.overlay.cursor]
        if number in self._folds:
            return None
        return self._read(partial(self._history.turn, number)) if number else None

    def _entry(self, place: int) -> ListEntry:
        if not (number := self._listed[place]):
            return [[("The whole project", "bold")], []]
        fold = self._folds.get(number, [])
        divider = DIVIDER if min(fold, default=number) in self._beginnings else []
        if fold:
            return [*describe_fold(len(fold)), *divider]
        try:
            return [*describe_turn(self._history.turn(number), self.overlay.size.width), *divider]
        except CltreeError as error:
            return [[(str(error), "red")], []]

    def _open(self) -> None:
        self.status.notify(self.checkout.why_turns_are_off)
        self._unfolded = {self.chosen.number} if self.chosen else set()
        if self._list(self.chosen.number if self.chosen else None):
            self.modes.enter(self._mode)
            self.spawn(self._mend())
        elif not self.status.notice.text:
            has_hooks = self.conversation.launch.has_hooks
            self.status.notify("No turns yet" if has_hooks else "Turns need --hooks")

    async def _mend(self) -> None:
        """A turn that the store has lost part of must not show as complete."""
        worker, job = Worker("mend", niceness=10), "cltree.turns.restore.jobs:mend_store"
        try:
            await asyncio.wrap_future(worker.submit(worker.call, job, self.checkout.root))
        except CltreeError as error:
            state.log(f"cannot check the store: {error}")
        finally:
            worker.stop()
        self._refresh()

    def _unfold(self) -> bool:
        number = self._listed[self.overlay.cursor]
        if number not in self._folds:
            return False
        self._unfolded.update(self._folds[number])
        return self._list(number)

    def _list(self, current: int | None) -> bool:
        if not (entries := self._read(self._history.outline)):
            return False
        self._beginnings = {entry.number for entry in entries if entry.begins_conversation}
        self._folds, numbers, fold = {}, [], list[int]()
        for number, is_idle, begins_conversation in entries:
            is_folded = is_idle and number not in self._unfolded
            if not (is_folded and fold):
                numbers.append(number)
                fold = self._folds.setdefault(number, []) if is_folded else []
            if is_folded:
                fold.append(number)
                current = fold[0] if current == number else current
            fold = [] if begins_conversation else fold
        self._listed = [*[None] * bool(self.chosen), *numbers]
        cursor = self._listed.index(current) if current in numbers else 0
        self.overlay.show("Turns", len(self._listed), self._entry, cursor)
        return True

    def _with_turn(self, act: Callable[[Turn], object]) -> Handler:
        return lambda: (turn := self._at_cursor()) and act(turn)


def _open_history(checkout: Checkout) -> History:
    from cltree.turns.history import History  # Not needed for the first paint.

    return History(checkout)
