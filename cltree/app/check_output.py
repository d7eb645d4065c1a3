"""The end of a check's output, to read and to insert."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.cells import chop_cells

from cltree.app.feature import Feature, Services
from cltree.app.inserts import InsertController
from cltree.app.modes import Mode, movement
from cltree.app.panel import Panel
from cltree.app.turns.bisecting import Bisecting
from cltree.claude.comments import plain
from cltree.core.wording import printable
from cltree_widgets.list_overlay import ListOverlay

if TYPE_CHECKING:
    from cltree.turns.check_runs import Run


class CheckOutput(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._runs: Sequence[Run] = ()
        self._place = 0
        self._list = ListOverlay()
        self.widgets = [self._list]
        self._mode: Mode = Mode(
            "turns",
            {
                **movement(self._list.move, lambda: max(self._list.size.height - 1, 1)),
                **dict.fromkeys(("back", "dismiss", "close"), lambda: self.modes.leave(self._mode)),
                "choose": self._insert,
                "bisect": lambda: services.get(Bisecting).ask(self._runs[self._place]),
                "check_output": lambda: self.open(self._runs, self._place + 1),
            },
            prompt=lambda: "Output",
            cover=self._list,
        )

    def open(self, runs: Sequence[Run], place: int = 0) -> None:
        if not runs:
            self.status.notify(f"No check by {self.conversation.agent} is on record")
            return
        self._runs, self._place = runs, place % len(runs)
        run = runs[self._place]
        text = run.step.details.get("output") or "(no output was reported)"
        width = max(self._list.app.size.width - self.services.get(Panel).columns - 4, 10)
        lines = [
            piece
            for line in plain(f"$ {run.step.summary}\n{text}").split("\n")
            for piece in chop_cells(line, width) or [""]
        ]
        title = printable(f"{run.check.name} {run.verdict}{', out of date' * run.is_out_of_date}")
        self._list.show(title, len(lines), lambda row: [[(lines[row], "none")]], len(lines) - 1)
        self._mode.hints = (
            ("choose", "insert"),
            *[("bisect", "bisect")] * (run.verdict == "failed"),
            ("check_output", "next check"),
            ("back", "close"),
        )
        self.modes.enter(self._mode)
        self.modes.changed()

    def _insert(self) -> None:
        step = self._runs[self._place].step
        if output := step.details.get("output"):
            text = f"The end of the output of `{step.summary}`:\n\n{output}\n"
            self.services.get(InsertController).text("The output", lambda _: text)
        else:
            self.status.notify("There is no output to insert")
