"""The panel's section that says whether the work passes."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from cltree.app.check_output import CheckOutput
from cltree.app.feature import Feature, Services
from cltree.app.panel import Panel
from cltree.app.tree.controller import TreeController
from cltree.app.tree.read_marks import ReadMarks
from cltree.core import state
from cltree.core.errors import CltreeError
from cltree.workspace.checkout import Checkout
from cltree_widgets.list_overlay import Line
from cltree_widgets.note_box import NoteBox

if TYPE_CHECKING:
    from cltree.turns.check_runs import Run

_PAUSE_SECONDS = 0.1
_PAUSE_FACTOR = 10
_FRAME_COLUMNS = 4
_LOOKS = {"failed": ("✗", "red"), "unknown": ("?", "yellow"), "passed": ("✓", "green")}


class Checks(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._panel, self._output = services.get(Panel), services.get(CheckOutput)
        self._runs: Sequence[Run] = ()
        self._in_hub: Sequence[Run] = ()
        self._has_changes = False
        self._shown: tuple[str, list[Line]] | None = None
        self._is_due = asyncio.Event()
        self._panel.on_resize.append(self._show)
        services.get(ReadMarks).on_read.append(self._is_due.set)
        services.get(TreeController).on_disk_change.append(self._is_due.set)
        self.actions["check_output"] = lambda: self._output.open(self._runs)

    def follow(self) -> None:
        self._runs, self._in_hub, self._has_changes = (), (), False
        self._show()
        self.spawn(self._follow_steps(_Reader(self.checkout)))

    def show_from_hub(self, runs: Sequence[Run]) -> None:
        self._in_hub = runs
        self._show()

    def handle(self, event: object) -> None:
        is_busy = self.modes.top and (self.modes.top.is_question or self.modes.top.on_text)
        if isinstance(event, NoteBox.Clicked) and event.box is self._panel.checks and not is_busy:
            self._output.open(self._runs, event.line)

    async def _follow_steps(self, reader: _Reader) -> None:
        while await self._is_due.wait():
            self._is_due.clear()
            if not (conversations := self.conversation.read_state.conversations):
                continue
            started, index = time.monotonic(), self.checkout.index
            seen = list(conversations), dict(index.moments), index.since_ns
            try:
                self._runs, self._has_changes = await asyncio.to_thread(reader.read, *seen)
            except CltreeError as error:
                state.log(str(error))
                self._runs, self._has_changes = (), False  # An old pass must not stand.
            self._show()
            spent = min(time.monotonic() - started, 0.1)
            await asyncio.sleep(_PAUSE_SECONDS + _PAUSE_FACTOR * spent)

    def _show(self) -> None:
        steps = (run for run in self._runs if run.step.id)  # A run in the hub is no recorded step.
        self._runs = sorted([*self._in_hub, *steps], key=lambda run: run.verdict != "failed")
        most, width = max(self._panel.rows // 5 - 1, 1), self._panel.columns - _FRAME_COLUMNS
        lines = [_line(run, width) for run in self._runs[:most]]
        if self._has_changes and not lines:
            lines = [[("no check has run", "dim")]]
        title = "Checks" + f" (+{len(self._runs) - most} more)" * (len(self._runs) > most)
        if self._shown != (title, lines):
            self._shown = title, lines
            self._panel.show_notes(self._panel.checks, title, lines)
        failed = [run for run in self._runs if run.verdict == "failed"]
        text = f"{failed[0].check.name} failed" if failed else ""
        text += f" (+{len(failed) - 1})" * (len(failed) > 1)
        is_old = bool(failed) and failed[0].is_out_of_date
        self.status.show("checks", text + " earlier" * is_old, warning=not is_old)


class _Reader:
    """Remembers the watcher's times, which go when a mark does."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout, self._since = checkout, checkout.index.since_ns
        self._cleared, self._last_change = self._since, 0
        self._moments: Mapping[str, tuple[int, int]] = {}
        self._vanished: deque[tuple[int, int]] = deque(maxlen=100)

    def read(
        self, conversations: list[str], moments: Mapping[str, tuple[int, int]], cleared: int
    ) -> tuple[list[Run], bool]:
        from cltree.turns.check_runs import Watched, is_by_product, standing_runs  # Slow to load.

        for path, (_, last) in moments.items():
            if last > self._last_change and not is_by_product(path):
                self._last_change = last
        gone = self._moments.keys() - moments.keys() if cleared == self._cleared else ()
        if came := [self._moments[path][0] for path in gone if not is_by_product(path)]:
            self._vanished.append((min(came), time.time_ns()))
        self._moments, self._cleared = moments, cleared
        watched = Watched(self._since, self._last_change, self._vanished)
        return standing_runs(self._checkout, conversations, watched)


def _line(run: Run, width: int) -> Line:
    mark, style = _LOOKS[run.verdict]
    name, wordings = run.check.name, [run.verdict]
    if run.is_out_of_date and run.verdict == "failed":
        style, wordings = "none", ["failed, out of date", "failed, old"]
    elif run.is_out_of_date:
        mark, style, wordings = "·", "dim", [f"{run.verdict}, out of date", "out of date"]
    elif run.verdict == "passed" and run.is_partial:
        wordings = ["passed in part", "part passed"]
    fitting = (each for each in wordings if len(f"{mark} {name} {each}") <= width)
    wording = next(fitting, wordings[-1])
    room = max(width - len(wording) - 3, 3)  # The verdict is never what is cut.
    name = name if len(name) <= room else f"{name[: room - 1]}…"
    return [(f"{mark} {name} {wording}", style)]
