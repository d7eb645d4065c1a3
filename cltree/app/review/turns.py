"""The list of turns, narrowing the tree to one, and restoring."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from cltree.app.attached import AttachedConversation
from cltree.app.desk import ALL_THE_WAY, Desk, Handler, Mode
from cltree.app.tree.controller import TreeController
from cltree.claude.launch import Launch
from cltree.core import state
from cltree.core.errors import CltreeError
from cltree.core.wording import counted
from cltree.workspace.checkout import Checkout
from cltree_widgets.list_sheet import Entry, Line, ListSheet

if TYPE_CHECKING:
    from cltree.turns.history import FileChange, History, Plan, Turn

Found = TypeVar("Found")
_FILES_LISTED = 6
_PAGE = 5
_KINDS = {"created": ("+", "green"), "modified": ("~", "yellow"), "deleted": ("-", "red")}


class TurnsController:
    def __init__(
        self,
        desk: Desk,
        root: Path,
        tree: TreeController,
        launch: Launch,
        attached: AttachedConversation,
    ) -> None:
        self._attached = attached
        self._desk, self._root, self._tree, self._launch = desk, root, tree, launch
        self._listed: list[int | None] = []
        self._chosen: Turn | None = None
        self._state = ""
        self.sheet, self.question_sheet = ListSheet(), ListSheet()
        self._mode: Mode = Mode(
            "turns",
            {
                **_movement(self.sheet),
                **dict.fromkeys(("back", "dismiss", "turns"), lambda: desk.leave(self._mode)),
                "choose": self.choose,
                "restore": self._restore_turn,
            },
            hints=(("choose", "show in the tree"), ("restore", "restore"), ("back", "close")),
            prompt=lambda: "Turns",
            cover=self.sheet,
        )
        desk.actions["turns"] = self._open

    @cached_property
    def _history(self) -> History:
        # Not needed for the first paint.
        from cltree.turns.history import History

        return History(Checkout(self._root))

    @property
    def chosen(self) -> Turn | None:
        """The turn that the tree is narrowed to."""
        return self._chosen if self._tree.narrowing else None

    def start(self) -> None:
        if self._launch.has_hooks:
            asyncio.get_running_loop().call_later(0.5, self._say_if_off)

    def note_state(self, program_state: str) -> None:
        # No hook fires when the user interrupts.
        was_busy, self._state = self._state in ("working", "blocked"), program_state
        if was_busy and program_state == "idle":
            asyncio.get_running_loop().run_in_executor(
                None, self.close_open_turn, self._attached.run
            )

    def close_open_turn(self, run: str) -> None:
        try:
            if self._launch.has_hooks:
                self._history.close_open_turn(run)
        except CltreeError as error:
            state.log(f"cannot close the turn: {error}")

    def refresh(self) -> None:
        if self._mode in self._desk.modes:
            self._list(self._listed[self.sheet.cursor])

    def baselines(self, path: str) -> Sequence[tuple[str, Callable[[str], bytes | None]]]:
        """The most telling first: a turn that left the file alone would show nothing."""
        run = ("the start of the run", partial(self._history.at_start_of_run, self._attached.run))
        runs = [run] * self._launch.has_hooks
        if not (turn := self.chosen or self._latest(lambda turn: not turn.is_restore)):
            return runs
        start = (
            f"the start of turn {turn.number}",
            partial(self._history.before_turn, turn.number),
        )
        moments = self._tree.workspace.moments.get(path, (0,))
        is_telling = self.chosen or (turn.run == self._attached.run and moments[-1] > turn.started)
        return [start, *runs] if is_telling else [*runs, start] if runs else []

    def choose(self) -> None:
        self._chosen = turn = self._at_cursor()
        self._desk.leave(self._mode)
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
            self._desk.notify("No finished turn changed that")

    def _say_if_off(self) -> None:
        if Checkout(self._root).why_turns_are_off:
            self._desk.notify(Checkout(self._root).why_turns_are_off, warning=True)

    def _read(self, read: Callable[[], Found]) -> Found | None:
        try:
            return read()
        except CltreeError as error:
            self._desk.notify(str(error), warning=True)
            return None

    def _latest(self, is_wanted: Callable[[Turn], bool]) -> Turn | None:
        return self._read(partial(self._history.latest, is_wanted))

    def _at_cursor(self) -> Turn | None:
        number = self._listed[self.sheet.cursor]
        return self._read(partial(self._history.turn, number)) if number else None

    def _entry(self, place: int) -> Entry:
        if not (number := self._listed[place]):
            return [[("The whole project", "bold")], []]
        try:
            return _describe(self._history.turn(number))
        except CltreeError as error:
            return [[(str(error), "red")], []]

    def _open(self) -> None:
        self._desk.notify(Checkout(self._root).why_turns_are_off)
        if self._list(self.chosen.number if self.chosen else None):
            self._desk.enter(self._mode)
        elif not self._desk.notice:
            self._desk.notify("No turns yet" if self._launch.has_hooks else "Turns need --hooks")

    def _list(self, current: int | None) -> bool:
        if not (numbers := self._read(self._history.numbers)):
            return False
        self._listed = [*[None] * bool(self.chosen), *numbers]
        cursor = self._listed.index(current) if current in numbers else 0
        self.sheet.show("Turns", len(self._listed), self._entry, cursor)
        return True

    def _restore_turn(self) -> None:
        if turn := self._at_cursor():
            self._ask(turn, [])

    def _ask(self, turn: Turn, paths: Sequence[str]) -> None:
        try:
            plan = self._history.plan_restore(turn.number, paths)
        except CltreeError as error:
            self._desk.notify(str(error), warning=True)
            return
        if not (plan.changes or plan.refusals or plan.left_outside):
            self._desk.notify("There is nothing to restore")
            return
        lines: list[Line] = [
            [("refused ", "bold red"), (path, "none"), (f": {reason}", "dim")]
            for path, reason in plan.refusals
        ]
        lines += [
            [("left    ", "magenta"), (path, "none"), (": an outside change", "dim")]
            for path in plan.left_outside
        ]
        lines += [[(f"{verb:8}", "yellow"), (path, "none")] for path, verb in plan.changes]
        title = f"Back to before turn {turn.number}"
        self.question_sheet.show(title, len(lines), lambda place: [lines[place]])

        def leave() -> None:
            self._desk.leave(question)

        def restore() -> None:
            leave()
            self._restore(plan)

        actions = {**_movement(self.question_sheet), "no": leave}
        if not plan.changes:
            text, hints = (
                "Nothing can be restored; see cltree turns restore --help",
                [("no", "close")],
            )
        else:
            doubts = "Claude is working. " * (self._state == "working")
            doubts += "That turn is incomplete. " * (not turn.is_complete)
            text = f"{doubts}Change {counted(len(plan.changes), 'file')}?"
            actions["yes"], hints = restore, [("yes", "restore"), ("no", "cancel")]
        question = Mode("question", actions, hints, prompt=lambda: text, cover=self.question_sheet)
        self._desk.enter(question)

    def _restore(self, plan: Plan) -> None:
        try:
            undo = self._history.restore(plan)
        except CltreeError as error:
            self._desk.notify(str(error), warning=True)
        else:
            self._desk.notify(f"Restored. To undo that, restore turn {undo}")
        if self._mode in self._desk.modes:
            self._list(None)


def _movement(sheet: ListSheet) -> dict[str, Handler]:
    steps = {"down": 1, "page_down": _PAGE, "bottom": ALL_THE_WAY}
    steps |= {"up": -1, "page_up": -_PAGE, "top": -ALL_THE_WAY}
    return {action: partial(sheet.move, step) for action, step in steps.items()}


def _describe(turn: Turn) -> Entry:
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
