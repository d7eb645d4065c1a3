"""Puts mentions and commands into a conversation's prompt, when it is safe to."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from cltree.app.feature import Feature, Services
from cltree.app.tree.selection import gravest, warning_about
from cltree.claude.comments import as_prompt
from cltree.claude.conversation import Conversation, LineRange
from cltree.claude.mentions import UnattachableError, mention_or_name
from cltree.terminal.pane.pane import PaneChanged

SETTLING_SECONDS = 0.3
"""One dialog often follows another at once."""
_NAME_CHARACTERS = 20


class InsertController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._timers: dict[Conversation, asyncio.TimerHandle] = {}
        self.actions["cancel_waiting"] = self._cancel
        self.modes.listeners.append(self.follow)

    def follow(self) -> None:
        names = [path.name for path, _ in self.conversation.held_paths]
        what = next(iter(self.conversation.held_texts), "The command")
        if names:
            what = names[0][:_NAME_CHARACTERS] + "…" * (len(names[0]) > _NAME_CHARACTERS)
            what += f" (+{len(names) - 1})" * (len(names) > 1)
        key = self.services.settings.keymap.label("cancel_waiting")
        is_in_tree = self.modes.top and self.modes.top.context == "tree"
        text = f"{what} waits"
        text += f"; {key} cancels" if key and is_in_tree else f" for {self.conversation.agent}"
        self.status.show("waiting", text if self.conversation.is_holding else "", warning=True)

    def handle(self, event: object) -> None:
        for conversation in self.services.conversations:
            if isinstance(event, PaneChanged) and event.pane is conversation.pane:
                if event.program_state:
                    conversation.starting_until = 0
                conversation.has_worked |= event.program_state == "working"
                self._try_later(conversation)

    def mention(self, paths: Sequence[Path], lines: LineRange = None) -> None:
        self.mention_places([(path, lines) for path in paths])

    def mention_places(self, places: Sequence[tuple[Path, LineRange]]) -> None:
        warnings, folder = [], self.conversation.mention_folder()
        for path, lines in places:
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

    def comments(self, comments: Sequence[tuple[Path, LineRange, str]]) -> None:
        conversation = self.conversation

        def word(folder: Path | None) -> str:
            root = conversation.checkout.path
            return as_prompt(
                (mention_or_name(path, root, folder, at), text) for path, at, text in comments
            )

        self.text("The comment", word)

    def text(self, name: str, word: Callable[[Path | None], str]) -> None:
        self.conversation.held_texts[name], self.conversation.held_command = word, ""
        self._offer()

    def change_directory(self, folder: Path) -> None:
        self.conversation.hold_change_of_directory(folder)
        self._offer()

    def _cancel(self) -> None:
        self.status.notify("Cancelled" if self.conversation.is_holding else "Nothing is waiting")
        self.conversation.drop_held()
        self._try_later(self.conversation)
        self.follow()

    def _offer(self) -> None:
        if self._try(self.conversation):
            self.modes.focus_pane()

    def _try(self, conversation: Conversation, was_ready: bool = True) -> bool:
        if can_insert := was_ready and conversation.can_insert:
            self.actions.attempt(conversation.insert_held)
        self._try_later(conversation)
        self.follow()
        return can_insert

    def _try_later(self, conversation: Conversation) -> None:
        """A menu's end is not reported, so this goes on looking."""
        if timer := self._timers.pop(conversation, None):
            timer.cancel()
        if not conversation.is_holding or conversation.pane.ended.is_set():
            return
        if conversation.state == "blocked":
            conversation.is_held_by_dialogs = True
            return
        self._timers[conversation] = asyncio.get_running_loop().call_later(
            SETTLING_SECONDS, self._try, conversation, conversation.can_insert
        )
