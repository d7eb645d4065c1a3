"""Keeps each conversation in the checkout that its Claude works in."""

from __future__ import annotations

import asyncio

from cltree.app.feature import Feature, Services
from cltree.claude.conversation import Conversation

LOOK_SECONDS = 0.2
"""Nothing announces that a process has changed its folder. A look is a few system calls."""


class Following(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._tasks: dict[Conversation, asyncio.Task[None]] = {}

    def follow(self) -> None:
        for each in self.services.conversations:
            if each not in self._tasks:  # Not spawned, as it must outlast the move that it makes.
                self._tasks[each] = asyncio.create_task(self._watch(each))

    def stop(self) -> None:
        for task in self._tasks.values():
            task.cancel()

    async def _watch(self, conversation: Conversation) -> None:
        while not conversation.pane.ended.is_set():
            await asyncio.sleep(LOOK_SECONDS)
            try:
                await conversation.locate()
            except Exception as error:
                self.actions.report(error)
