"""The question before a restore, and the restore. A worker does both, so the pane never waits."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from cltree.app.feature import Feature, Services
from cltree.app.modes import Handler, Mode, movement
from cltree.core.errors import CltreeError
from cltree.core.wording import counted
from cltree.core.worker import Worker
from cltree_widgets.list_overlay import Line, ListOverlay

if TYPE_CHECKING:
    from cltree.turns.history import Turn
    from cltree.turns.restore.plan import Plan

_JOBS = "cltree.turns.restore.jobs"
_PAGE = 5


class Restoring(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.on_restored: list[Handler] = []
        self._list = ListOverlay()
        self.widgets = [self._list]
        self._work: Future[Any] | None = None

    def stop(self) -> None:
        if self._work:  # Half a restore could be undone, but nobody wants one.
            wait([self._work])

    def require_idle(self) -> None:
        if self._work:
            raise CltreeError("A restore is under way")

    def ask(self, turn: Turn, **options: Any) -> None:
        """The options are those of a restore's `Request`."""
        self.require_idle()
        worker, root = Worker("restore"), self.checkout.root
        actions = {**movement(self._list.move, lambda: _PAGE), "no": lambda: self.modes.leave(mode)}
        mode: Mode = Mode("question", actions, prompt=lambda: "Looking…", cover=self._list)
        mode.on_leave = lambda: None if self._work else worker.stop()

        def agree(plan: Plan) -> None:
            self.carry_out(worker, root, plan)
            self.modes.leave(mode)

        async def offer(*, unsure: bool) -> None:
            actions.pop("yes", None)
            asked = options | {"merge": True, "unsure": unsure}
            job = worker.submit(worker.call, f"{_JOBS}:plan", root, turn.number, asked)
            try:
                plan: Plan = await asyncio.wrap_future(job)
                if not (plan.has_work or plan.refusals or plan.left):
                    raise CltreeError("There is nothing to restore")
            except CltreeError as error:
                if mode in self.modes:
                    self.modes.leave(mode)
                    self.status.notify(str(error), warning=True)
                return
            lines, text = _lines(plan), self._question(turn, plan)
            self._list.show(f"Undo {plan.title}", len(lines), lambda place: [lines[place]])
            hints = [("no", "cancel" if plan.has_work else "close")]
            if plan.has_work:
                actions["yes"] = lambda: agree(plan)
                hints.insert(0, ("yes", "restore"))
            if unsure or plan.left_to("unsure"):
                actions["other_way"] = lambda: self.spawn(offer(unsure=not unsure))
                hints.append(("other_way", "leave the unsure" if unsure else "also the unsure"))
            mode.hints, mode.prompt, mode.entered_at = hints, lambda: text, self.modes.clock()
            self.modes.changed()

        self._list.show("Undo", 0, lambda place: [])
        self.modes.enter(mode)
        self.spawn(offer(unsure=False))

    def _question(self, turn: Turn, plan: Plan) -> str:
        if not plan.has_work:
            return "Nothing can be restored; see cltree turns restore --help"
        doubts = f"{self.conversation.agent} is working. " * (self.conversation.state == "working")
        doubts += "That turn is incomplete. " * (not turn.is_complete)
        return f"{doubts}Change {counted(len({*dict(plan.changes), *plan.unstaged}), 'file')}?"

    def carry_out(self, worker: Worker, root: str, plan: Plan) -> None:
        loop = asyncio.get_running_loop()

        def later(callback: Callable[..., object], *arguments: object) -> None:
            with suppress(RuntimeError):  # The app has ended.
                loop.call_soon_threadsafe(callback, *arguments)

        def work() -> object:
            try:
                connection = worker.connect(f"{_JOBS}:carry_out", root, plan)
                while connection.poll(None) and isinstance(answer := connection.recv(), str):
                    later(self.status.show, "restore", f"restoring {answer}")
            except (OSError, EOFError):
                return CltreeError("The restore stopped; the list of turns shows what it did")
            finally:
                worker.stop()
            return answer

        self.status.show("restore", "restoring")
        self._work = worker.submit(work)
        self._work.add_done_callback(lambda done: later(self._finish, done.result()))

    def _finish(self, answer: object) -> None:
        self._work = None
        self.status.show("restore", "")
        if isinstance(answer, CltreeError):
            self.status.notify(str(answer), warning=True)
        else:
            self.status.notify(f"Restored. To undo that, restore turn {answer}")
        for listener in self.on_restored:
            self.actions.attempt(listener)


def _lines(plan: Plan) -> list[Line]:
    def line(verb: str, style: str, path: str, note: str = "") -> Line:
        return [(f"{verb:8}", style), (path, "none"), (f": {note}" * bool(note), "dim")]

    left = list(zip(plan.left, plan.explain_left(), strict=True))
    return [
        *([(remark, "yellow")] for remark in plan.remarks()),
        *(line("refused", "bold red", *each) for each in plan.refusals),
        *(line("left", "magenta", *why) for (_, author), why in left if author != "git"),
        *(
            line("merge", "yellow", path, "what was written to it since stays")
            if path in plan.merged and path not in plan.doubts
            else line(verb, "yellow", path, plan.doubts.get(path, ""))
            for path, verb in plan.changes
        ),
        *(line("index", "yellow", path, "its staging is undone") for path in plan.unstaged),
        *(line("left", "dim", *why) for (_, author), why in left if author == "git"),
    ]
