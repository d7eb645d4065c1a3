"""What a feature is, and what all of them share."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Coroutine, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TypeVar, cast

from textual.widget import Widget

from cltree.app.actions import Actions
from cltree.app.modes import ModeStack
from cltree.app.status_line import StatusLine
from cltree.claude.conversation import Conversation
from cltree.settings.user import Settings
from cltree.terminal.host.shortcuts import WorkingKeys
from cltree.terminal.host.terminal import HostTerminal

Kind = TypeVar("Kind", bound="Feature")


class Feature:
    """One part of the app. It is bound to the active conversation, and to that one's checkout."""

    widgets: Sequence[Widget] = ()

    def __init__(self, services: Services) -> None:
        self.services, self.host = services, services.host
        self.modes, self.status, self.actions = services.modes, services.status, services.actions
        self.conversation, self.checkout = services.active, services.active.checkout
        self.on_unbind = ExitStack()

    def start(self) -> None:
        """Once, when the widgets are mounted."""

    def follow(self) -> None:
        """After ``start``, and whenever the conversation or the checkout is another."""

    def handle(self, event: object) -> None:
        """Each event of the terminal or of any pane, and each message of a widget."""

    def stop(self) -> None:
        """Once, when the app closes."""

    def last_words(self) -> str:
        """What to leave in the shell, once every child has ended."""
        return ""

    def spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        """Run a task until the feature is bound anew."""

        def check(task: asyncio.Task[None]) -> None:
            if not task.cancelled() and (error := task.exception()):
                self.actions.report(error)

        task = asyncio.create_task(work)
        task.add_done_callback(check)
        self.on_unbind.callback(task.cancel)
        return task


class Services:
    def __init__(self, host: HostTerminal, settings: Settings, first: Conversation) -> None:
        self.host, self.settings, self.active = host, settings, first
        self.modes = ModeStack(lambda step: self.actions.attempt(step))
        self.status = StatusLine()
        self.keys = WorkingKeys(settings.keymap, os.environ)
        self.actions: Actions = Actions(self.modes, self.status)
        self.features: dict[type[Feature], Feature] = {}
        """Each comes after those that it uses."""
        self.conversations: list[Conversation] = []
        self.add(first)

    def get(self, kind: type[Kind]) -> Kind:
        if kind not in self.features:
            self.features[kind] = kind(self)
        return cast(Kind, self.features[kind])

    def add(self, conversation: Conversation) -> None:
        def follow_move() -> None:
            if conversation is self.active:
                self.activate(conversation)

        self.conversations.append(conversation)
        conversation.on_move = follow_move

    def activate(self, conversation: Conversation) -> None:
        # The tree keeps the keyboard, or else keys meant for it would reach Claude.
        if views := [mode for mode in self.modes if mode.context != "tree"]:
            self.modes.leave(views[0])
        self.active = conversation
        self.status.segments.clear()
        for feature in self.features.values():
            self.actions.attempt(feature.on_unbind.close)
            feature.conversation, feature.checkout = conversation, conversation.checkout
        for feature in self.features.values():
            self.actions.attempt(feature.follow)
        self.modes.changed()

    def start(self) -> None:
        for feature in self.features.values():
            self.actions.attempt(feature.start)
        self.activate(self.active)

    def handle(self, event: object) -> None:
        for feature in self.features.values():
            self.actions.attempt(partial(feature.handle, event))

    def stop(self) -> None:
        for feature in reversed(self.features.values()):
            self.actions.attempt(feature.on_unbind.close)
            self.actions.attempt(feature.stop)
