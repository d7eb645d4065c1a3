"""Syncs the hub or runs the saved check there, in the background, and shows where it stands."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from cltree.app.checks import Checks
from cltree.app.feature import Feature, Services
from cltree.core.errors import CltreeError
from cltree.core.worker import run_in_worker
from cltree.workspace.checkout import Checkout

if TYPE_CHECKING:
    from cltree.hub.api import Checked
    from cltree.turns.check_runs import Run

FIRST_LOOK_SECONDS = 1.0
LOOK_SECONDS = 5.0


class HubController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._jobs: dict[Checkout, tuple[str, asyncio.Task[None]]] = {}
        self._checked: dict[Checkout, Checked] = {}
        self._checks = services.get(Checks)
        self._watching: asyncio.Task[None] | None = None
        self.actions["sync_hub"] = lambda: self._begin("syncing", "sync_for_app")
        self.actions["check_hub"] = lambda: self._begin("checking", "check_for_app")

    def follow(self, delay: float = FIRST_LOOK_SECONDS) -> None:
        if self._watching:
            self._watching.cancel()
        if self.checkout in self._jobs:
            self.status.show("hub", f"hub: {self._jobs[self.checkout][0]}…")
            self._checks.show_from_hub(())
        else:
            self._watching = self.spawn(self._watch(delay))

    def stop(self) -> None:
        for _, task in self._jobs.values():  # The next sync mends one that was cut short.
            task.cancel()

    def _begin(self, doing: str, function: str) -> None:
        if self.checkout in self._jobs:
            self.status.notify(f"The hub is still {self._jobs[self.checkout][0]}")
            return
        if doing == "checking":  # An old pass must not stand for one that is cut short.
            self._checked.pop(self.checkout, None)
        task = asyncio.create_task(self._work(self.checkout, function))
        self._jobs[self.checkout] = doing, task  # It goes on when another checkout is shown.
        self.follow()

    async def _work(self, checkout: Checkout, function: str) -> None:
        try:
            answer = await run_in_worker(f"cltree.hub.api:{function}", checkout.path)
        except CltreeError as error:
            answer = str(error)
        del self._jobs[checkout]
        trouble = answer
        if not isinstance(answer, str):
            self._checked[checkout] = answer
            trouble = answer.output * (answer.verdict == "unknown")
        if trouble:
            name = "Hub" if checkout is self.checkout else f"Hub of {checkout.path.name}"
            self.status.notify(f"{name}: {trouble}", warning=True)
        self.follow(0)

    async def _watch(self, delay: float) -> None:
        """Only while there is a hub: commits and other syncs happen outside the app."""
        await asyncio.sleep(delay)
        while True:
            checked = self._checked.get(self.checkout)
            standing, runs = await asyncio.to_thread(_look, self.checkout, checked)
            self._checks.show_from_hub(runs)
            if not standing:
                break
            is_bad = standing not in ("in step", "behind")
            self.status.show("hub", f"hub: {standing}", warning=is_bad)
            await asyncio.sleep(LOOK_SECONDS)
        self.status.show("hub", "")


def _look(checkout: Checkout, checked: Checked | None) -> tuple[str, list[Run]]:
    """How the hub stands, and its last check in the shape of Claude's."""
    from cltree.hub.api import standing_and_head  # None of these is needed for the first paint.

    standing, head = standing_and_head(checkout.path)
    if not checked:
        return standing, []
    from cltree.claude.shell.checks import Check
    from cltree.claude.shell.model import Effects
    from cltree.turns.check_runs import Run
    from cltree.turns.steps import Step

    command, details = checked.command, {"output": checked.output}
    check = Check("hub check", "", "", (), True, True, True, False)
    step = Step(0, 0, "", "", "", "Bash", command, "", 0, 0, 0, 0, None, Effects(), details)
    is_old = bool(checked.hub_head_sha) and (standing, head) != ("in step", checked.hub_head_sha)
    return standing, [Run(check, checked.verdict, step, is_old)]
