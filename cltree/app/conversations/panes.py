"""Gives each conversation that is opened a pane of its own."""

from __future__ import annotations

import asyncio
import os
from pathlib import Path

from cltree.app.conversations.agents import launch_for
from cltree.app.feature import Feature, Services
from cltree.claude.conversation import Conversation
from cltree.conversations.model import Listed
from cltree.core import state
from cltree.core.errors import CltreeError


class Panes(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._opened_as: dict[Conversation, str] = {}
        self._shown = self.conversation, self.checkout

    @property
    def running(self) -> list[Conversation]:
        return [each for each in self.services.conversations if not each.pane.ended.is_set()]

    def follow(self) -> None:
        (conversation, left), self._shown = self._shown, (self.conversation, self.checkout)
        if conversation is self.conversation and not os.path.isdir(left.root):
            self.status.notify(f"The worktree {left.path.name} is gone")

    def showing(self, listed: Listed) -> Conversation | None:
        for each in self.running:
            process = each.locator.process
            # `conversations new` notes its own process, and then becomes the app.
            own = os.getpid() if each is self.services.conversations[0] else None
            is_its_process = listed.process in (process and process.pid, own)
            if listed.run == each.run or is_its_process or self._opened_as.get(each) == listed.id:
                return each
        return None

    def open(self, listed: Listed) -> Conversation:
        conversation = self.showing(listed) or self._start(listed)
        if conversation is not self.conversation:
            self.host.show(conversation.pane)  # First, so that the old one never flashes up.
            self.modes.focus_pane()  # Paints it, which need not wait for the side panel.
            self.services.activate(conversation)
        self.modes.focus_pane()
        if not os.path.isdir(listed.root):
            self.status.notify(f"The worktree of {listed.name} was deleted", warning=True)
        return conversation

    def _start(self, listed: Listed) -> Conversation:
        project, settings = self.conversation.project, self.services.settings
        is_there = os.path.isdir(listed.root)
        if not (is_there or listed.is_background):
            raise CltreeError(f"The worktree of {listed.name} was deleted")
        root = Path(listed.root) if is_there else project.path
        launch = launch_for(listed, root, settings)
        size = self.conversation.pane.child.size
        pane = self.host.open_pane(launch.argv, root, launch.env, size, settings.scrollback)
        pane.name, conversation = listed.name, Conversation(launch, project, pane)
        conversation.checkout = conversation.locator.checkout_at(str(root))
        # Those in one checkout share its index.
        for other in self.running:
            if other.checkout.root == conversation.checkout.root:
                conversation.checkout = conversation.locator.visited[str(root)] = other.checkout
        self.services.add(conversation)
        if not listed.is_background:  # From the agents view, a pane can go on to any of those.
            self._opened_as[conversation] = listed.id
        if listed.command is not None:
            note = listed, pane.child.pid, launch.run_id
            asyncio.get_running_loop().run_in_executor(None, _note_agent, *note)
        return conversation


def _note_agent(listed: Listed, process: int, run: str) -> None:
    from cltree.conversations.starting import note_agent

    try:
        note_agent(listed, process, run)
    except CltreeError as error:
        state.log(f"cannot note that {listed.name} runs: {error}")
