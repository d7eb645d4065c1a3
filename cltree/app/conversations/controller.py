"""The list of conversations: opening, starting and landing one."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from cltree.app.conversations.agents import new_claude, other_agent
from cltree.app.conversations.collisions import Collisions
from cltree.app.conversations.landing import Landing
from cltree.app.conversations.panes import Panes
from cltree.app.conversations.roster import Roster
from cltree.app.conversations.rows import describe
from cltree.app.feature import Feature, Services
from cltree.app.fields import field_mode
from cltree.app.lifecycle import LifecycleController
from cltree.app.modes import Mode, movement
from cltree.claude.conversation import Conversation
from cltree.conversations.model import Listed
from cltree.core import state
from cltree.core.errors import CltreeError
from cltree.core.worker import Worker
from cltree.terminal.pane.pane import ChildEnded
from cltree_widgets.list_overlay import ListEntry, ListOverlay

if TYPE_CHECKING:
    from cltree.conversations.progress import Progress

_PAGE = 5
_PROGRESS_SECONDS = 2


class ConversationsController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._panes, self._roster = services.get(Panes), services.get(Roster)
        self._collisions, self._landing = services.get(Collisions), services.get(Landing)
        self._rows: list[Listed] = []
        self._progress: dict[str, Progress] = {}
        self._measuring: asyncio.Task[None] | None = None
        self._starting: dict[str, asyncio.Task[None]] = {}
        self._has_moved = False
        self._shown = self._shown_before = self.conversation
        self.overlay = ListOverlay()
        self.widgets = [self.overlay]
        closers = "back", "dismiss", "conversations"
        self._mode: Mode = Mode(
            "conversations",
            {
                **movement(self._move, lambda: _PAGE),
                **dict.fromkeys(closers, lambda: self.modes.leave(self._mode)),
                "choose": self._choose,
                "new_conversation": self._ask_for_name,
                "land": self._land,
            },
            (("choose", "open"), ("new_conversation", "new"), ("land", "land"), ("back", "close")),
            on_leave=self._close,
            prompt=lambda: "Conversations",
            cover=self.overlay,
        )
        self.actions["conversations"] = self._open
        services.get(LifecycleController).on_pane_lost = self._tell_of_end
        self._roster.on_change.append(self._show)
        self._collisions.on_change.append(self._show)

    def follow(self) -> None:
        if self.conversation is not self._shown:
            self._shown_before, self._shown = self._shown, self.conversation

    def stop(self) -> None:
        for task in filter(None, (self._measuring, *self._starting.values())):
            task.cancel()

    def handle(self, event: object) -> None:
        if isinstance(event, ListOverlay.EntryClicked) and event.overlay is self.overlay:
            self._has_moved = True
            if self.modes.top is self._mode:
                self._choose()

    def _tell_of_end(self, event: ChildEnded) -> None:
        """Keys that were meant for it must not reach the next pane."""
        self._open()
        last_words = [row.text().strip() for row in event.pane.frame().rows]
        cause = next(filter(None, reversed(last_words)), f"status {event.status}")
        text = f"The pane of {event.pane.name} has closed" + f": {cause}" * bool(event.status)
        self.status.notify(text, warning=bool(event.status))

    def _open(self) -> None:
        if not self.modes:
            self.actions.run("focus")
        self._has_moved = False
        self.modes.enter(self._mode)
        self._roster.watch(True)
        self._collisions.look_soon()
        self._measuring = self._measuring or asyncio.create_task(self._measure())
        self._show()

    def _close(self) -> None:
        self._roster.watch(False)
        if self._measuring:
            self._measuring.cancel()
            self._measuring = None

    async def _measure(self) -> None:
        """Its process starts late, so that a quick switch does not pay for it."""
        worker = Worker("conversations", niceness=10)
        try:
            await asyncio.sleep(_PROGRESS_SECONDS / 10)
            while True:
                job = "cltree.conversations.progress:progress_of", self._rows
                try:
                    self._progress = await asyncio.wrap_future(worker.submit(worker.call, *job))
                except CltreeError as error:
                    state.log(f"cannot tell the conversations' progress: {error}")
                self.actions.attempt(self._show)
                is_whole = all(each.id in self._progress for each in self._rows)
                await asyncio.sleep(_PROGRESS_SECONDS if is_whole else _PROGRESS_SECONDS / 10)
        finally:
            asyncio.get_running_loop().run_in_executor(None, worker.stop)

    def _show(self) -> None:
        if self._mode not in self.modes:
            return
        current = self._rows[self.overlay.cursor : self.overlay.cursor + 1]
        self._rows = rows = self._roster.conversations
        # The cursor stays on its conversation as the order changes.
        places = [at for at, row in enumerate(rows) for old in current if self._is_same(row, old)]
        if not (places and self._has_moved):
            places = self._likeliest(rows)
            self._has_moved = len(rows) > 1 and self._roster.has_looked
        self.overlay.show("Conversations", len(rows), self._entry, places[0] if places else 0)

    def _is_same(self, one: Listed, other: Listed) -> bool:
        shown = self._panes.showing(one)
        return one.id == other.id or (other.id == other.run and shown is self._panes.showing(other))

    def _likeliest(self, rows: list[Listed]) -> list[int]:
        """One that needs the user, then the one that was shown before, then any other."""
        ranks = {
            place: (row.state != "blocked", shown is not self._shown_before, place)
            for place, row in enumerate(rows)
            if (shown := self._panes.showing(row)) is not self.conversation
        }
        return sorted(ranks, key=ranks.__getitem__)

    def _entry(self, place: int) -> ListEntry:
        listed = self._rows[place]
        shown = self._panes.showing(listed)
        note = "on show" if shown is self.conversation else "open" if shown else ""
        if not (shown or listed.is_background or listed.state == "ended"):
            note = "in another terminal"
        lines = [
            *describe(listed, self._progress.get(listed.id), self._collisions.survey, note),
            [],
        ]
        if place == len(self._rows) - 1:
            lines += [[(f"{name}  starting…", "dim")] for name in self._starting]
            lines += [[(part, "yellow")] for part in self._roster.problem.split("; ") if part]
        return lines

    def _move(self, step: int) -> None:
        self._has_moved = True
        self.overlay.move(step)

    def _choose(self) -> None:
        self._panes.open(self._rows[self.overlay.cursor])

    def _land(self) -> None:
        listed = self._rows[self.overlay.cursor]

        async def open_it() -> Conversation | None:
            try:
                return self._panes.open(listed)
            except CltreeError as error:
                self.status.notify(str(error), warning=True)
                return None

        self._landing.land(listed, open_it)

    def _ask_for_name(self) -> None:
        from cltree.conversations.starting import check_name

        typed = [""]

        def accept() -> None:
            check_name(name := typed[-1].strip())
            self.modes.leave(field)
            if name not in self._starting:
                self._starting[name] = asyncio.create_task(self._start(name))
            self._show()

        field = field_mode(
            typed.append,
            {"accept": accept, "cancel": lambda: self.modes.leave(field)},
            hints=(("accept", "start"), ("cancel", "cancel")),
            prompt=lambda name: f"New worktree: {name}▏",
        )
        self.modes.enter(field)

    async def _start(self, name: str) -> None:
        project, settings = self.conversation.project, self.services.settings
        worker, starting = Worker("starter"), "cltree.conversations.starting"
        try:
            if command := other_agent(project.path, settings):
                job: tuple[object, ...] = (
                    f"{starting}:prepare_for_agent",
                    project.root,
                    name,
                    command,
                )
            else:
                claude = new_claude(project.path, settings)
                # If this starts the supervisor, its hooks can use the app's worker.
                claude.env["CLTREE_RUN"] = self.services.conversations[0].launch.run_id
                job = f"{starting}:start_claude", project.root, name, claude
            listed = await asyncio.wrap_future(worker.submit(worker.call, *job))
            self._roster.add(listed)
            if self.modes.top is self._mode:  # Otherwise the user is typing somewhere else.
                self._panes.open(listed)
            else:
                self.status.notify(f"{name} is ready")
        except CltreeError as error:
            self.status.notify(str(error), warning=True)
        finally:
            del self._starting[name]
            asyncio.get_running_loop().run_in_executor(None, worker.stop)
        self._show()
