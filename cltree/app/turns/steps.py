"""One turn, opened into its steps."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from cltree.app.feature import Feature, Services
from cltree.app.modes import Mode, movement
from cltree.app.turns.entries import describe_step
from cltree.app.turns.restoring import Restoring
from cltree_widgets.list_overlay import ListOverlay

if TYPE_CHECKING:
    from cltree.turns.history import Turn

_PAGE = 5


class StepsController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._restoring = services.get(Restoring)
        self.show_diff: Callable[[Turn, int | None], object] = lambda turn, step: None
        self._list = ListOverlay()
        self.widgets = [self._list]
        self._mode: Mode = Mode(
            "turns",
            {
                **movement(self._list.move, lambda: _PAGE),
                **dict.fromkeys(("back", "dismiss", "close"), lambda: self.modes.leave(self._mode)),
                **dict.fromkeys(("choose", "diff", "open"), self._diff),
                "restore": partial(self._restore, onward=False),
                "go_back": partial(self._restore, onward=True),
            },
            hints=(
                ("diff", "diff"),
                ("restore", "undo this step"),
                ("go_back", "back to before it"),
                ("back", "turns"),
            ),
            prompt=lambda: "Steps",
            cover=self._list,
        )

    def handle(self, event: object) -> None:
        if isinstance(event, ListOverlay.EntryClicked) and event.overlay is self._list:
            self._diff()

    def open(self, turn: Turn) -> None:
        if not turn.steps:
            self.status.notify("That turn has no steps")
            return
        self._turn, title = turn, f"Turn {turn.number}: {turn.prompt}"
        self._list.show(title, len(turn.steps), lambda place: describe_step(turn.steps[place]))
        self.modes.enter(self._mode)

    def _diff(self) -> None:
        self.show_diff(self._turn, self._list.cursor + 1)

    def _restore(self, *, onward: bool) -> None:
        self._restoring.ask(self._turn, step=self._list.cursor + 1, onward=onward)
