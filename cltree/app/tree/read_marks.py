"""Follows the ledger, and shows what Claude has read, changed and lost track of."""

from __future__ import annotations

import asyncio
import contextlib
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from cltree.app.attached import AttachedConversation
from cltree.app.desk import Desk, Handler
from cltree.app.tree.controller import TreeController
from cltree.app.tree.rows import Attention
from cltree.claude.launch import Launch
from cltree.claude.ledger.notifier import notifier_path
from cltree.core import state
from cltree.core.errors import CltreeError
from cltree.workspace.checkout import Checkout
from cltree.workspace.tree.model import ancestors

if TYPE_CHECKING:
    from cltree.claude.ledger.read_state import ReadState, ReadStateReader

HOOK_TIMEOUT_SECONDS = 6.0
# A worktree's hooks serve that project, and the list of conversations sends none.
_WITHOUT_HOOKS_HERE = frozenset({"-w", "--worktree", "agents"})
_PAUSE_SECONDS = 0.05
_PAUSE_FACTOR = 10  # Keeps following to a tenth of a core, however many files Claude has read.


class AttentionController:
    def __init__(
        self,
        desk: Desk,
        tree: TreeController,
        launch: Launch,
        root: Path,
        attached: AttachedConversation,
    ) -> None:
        self._attached = attached
        self._has_heard = False
        self._desk, self._tree, self._launch, self._root = desk, tree, launch, root
        self._picture: ReadState | None = None
        self._reader: ReadStateReader | None = None
        self._notifier: tuple[str, int] | None = None
        self._is_due = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self.on_hook: list[Handler] = []
        self._state = ""
        self._is_following = False
        self._cleared_at = time.time_ns()
        self._dismissed: dict[str, int] = {}
        desk.actions["follow"] = self._toggle_following
        tree.on_clear.append(self._clear)
        tree.on_disk_change.append(self._is_due.set)

    def start(self) -> None:
        loop = asyncio.get_running_loop()
        if self._launch.has_hooks:
            loop.call_later(HOOK_TIMEOUT_SECONDS, self._check_for_hooks)
        try:
            path = notifier_path(self._launch.run_id)
            state.make_private(os.path.dirname(path))
            os.mkfifo(path, 0o600)
            self._notifier = path, os.open(path, os.O_RDWR | os.O_NONBLOCK)
        except (CltreeError, OSError) as error:
            state.log(f"cannot follow the ledger: {error}")
            return
        loop.add_reader(self._notifier[1], self._hear, self._notifier[1])
        self._task = self._desk.spawn(self._follow())
        if self._launch.has_hooks:  # The first may have come before there was a bell.
            loop.call_later(0.2, self._wake)

    def stop(self) -> None:
        if self._task and self._notifier:
            self._task.cancel()
            path, descriptor = self._notifier
            asyncio.get_running_loop().remove_reader(descriptor)
            os.close(descriptor)
            with contextlib.suppress(OSError):
                os.unlink(path)

    def note_state(self, program_state: str) -> None:
        if program_state != self._state:
            self._state = program_state
            self._is_due.set()

    def has_left_root(self) -> bool:
        """Asks the ledger itself, as a mention must never go by an old answer."""
        try:
            return self._reader is not None and self._reader.folder() not in (None, self._root)
        except CltreeError:
            return True

    def _hear(self, descriptor: int) -> None:
        os.read(descriptor, 4096)
        self._has_heard = True
        self._desk.set_fact("hooks", "")
        self._wake()
        for listener in self.on_hook:
            listener()

    def _wake(self) -> None:
        # Not needed for the first paint.
        from cltree.claude.ledger.read_state import ReadStateReader

        self._reader = self._reader or ReadStateReader(Checkout(self._root), self._launch.run_id)
        self._is_due.set()

    async def _follow(self) -> None:
        while await self._is_due.wait():
            self._is_due.clear()
            if self._reader:
                await self._attached.look()
            started = time.monotonic()
            if self._reader:
                self._reader.attached_run = self._attached.run
                is_working = self._state in ("working", "")
                try:
                    self._show(await asyncio.to_thread(self._reader.read, is_working=is_working))
                    self._desk.set_fact("ledger", "")
                except CltreeError as error:
                    state.log(str(error))
                    self._desk.set_fact("ledger", "the ledger cannot be read", is_warning=True)
            spent = min(time.monotonic() - started, 0.2)  # More was a wait for a lock.
            await asyncio.sleep(_PAUSE_SECONDS + _PAUSE_FACTOR * spent)

    def _show(self, picture: ReadState) -> None:
        before, self._picture = self._picture, picture
        if not picture.has_hooks:
            return
        self._desk.set_fact("hooks", "")
        read = {path for path, moment in picture.read.items() if moment > self._cleared_at}
        stale = {path for path, now in picture.stale.items() if self._dismissed.get(path) != now}
        self._desk.set_fact("stale", f"{len(stale):,} stale" if stale else "")
        folder = None
        if picture.folder and picture.folder.is_relative_to(self._root):
            folder = str(picture.folder.relative_to(self._root))
        self._tree.show_attention(
            Attention(_with_folders(read), _with_folders(stale), picture.spans.cover, folder),
            frozenset(path for path in read | stale if not os.path.isabs(path)),
        )
        if picture.refusal and picture.refusal != (before and before.refusal):
            moment, _, what = picture.refusal.partition(" ")
            if int(moment) > self._cleared_at:
                self._desk.notify(f"The guard refused Claude's {what}", warning=True)
        if picture.file != (before and before.file):
            self._go_to_file()

    def _check_for_hooks(self) -> None:
        if self._has_heard or (self._picture and self._picture.has_hooks):
            return
        if not _WITHOUT_HOOKS_HERE.isdisjoint(self._launch.argv):
            return
        if self._state == "blocked":  # Hooks wait for the trust dialog.
            asyncio.get_running_loop().call_later(HOOK_TIMEOUT_SECONDS, self._check_for_hooks)
        else:
            self._desk.set_fact("hooks", "no hook has arrived")

    def _toggle_following(self) -> None:
        self._is_following = not self._is_following
        self._desk.set_fact("follow", "following" if self._is_following else "")
        self._go_to_file(is_asked=True)

    def _go_to_file(self, *, is_asked: bool = False) -> None:
        path = self._picture.file if self._picture else None
        # While the user is in the tree, a row must not move from under their Enter.
        may_move = self._is_following and (is_asked or self._desk.top is None)
        if may_move and path and not os.path.isabs(path):
            self._tree.reveal(path)

    def _clear(self) -> None:
        self._cleared_at = time.time_ns()
        if self._picture:
            self._dismissed = dict(self._picture.stale)
            self._show(self._picture)


def _with_folders(paths: set[str]) -> frozenset[str]:
    return frozenset(paths.union(*map(ancestors, paths)))
