"""Keeps count of what Claude changed and the user has not judged."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from cltree.app.feature import Feature, Services
from cltree.app.modes import Handler
from cltree.app.tree.controller import TreeController
from cltree.app.tree.read_marks import ReadMarks
from cltree.core import state
from cltree.core.errors import CltreeError
from cltree.core.wording import counted, printable
from cltree.core.worker import Worker
from cltree.workspace.checkout import Checkout

if TYPE_CHECKING:
    from cltree.review.alarms import Alarm
    from cltree.review.files import ChangedFile

_MOST_ON_RECEIPT = 8
_PAUSE_SECONDS, _PAUSE_FACTOR = 0.05, 3
_COMMIT_SECONDS = 1.0
"""How often to look for a commit, which changes no file."""


class PendingFiles(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.files: Sequence[ChangedFile] = ()
        """With those that are accepted, and wait for a commit."""
        self.paths: Sequence[str] = ()
        self.on_change: list[Handler] = []
        self.alarms: Sequence[Alarm] = ()
        self.on_alarms: list[Handler] = []
        self._is_due = asyncio.Event()
        services.get(TreeController).on_disk_change.append(self.look_again)
        services.get(ReadMarks).on_hook.append(self.look_again)

    def follow(self) -> None:
        self._show(())
        self._show_alarms(())
        self._is_due.set()
        self.spawn(self._keep_count())

    def look_again(self) -> None:
        self._is_due.set()

    def last_words(self) -> str:
        """The receipt."""
        if not (paths := self.paths):
            return ""
        lines = [f"cltree: {counted(len(paths), 'file')} to review; see cltree review list"]
        lines += [f"  {printable(path)}" for path in paths[:_MOST_ON_RECEIPT]]
        if more := len(paths[_MOST_ON_RECEIPT:]):
            lines.append(f"  and {more:,} more")
        return "\n".join([*lines, ""])

    async def _keep_count(self) -> None:
        checkout, worker, head = self.checkout, Worker("review", niceness=10), object()
        self.on_unbind.callback(worker.stop)
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_COMMIT_SECONDS if self.files else None):
                    await self._is_due.wait()
            is_due, started = self._is_due.is_set(), time.monotonic()
            self._is_due.clear()
            try:
                if is_due and (self.alarms or await asyncio.to_thread(_may_alarm, checkout)):
                    check = "cltree.review.overview:alarms", checkout.root
                    self._show_alarms(await asyncio.wrap_future(worker.submit(worker.call, *check)))
                earlier, head = head, await asyncio.to_thread(_head_if_needed, checkout)
                if head is None:
                    self._show(())
                elif is_due or head != earlier:
                    job = "cltree.review.overview:pending_files", checkout.root
                    self._show(await asyncio.wrap_future(worker.submit(worker.call, *job)))
            except CltreeError as error:
                state.log(f"cannot tell what is pending: {error}")
            await asyncio.sleep(
                _PAUSE_SECONDS + _PAUSE_FACTOR * min(time.monotonic() - started, 0.3)
            )

    def _show_alarms(self, alarms: Sequence[Alarm]) -> None:
        is_same, self.alarms = list(alarms) == list(self.alarms), alarms
        for listener in () if is_same else self.on_alarms:
            self.actions.attempt(listener)

    def _show(self, files: Sequence[ChangedFile]) -> None:
        is_same = list(files) == list(self.files)
        self.files = self.files if is_same else files
        self.paths = [file.path for file in files if file.summary.hunks]
        count = len(self.paths)
        self.status.show("unreviewed", f"{count:,} unreviewed" if count else "")
        for listener in () if is_same else self.on_change:
            self.actions.attempt(listener)


def _may_alarm(checkout: Checkout) -> bool:
    from cltree.turns.stashes import HAS_DROPPED

    with checkout.database() as database:
        own = f"WHERE checkout = {checkout.id}"
        new = f"changes {own} AND is_unchecked AND seen AND author IN ('claude', 'unsure')"
        query = f"SELECT 1 FROM remarks {own} AND kind = 'alarm' UNION ALL SELECT 1 FROM {new}"
        query += f" UNION ALL SELECT 1 FROM steps {own} AND {HAS_DROPPED}"
        return bool(database.run(query).fetchone())


def _head_if_needed(checkout: Checkout) -> object:
    """None while nothing can be pending, so that no worker is started for it."""
    from cltree.turns.reflogs import marks_of

    with checkout.database() as database:
        own = f"WHERE checkout = {checkout.id}"
        new = f"changes {own} AND is_new AND seen AND author IN ('claude', 'unsure')"
        is_needed = database.run(f"SELECT 1 FROM baselines {own} UNION ALL SELECT 1 FROM {new}")
        return marks_of(checkout.root, ()) if is_needed.fetchone() else None
