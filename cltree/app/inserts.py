"""Puts mentions and commands into a conversation's prompt, when it is safe to."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from cltree.app.feature import Feature, Services
from cltree.app.tree.selection import gravest, warning_about
from cltree.claude.conversation import Conversation, LineRange
from cltree.claude.mentions import UnattachableError
from cltree.terminal.pane.pane import PaneChanged

SETTLING_SECONDS = 0.3
"""One dialog often follows another at once."""


class InsertController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._timers: dict[Conversation, asyncio.TimerHandle] = {}

    def follow(self) -> None:
        count = len(self.conversation.held_paths)
        what = {0: "The command", 1: "The mention"}.get(count, f"The list of {count}")
        is_held = count or self.conversation.held_command
        self.status.show("waiting", f"{what} waits for Claude" if is_held else "")

    def handle(self, event: object) -> None:
        for conversation in self.services.conversations:
            if isinstance(event, PaneChanged) and event.pane is conversation.pane:
                if event.program_state:
                    conversation.starting_until = 0
                self._try_later(conversation)

    def mention(self, paths: Sequence[Path], lines: LineRange = None) -> None:
        warnings, folder = [], self.conversation.mention_folder()
        for path in paths:
            try:
                if not os.path.lexists(path):
                    raise UnattachableError(f"cannot attach {path.name}: it has been deleted")
                self.conversation.hold_mention(path, lines, folder)
                warnings.append(warning_about(path, has_range=bool(lines)))
            except UnattachableError as error:
                warnings.append(str(error))
        if self.conversation.held_paths:
            self._offer()
        if any(warnings):
            self.status.notify(gravest(warnings), warning=True)

    def change_directory(self, folder: Path) -> None:
        self.conversation.hold_change_of_directory(folder)
        self._offer()

    def _offer(self) -> None:
        if self._try(self.conversation):
            self.modes.focus_pane()

    def _try(self, conversation: Conversation) -> bool:
        if can_insert := conversation.can_insert:
            self.actions.attempt(conversation.insert_held)
        self._try_later(conversation)
        self.follow()
        return can_insert

    def _try_later(self, conversation: Conversation) -> None:
        if timer := self._timers.pop(conversation, None):
            timer.cancel()
        is_held = conversation.held_paths or conversation.held_command
        if is_held and conversation.state != "blocked":
            loop = asyncio.get_running_loop()
            self._timers[conversation] = loop.call_later(SETTLING_SECONDS, self._try, conversation)
