"""Keeps the list of conversations current, and tells of those that are out of view."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Collection
from contextlib import suppress

from cltree.app.conversations.agents import find_claude
from cltree.app.conversations.panes import Panes
from cltree.app.feature import Feature, Services
from cltree.app.modes import Handler
from cltree.app.tree.read_marks import ReadMarks
from cltree.claude.conversation import Conversation
from cltree.conversations.model import STATES, Listed, in_order
from cltree.core.errors import CltreeError
from cltree.terminal.host.notifications import notification
from cltree.terminal.pane.pane import ChildEnded, PaneChanged
from cltree.workspace.checkout import Checkout

_FIRST_LOOK_SECONDS, _PAUSE_SECONDS = 0.5, 0.3
_WATCHING_SECONDS, _BUSY_SECONDS, _QUIET_SECONDS = 2, 3, 15
"""The supervisor announces nothing, and each question to it starts a program."""
_NEWS = {"blocked": "needs you", "error": "has failed", "done": "is done"}
_NAME_CHARACTERS = 24


class Roster(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._panes = services.get(Panes)
        self.conversations: list[Listed] = []
        self.problem = ""
        self.has_looked = self.is_watched = False
        self.on_change: list[Handler] = []
        self._listed: list[Listed] = []
        self._states: dict[str, str] = {}
        self._news: dict[str, Listed] = {}
        self._is_offering = True
        self._is_due, self._must_look = asyncio.Event(), True
        services.get(ReadMarks).on_hook.append(self._is_due.set)

    def start(self) -> None:
        self._task = asyncio.create_task(self._watch())

    def stop(self) -> None:
        self._task.cancel()

    def follow(self) -> None:
        self._merge()

    def handle(self, event: object) -> None:
        if isinstance(event, PaneChanged | ChildEnded):
            self._merge()
        if isinstance(event, ChildEnded) and self._panes.running:
            self.look_now()

    def look_now(self) -> None:
        self._must_look = True
        self._is_due.set()

    def add(self, listed: Listed) -> None:
        self._listed.append(listed)
        self.look_now()

    def watch(self, is_watched: bool) -> None:
        """While the user looks at the list, which tells all that the status line would."""
        self.is_watched, self._is_offering = is_watched, False
        self._news = {key: each for key, each in self._news.items() if each.state == "blocked"}
        self._merge()
        if is_watched:
            self.look_now()

    async def _watch(self) -> None:
        timeout: float | None = _FIRST_LOOK_SECONDS
        heard: object = None
        while True:
            try:
                async with asyncio.timeout(timeout):
                    await self._is_due.wait()
            except TimeoutError:
                self._must_look = True
            self._is_due.clear()
            project, runs = self.conversation.project, {each.run for each in self._panes.running}
            try:
                earlier, heard = heard, await asyncio.to_thread(_heard_of_others, project, runs)
                if self._must_look or heard != earlier:
                    self._must_look = False
                    await self._look(project)
            except Exception as error:
                self.actions.report(error)
            await asyncio.sleep(0 if self._must_look else _PAUSE_SECONDS)
            timeout = self._seconds_to_next_look()

    def _seconds_to_next_look(self) -> float | None:
        states = {each.state for each in self._unopened()} - {"ended"}
        if self.is_watched:
            return _WATCHING_SECONDS
        return _BUSY_SECONDS if "working" in states else _QUIET_SECONDS if states else None

    async def _look(self, project: Checkout) -> None:
        from cltree.conversations.listing import list_conversations  # Not for the first paint.

        claude, absence = None, ""
        if not self.has_looked:  # The supervisor may keep the list waiting.
            self._listed = (await asyncio.to_thread(list_conversations, project, None))[0]
            self._merge()
        # Someone who runs another agent, and has not asked, has no use for Claude's list.
        has_claude = any(each.launch.is_claude for each in self.services.conversations)
        if self.is_watched or has_claude or any(each.is_background for each in self._listed):
            try:
                claude = find_claude(project.path, self.services.settings)
            except CltreeError as error:
                absence = str(error)
        listing = await asyncio.to_thread(list_conversations, project, claude, absence)
        self._listed, self.problem = listing
        self._merge()
        self.has_looked = True
        for listener in self.on_change:
            self.actions.attempt(listener)

    def _unopened(self) -> list[Listed]:
        return [each for each in self.conversations if not self._panes.showing(each)]

    def _merge(self) -> None:
        """A pane knows its own state first, and is listed even if nothing else knows of it."""
        rows, unlisted = [], self._panes.running
        for listed in self._listed:
            if (shown := self._panes.showing(listed)) in unlisted and shown:
                unlisted.remove(shown)
                shown.pane.name = listed.name
                by_others = "unknown" if listed.state == "ended" else listed.state
                rows.append(listed._replace(state=_state_of(shown, by_others)))
            else:
                rows.append(listed)
        rows += map(_as_listed, unlisted)
        is_same, self.conversations = in_order(rows) == self.conversations, in_order(rows)
        self._tell_news()
        for listener in () if is_same else self.on_change:
            self.actions.attempt(listener)

    def _tell_news(self) -> None:
        states, news = {}, {}
        for listed in self.conversations:
            shown = self._panes.showing(listed)
            key = shown.run if shown else listed.run or listed.id
            before, states[key] = self._states.get(key), listed.state
            if shown is self.conversation or listed.state not in _NEWS:
                continue
            has_come = before not in (None, listed.state)
            if has_come or key in self._news or listed.state == "blocked":
                news[key] = listed
            # One in another terminal notifies there, and one in a pane by itself.
            if has_come and self.has_looked and listed.is_background and not shown:
                self.host.send(notification(listed.name, _NEWS[listed.state], os.environ))
        self._states, self._news = states, news
        self.status.show("conversations", self._summary(), warning=bool(news))

    def _summary(self) -> str:
        key = self.services.settings.keymap.label("conversations")
        if news := list(self._news.values()):
            name = news[0].name[:_NAME_CHARACTERS] + "…" * (len(news[0].name) > _NAME_CHARACTERS)
            return f"{name} {_NEWS[news[0].state]}" + f" (+{len(news) - 1})" * (len(news) > 1)
        going_on = [e for e in self._unopened() if e.is_background and e.state != "ended"]
        if not (going_on and self._is_offering and key):
            return ""
        names = ", ".join(each.name for each in going_on)
        who = names if len(names) <= _NAME_CHARACTERS else len(going_on)
        return f"{who} in the background: {key} in the tree"


def _state_of(conversation: Conversation, otherwise: str) -> str:
    return conversation.state if conversation.state in STATES else otherwise


def _as_listed(conversation: Conversation) -> Listed:
    checkout, pane, run = conversation.checkout, conversation.pane, conversation.run
    pane.name = pane.name or checkout.path.name or "/"
    state, sessions = _state_of(conversation, "unknown"), conversation.read_state.conversations
    return Listed(run, pane.name, state, checkout.root, checkout.index.branch, run, tuple(sessions))


def _heard_of_others(project: Checkout, runs: Collection[str]) -> object:
    """So that the hooks of an open conversation do not each set off a look."""
    with suppress(CltreeError), project.database() as ledger:
        rows = ledger.run("SELECT id, run, state, checkout FROM conversations").fetchall()
        return {row[:2] if row[1] in runs else row for row in rows}
    return None
