"""The list of turns, narrowing the tree to one, and restoring."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, TypeVar

from cltree.app.feature import Feature, Services
from cltree.app.modes import Mode, movement
from cltree.app.tree.controller import TreeController, TreeState
from cltree.app.tree.read_marks import ReadMarks
from cltree.claude.conversation import Conversation
from cltree.core import state
from cltree.core.errors import CltreeError
from cltree.core.wording import counted
from cltree.terminal.pane.pane import Pane, PaneChanged
from cltree.workspace.checkout import Checkout
from cltree_widgets.list_overlay import Line, ListEntry, ListOverlay

if TYPE_CHECKING:
    from cltree.turns.history import FileChange, History, Plan, Turn

Found = TypeVar("Found")
_FILES_LISTED = 6
_PAGE = 5
_KINDS = {"created": ("+", "green"), "modified": ("~", "yellow"), "deleted": ("-", "red")}


class TurnsController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._tree = services.get(TreeController)
        services.get(ReadMarks).on_hook.append(self._refresh)
        self._history_of = cache(_open_history)
        self._listed: list[int | None] = []
        self._chosen: dict[TreeState, Turn | None] = {}
        self._states: dict[Pane, str] = {}
        self.widgets = self.overlay, self._plan_list = ListOverlay(), ListOverlay()
        self._mode: Mode = Mode(
            "turns",
            {
                **movement(self.overlay.move, lambda: _PAGE),
                **dict.fromkeys(("back", "dismiss", "turns"), lambda: self.modes.leave(self._mode)),
                "choose": self.choose,
                "restore": self._restore_turn,
            },
            hints=(("choose", "show in the tree"), ("restore", "restore"), ("back", "close")),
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

    def baselines(self, path: str) -> Sequence[tuple[str, Callable[[str], bytes | None]]]:
        """The most telling first: a turn that left the file alone would show nothing."""
        history, run = self._history, self.conversation.run
        runs = [("the start of the run", partial(history.at_start_of_run, run))]
        runs *= self.conversation.launch.has_hooks
        if not (turn := self.chosen or self._latest(lambda turn: not turn.is_restore)):
            return runs
        start = f"the start of turn {turn.number}", partial(history.before_turn, turn.number)
        moments = self.checkout.index.moments.get(path, (0,))
        is_telling = self.chosen or (turn.run == run and moments[-1] > turn.started)
        return [start, *runs] if is_telling else [*runs, start] if runs else []

    def choose(self) -> None:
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
            self._ask(turn, [path])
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
        return self._read(partial(self._history.turn, number)) if number else None

    def _entry(self, place: int) -> ListEntry:
        if not (number := self._listed[place]):
            return [[("The whole project", "bold")], []]
        try:
            return _describe(self._history.turn(number))
        except CltreeError as error:
            return [[(str(error), "red")], []]

    def _open(self) -> None:
        self.status.notify(self.checkout.why_turns_are_off)
        if self._list(self.chosen.number if self.chosen else None):
            self.modes.enter(self._mode)
        elif not self.status.notice.text:
            has_hooks = self.conversation.launch.has_hooks
            self.status.notify("No turns yet" if has_hooks else "Turns need --hooks")

    def _list(self, current: int | None) -> bool:
        if not (numbers := self._read(self._history.numbers)):
            return False
        self._listed = [*[None] * bool(self.chosen), *numbers]
        cursor = self._listed.index(current) if current in numbers else 0
        self.overlay.show("Turns", len(self._listed), self._entry, cursor)
        return True

    def _restore_turn(self) -> None:
        if turn := self._at_cursor():
            self._ask(turn, [])

    def _ask(self, turn: Turn, paths: Sequence[str]) -> None:
        plan = self._history.plan_restore(turn.number, paths)
        if not (plan.changes or plan.refusals or plan.left):
            self.status.notify("There is nothing to restore")
            return
        lines: list[Line] = [
            [("refused ", "bold red"), (path, "none"), (f": {reason}", "dim")]
            for path, reason in plan.refusals
        ]
        lines += [
            [("left    ", "magenta"), (path, "none"), (": an outside change", "dim")]
            for path, _ in plan.left
        ]
        lines += [[(f"{verb:8}", "yellow"), (path, "none")] for path, verb in plan.changes]
        title = f"Back to before turn {turn.number}"
        self._plan_list.show(title, len(lines), lambda place: [lines[place]])

        def leave() -> None:
            self.modes.leave(question)

        def restore() -> None:
            leave()
            self._restore(plan)

        actions = {**movement(self._plan_list.move, lambda: _PAGE), "no": leave}
        if not plan.changes:
            text = "Nothing can be restored; see cltree turns restore --help"
            hints = [("no", "close")]
        else:
            doubts = "Claude is working. " * (self.conversation.state == "working")
            doubts += "That turn is incomplete. " * (not turn.is_complete)
            text = f"{doubts}Change {counted(len(plan.changes), 'file')}?"
            actions["yes"], hints = restore, [("yes", "restore"), ("no", "cancel")]
        question = Mode("question", actions, hints, prompt=lambda: text, cover=self._plan_list)
        self.modes.enter(question)

    def _restore(self, plan: Plan) -> None:
        try:
            undo = self._history.restore(plan)
            self.status.notify(f"Restored. To undo that, restore turn {undo}")
        finally:
            if self._mode in self.modes:
                self._list(None)


def _open_history(checkout: Checkout) -> History:
    from cltree.turns.history import History  # Not needed for the first paint.

    return History(checkout)


def _describe(turn: Turn) -> ListEntry:
    notes = [_age(turn.started), "running" if turn.is_open else counted(len(turn.files), "file")]
    if not (turn.is_complete or turn.is_open):
        notes.append("incomplete")
    heading = [(f"{turn.number:>3}  ", "cyan"), (turn.prompt, "bold")]
    lines: list[Line] = [[*heading, (f"  {' · '.join(notes)}", "dim")]]
    lines += map(_describe_file, turn.files[:_FILES_LISTED])
    if more := len(turn.files[_FILES_LISTED:]):
        lines.append([(f"       and {more:,} more", "dim")])
    return [*lines, []]


def _describe_file(change: FileChange) -> Line:
    symbol, colour = _KINDS[change.kind]
    notes = "  outside change" * change.is_outside + "  not saved" * (not change.is_saved)
    return [(f"     {symbol} ", colour), (change.path, "none"), (notes, "magenta")]


def _age(started: int) -> str:
    seconds = time.time() - started / 1e9
    for unit, length in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"
