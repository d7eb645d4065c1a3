"""Finding the step that broke a check: the question, the progress and the result."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rich.cells import chop_cells

from cltree.app.feature import Feature, Services
from cltree.app.inserts import InsertController
from cltree.app.modes import Handler, Mode, movement
from cltree.app.panel import Panel
from cltree.app.turns.restoring import Restoring
from cltree.core.errors import CltreeError
from cltree.core.wording import printable_line
from cltree.core.worker import Worker
from cltree_widgets.list_overlay import ListOverlay

if TYPE_CHECKING:
    from cltree.hub.bisect.finding import Finding
    from cltree.turns.check_runs import Run

_JOB = "cltree.hub.bisect.jobs:bisect_check"
_MOST_SHOWN, _MOST_INSERTED = 200_000, 8000
_STYLES = {"+": "green", "-": "red", "@": "cyan"}


class Bisecting(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._list = ListOverlay()
        self.widgets = [self._list]
        self._work: asyncio.Task[None] | None = None
        self._found: tuple[Run, Finding] | None = None
        """A result that has not been seen."""
        self._shown: Mode | None = None

    def follow(self) -> None:
        self._work = self._found = None

    def ask(self, run: Run) -> None:
        if self._work:
            self._question("Stop the bisect?", ["A bisect is under way."], self._stop)
        elif self._found:
            self._show_result(*self._found)
        elif run.verdict != "failed":
            raise CltreeError("Only a failed check can be bisected")
        else:
            lines = ["This runs several times, in a scratch copy of the project:", ""]
            lines += f"$ {run.step.summary}".split("\n")
            self._question("Run it to find the step?", lines, lambda: self._start(run))

    def _question(self, text: str, lines: list[str], act: Handler) -> None:
        def agree() -> None:
            self.modes.leave(mode)
            act()

        actions = {"yes": agree, "no": lambda: self.modes.leave(mode)}
        mode: Mode = Mode("question", actions, (("yes", "yes"), ("no", "no")), prompt=lambda: text)
        self._show(mode, "Bisect", lines)

    def _show(self, mode: Mode, title: str, lines: list[str]) -> None:
        width = max(self._list.app.size.width - self.services.get(Panel).columns - 4, 10)
        rows = [
            (piece, _STYLES.get(line[:1], "none"))
            for line in lines
            for piece in chop_cells(printable_line(line), width) or [""]
        ]
        if self._shown:
            self.modes.leave(self._shown)
        moves = movement(self._list.move, lambda: max(self._list.size.height - 1, 1))
        mode.actions, mode.cover, self._shown = {**moves, **mode.actions}, self._list, mode
        self._list.show(title, len(rows), lambda place: [[rows[place]]])
        self.modes.enter(mode)

    def _start(self, run: Run) -> None:
        self.status.show("bisect", "bisect: starting")
        self._work = self.spawn(self._bisect(run, self.modes.top))

    def _stop(self) -> None:
        if self._work:
            self._work.cancel()

    async def _bisect(self, run: Run, started_in: Mode | None) -> None:
        loop, worker, root = asyncio.get_running_loop(), Worker("bisect"), self.checkout.root

        def progress(text: str) -> None:
            if self._work is task:
                self.status.show("bisect", f"bisect: {text}")

        def work() -> Finding | CltreeError:
            try:
                connection = worker.connect(_JOB, root, run.step.summary, Path(run.check.folder))
                while connection.poll(None) and isinstance(answer := connection.recv(), str):
                    with suppress(RuntimeError):  # The app has ended.
                        loop.call_soon_threadsafe(progress, answer)
            except (OSError, EOFError):
                return CltreeError("The bisect stopped")
            found: Finding | CltreeError = answer
            return found

        task = asyncio.current_task()
        try:
            answer = await asyncio.wrap_future(worker.submit(work))
        finally:
            loop.run_in_executor(None, worker.stop)
            self._work = None
            self.status.show("bisect", "")
        if isinstance(answer, CltreeError):
            self.status.notify(str(answer), warning=True)
        elif self.modes.top is started_in:
            self._show_result(run, answer)
        else:  # It must not take the keyboard from whoever has it now.
            self._found = run, answer
            keys = map(self.services.settings.keymap.label, ("check_output", "bisect"))
            self.status.show("bisect", f"bisect: {answer.culprit.name} ({', '.join(keys)})")

    def _show_result(self, run: Run, found: Finding) -> None:
        self._found = None
        self.status.show("bisect", "")
        culprit = found.culprit
        turn, step = culprit.turn, culprit.step
        lines = [f"{run.check.name} first fails after {culprit.name}.", *culprit.describe()]
        cut = "\n(cut short)\n" * (len(culprit.patch) > _MOST_INSERTED)
        text = "\n".join([*lines, "", culprit.patch[:_MOST_INSERTED] + cut])
        actions: dict[str, Handler] = {
            **dict.fromkeys(("back", "dismiss", "close"), lambda: self.modes.leave(mode)),
            "choose": lambda: self.services.get(InsertController).text("The step", lambda _: text),
        }
        hints = [("choose", "insert"), ("back", "close")]
        if turn and (step or turn.is_restore):
            restoring = self.services.get(Restoring)
            actions["restore"] = lambda: restoring.ask(turn, step=step and step.number)
            hints.insert(0, ("restore", "undo"))
        mode: Mode = Mode("turns", actions, hints, prompt=lambda: "Found")
        lines += [f"From the working copy, as it is not saved: {path}" for path in found.borrowed]
        lines += ["", *culprit.patch[:_MOST_SHOWN].split("\n")]
        self._show(mode, f"Bisect of {run.check.name}", lines)
