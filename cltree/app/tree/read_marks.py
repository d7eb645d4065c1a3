"""Follows the ledger, and shows what Claude has read, changed and lost track of."""

from __future__ import annotations

import asyncio
import os
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from cltree.app.feature import Feature, Services
from cltree.app.modes import Handler
from cltree.app.tree.controller import TreeController, TreeState
from cltree.app.tree.rows import ClaudeMarks
from cltree.claude.conversation import Conversation
from cltree.claude.ledger.notifier import notifier_path
from cltree.claude.ledger.read_state import ReadState
from cltree.core import state
from cltree.core.errors import CltreeError
from cltree.terminal.pane.pane import PaneChanged
from cltree.workspace.tree.model import ancestors

HOOK_TIMEOUT_SECONDS = 6.0
_STEPS_HELD = 100
_PAUSE_SECONDS = 0.05
_PAUSE_FACTOR = 10  # Keeps following to a tenth of a core, however many files Claude has read.


class ReadMarks(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._tree = services.get(TreeController)
        self._is_due = asyncio.Event()
        self.on_hook: list[Handler] = []
        self.on_read: list[Handler] = []
        """After the conversation's `read_state` has been read anew."""
        self._heard: set[Conversation] = set()
        self._is_following = False
        started = time.time_ns()
        self._cleared: dict[TreeState, tuple[int, Mapping[str, int]]]
        """When the marks were cleared, and which files were stale then."""
        self._cleared = defaultdict(lambda: (started, {}))
        self.actions["follow"] = self._toggle_following
        self._tree.on_clear.append(self._clear)
        self._tree.on_disk_change.append(self._is_due.set)

    def follow(self) -> None:
        launch, loop = self.conversation.launch, asyncio.get_running_loop()
        self.status.show("follow", "following" * self._is_following)
        self._author_of: Callable[[str], str] = lambda path: ""
        self._show()
        if launch.notice and self.conversation not in self._heard:
            self.status.notify(launch.notice, warning=True)
            self.status.show("hooks", "hooks off: run cltree doctor")
        elif launch.has_hooks and "agents" not in launch.argv:  # That list sends none.
            self.spawn(self._check_for_hooks())
        try:
            path = notifier_path(launch.run_id)
            state.make_private(os.path.dirname(path))
            os.mkfifo(path, 0o600)
            self.on_unbind.callback(Path(path).unlink, missing_ok=True)
            descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        except (CltreeError, OSError) as error:
            state.log(f"cannot follow the ledger: {error}")
            return
        self.on_unbind.callback(os.close, descriptor)
        loop.add_reader(descriptor, self._hear, descriptor)
        self.on_unbind.callback(loop.remove_reader, descriptor)
        self.spawn(self._follow_ledger())
        self.conversation.locator.on_run = self._is_due.set
        loop.call_later(0.2, self._is_due.set)  # A hook may have come before the notifier did.

    def handle(self, event: object) -> None:
        if isinstance(event, PaneChanged) and event.pane is self.conversation.pane:
            self._is_due.set()

    def _hear(self, descriptor: int) -> None:
        os.read(descriptor, 4096)
        self._heard.add(self.conversation)
        self.conversation.expects_hooks = True
        self.status.show("hooks", "")
        self._is_due.set()
        for listener in self.on_hook:
            listener()

    async def _follow_ledger(self) -> None:
        conversation = self.conversation
        while await self._is_due.wait():
            self._is_due.clear()
            if not conversation.expects_hooks:
                continue
            started, before = time.monotonic(), conversation.read_state
            try:
                await conversation.read_ledger()
                for listener in self.on_read:
                    listener()
                self._author_of = await asyncio.to_thread(self._read_authors)
                self._show()
                self._announce(before, conversation.read_state)
                self.status.show("ledger", "")
            except CltreeError as error:
                state.log(str(error))
                self.status.show("ledger", "the ledger cannot be read", warning=True)
            spent = min(time.monotonic() - started, 0.2)  # More was a wait for a lock.
            await asyncio.sleep(_PAUSE_SECONDS + _PAUSE_FACTOR * spent)

    def _read_authors(self) -> Callable[[str], str]:
        from cltree.turns.authorship import Authors  # Not needed for the first paint.
        from cltree.turns.records import open_records

        index = self.checkout.index
        with open_records(self.checkout) as records:
            conversations = self.conversation.read_state.conversations
            return Authors(records, conversations, index.since_ns, _STEPS_HELD).of

    def _show(self) -> None:
        reads, root = self.conversation.read_state, self.checkout.path
        if not reads.has_hooks:
            return
        self._heard.add(self.conversation)
        self.status.show("hooks", "")
        cleared_at, dismissed = self._cleared[self._tree.state]
        read = {path for path, moment in reads.read.items() if moment > cleared_at}
        stale = {path for path, now in reads.stale.items() if dismissed.get(path) != now}
        untold = len(stale.intersection(reads.untold))
        self.status.show("stale", f"{untold:,} stale" if untold else "")
        folder = None
        if reads.folder and reads.folder.is_relative_to(root):
            folder = str(reads.folder.relative_to(root))
        self._tree.show_claude_marks(
            ClaudeMarks(_with_folders(read), _with_folders(stale), self._author_of, folder),
            frozenset(path for path in read | stale if not os.path.isabs(path)),
        )

    def _announce(self, before: ReadState, now: ReadState) -> None:
        if now.refusal and now.refusal != before.refusal:
            moment, _, what = now.refusal.partition(" ")
            if int(moment) > self._cleared[self._tree.state][0]:
                self.status.notify(what, warning=True)
        if now.file != before.file:
            self._go_to_file()

    async def _check_for_hooks(self) -> None:
        await asyncio.sleep(HOOK_TIMEOUT_SECONDS)
        while self.conversation.state == "blocked":  # Hooks wait for the trust dialog.
            await asyncio.sleep(HOOK_TIMEOUT_SECONDS)
        if self.conversation not in self._heard:
            self.status.show("hooks", "no hook has arrived")

    def _toggle_following(self) -> None:
        self._is_following = not self._is_following
        self.status.show("follow", "following" if self._is_following else "")
        self._go_to_file(is_asked=True)

    def _go_to_file(self, *, is_asked: bool = False) -> None:
        path = self.conversation.read_state.file
        # While the user is in the tree, a row must not move from under their Enter.
        may_move = self._is_following and (is_asked or self.modes.top is None)
        if may_move and path and not os.path.isabs(path):
            self._tree.reveal(path)

    def _clear(self) -> None:
        self._cleared[self._tree.state] = time.time_ns(), self.conversation.read_state.stale
        self._show()


def _with_folders(paths: set[str]) -> frozenset[str]:
    return frozenset(paths.union(*map(ancestors, paths)))
