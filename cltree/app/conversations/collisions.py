"""Follows the repository's checkouts, and warns where the one in view collides with another."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from cltree.app.feature import Feature, Services
from cltree.app.modes import Handler
from cltree.app.panel import Panel
from cltree.app.tree.controller import TreeController
from cltree.app.tree.rows import COLLIDES
from cltree.conversations.collisions.model import Collision, Survey, Work
from cltree.core.state import log
from cltree.core.wording import counted
from cltree.core.worker import Worker
from cltree.workspace.tree.model import ancestors
from cltree.workspace.worktrees import has_other_worktrees
from cltree_widgets.list_overlay import Line
from cltree_widgets.note_box import NoteBox

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_LIST_SECONDS, _RESTART_SECONDS = 0.75, 5
_NICENESS = 5


class Collisions(Feature):
    """One worker serves all checkouts, and only while there are several."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.survey = Survey()
        self.on_change: list[Handler] = []
        self._panel, self._tree = services.get(Panel), services.get(TreeController)
        self._project = self.conversation.project
        self._running: tuple[Worker, Connection] | None = None
        self._pause = _LIST_SECONDS
        self._here: list[Collision] = []
        self._panel.on_resize.append(self._show_note)

    def start(self) -> None:
        self._task = asyncio.create_task(self._follow_worktrees())

    def follow(self) -> None:
        self._show()

    def handle(self, event: object) -> None:
        if not isinstance(event, NoteBox.Clicked) or event.box is not self._panel.collisions:
            return
        for collision in self._here[event.line // 2 :][:1]:
            self._tree.reveal(collision.path, unhides=True)
            self.status.notify(collision.words, warning=True)

    def stop(self) -> None:
        self._task.cancel()
        self._stop_worker()

    def look_soon(self) -> None:
        if self._running:
            with suppress(OSError):
                self._running[1].send(None)
        else:  # The tree has counted the only checkout's lines.
            deltas = self.checkout.index.uncommitted.values()
            added, removed = sum(e.added for e in deltas), sum(e.removed for e in deltas)
            self._take(Survey({self.checkout.root: Work(added, removed, len(deltas))}))

    async def _follow_worktrees(self) -> None:
        while True:
            pause, self._pause = self._pause, _LIST_SECONDS
            await asyncio.sleep(pause)
            has_several = await asyncio.to_thread(has_other_worktrees, self._project.root)
            if has_several and not self._running:
                self._start_worker()
            elif self._running and not has_several:
                self._stop_worker()
                self.look_soon()

    def _start_worker(self) -> None:
        worker = Worker("collisions", niceness=_NICENESS)
        try:
            connection = worker.connect("cltree.conversations.survey:serve", self._project.root)
        except OSError as error:
            worker.stop()
            self._fail(error)
            return
        self._running = worker, connection
        asyncio.get_running_loop().add_reader(connection.fileno(), self._receive, connection)

    def _stop_worker(self) -> None:
        if self._running:
            (worker, connection), self._running = self._running, None
            asyncio.get_running_loop().remove_reader(connection.fileno())
            worker.stop()

    def _receive(self, connection: Connection) -> None:
        try:
            answer = connection.recv()
        except (OSError, EOFError):
            answer = "their process has ended"
        if isinstance(answer, Survey):
            self._take(answer)
        else:
            self._stop_worker()
            self._fail(answer)

    def _fail(self, cause: object) -> None:
        self._pause = _RESTART_SECONDS
        self._take(Survey(problems={self._project.root: str(cause)}))

    def _take(self, survey: Survey) -> None:
        if survey == self.survey:
            return
        for root, problem in survey.problems.items() - self.survey.problems.items():
            log(f"collisions: {root}: {problem}")
        self.survey = survey
        for listener in (self._show, *self.on_change):
            self.actions.attempt(listener)

    def _show(self) -> None:
        here = [each for each in self.survey.collisions if each.root == self.checkout.root]
        self._here = sorted(here, key=lambda each: (bool(each.merges_cleanly), each.path))
        words = {above: "has a collision inside" for e in here for above in ancestors(e.path)}
        for path, summary in ((each.path, each.summary) for each in self._here):
            words[path] = f"{words[path]}, {summary}" if path in words else summary
        if words != self._tree.state.looks.collisions:
            self._tree.state.looks.collisions = words
            self._tree.draw()
        count = len({each.path for each in here})
        text = f"{COLLIDES[0]} {counted(count, 'collision')}" if count else ""
        unsure = "collisions not checked: see the log" * bool(self.survey.problems)
        self.status.show("collisions", text or unsure, warning=True)
        self._show_note()

    def _show_note(self) -> None:
        shown = self._here[: max((self._panel.rows // 4 - 1) // 2, 1)]
        lines: list[Line] = []
        for each in shown:
            lines += [[(f"{COLLIDES[0]} ", COLLIDES[1]), (each.path, "bold")]]
            lines += [[(f"  {each.summary}", "none")]]
        more = len(self._here) - len(shown)
        title = "Collisions" + f" +{more:,} more" * bool(more)
        self._panel.show_notes(self._panel.collisions, title, lines)
