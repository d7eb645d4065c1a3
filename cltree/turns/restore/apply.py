"""Putting a turn's files back. What is replaced is saved first, as an entry of its own."""

from __future__ import annotations

import errno
import os
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from cltree.claude.ledger import notifier
from cltree.claude.ledger.notices import add_notice, fitting, withdraw_notices
from cltree.core.errors import CltreeError
from cltree.core.wording import printable, printable_line
from cltree.turns.disk import Disk
from cltree.turns.model import ABSENT, Change
from cltree.turns.records import Records, open_records
from cltree.turns.restore.plan import Plan
from cltree.turns.snapshots.index import locked
from cltree.turns.staging import set_entries
from cltree.workspace.checkout import Checkout
from cltree.workspace.object_store import ObjectStore

_LOCK_TIMEOUT_SECONDS = 30
Progress = Callable[[float], object]
"""Takes the share of the work that is done."""


def restore(checkout: Checkout, plan: Plan, on_progress: Progress = lambda share: None) -> int:
    if not (plan.writes or plan.unstaged):
        raise CltreeError(f"nothing to restore from turn {plan.number}")
    store, work = checkout.repository.store, _Work(checkout.root, plan, on_progress)
    with locked(checkout, _LOCK_TIMEOUT_SECONDS):
        work.prepare(store)
        if plan.unstaged:  # First, as git may refuse.
            set_entries(checkout.root, plan.unstaged)
        with open_records(checkout, writes=True) as records:
            undo = records.add(
                f"restore of {plan.title}" if plan.number else plan.title,
                os.environ.get("CLTREE_RUN", ""),
            )
            records.note(undo, undoes=plan.number, staged=plan.unstaged, is_redo=plan.is_redo)
            for change in plan.writes:
                records.add_change(undo, change)
            records.update(undo, ended=time.time_ns())
        try:
            work.carry_out(store)
        except (OSError, CltreeError) as error:
            cause = f"{work.path}: {error.strerror}" if isinstance(error, OSError) else error
            advice = f"to undo what was done: cltree turns restore {undo}"
            raise CltreeError(f"the restore stopped ({cause}); {advice}") from None
        with open_records(checkout, writes=True) as records:
            records.update(undo, is_complete=True)
            records.note_as_seen(undo)
            _tell_claude(records, plan, undo)
    notifier.notify_all()
    return undo


def _tell_claude(records: Records, plan: Plan, number: int) -> None:
    checkout = records.checkout.id
    if plan.number and records.turn(plan.number).is_restore:
        is_all = len(plan.writes) == len(records.changes(plan.number))
        if is_all and withdraw_notices(records.database, (checkout, plan.number)):
            return  # Claude never heard of it, and all is as it was.
    verbs = dict(plan.changes)
    named = fitting(verbs)
    lines = [printable_line(line) for line in plan.notice.split("\n")]
    lines += ["These files are not as you left them. Read each again before you edit it:"] * bool(
        verbs
    )
    lines += [f"- {printable(path)}{' (removed)' * (verbs[path] == 'remove')}" for path in named]
    lines += [f"…and {len(verbs) - len(named):,} more."] * (len(verbs) > len(named))
    paths = [os.path.join(records.checkout.root, path) for path in named]
    for conversation in plan.conversations:
        add_notice(records.database, conversation, (checkout, number), "\n".join(lines), paths)


class _Work:
    def __init__(self, root: str, plan: Plan, on_progress: Progress) -> None:
        self._on_progress, self._reads = on_progress, 0
        self.path = ""
        """The one being worked on."""
        self._disk = Disk(root)
        files = [change for change in plan.writes if not change.path.endswith("/")]
        self._folders = sorted(change for change in plan.writes if change.path.endswith("/"))
        self._removals = [change for change in files if change.new == ABSENT]
        self._writes = [change for change in files if change.new != ABSENT]
        self._blobs = [change.new.blob for change in self._writes]
        self._links: dict[int, list[str]] = defaultdict(list)
        for inode, path in plan.links:
            self._links[inode].append(path)
        self._written: dict[tuple[int, str], str] = {}

    def prepare(self, store: ObjectStore) -> None:
        for _ in store.read(self._blobs):  # A damaged store must show before anything is changed.
            pass
        leaving = {change.path for change in self._removals}
        for change in self._writes:
            if reason := self._disk.obstacle(change.path, leaving):
                raise CltreeError(f"cannot restore {change.path}: {reason}")
        for change in (*self._removals, *self._writes):
            data = self._read_unchanged(change)
            if change.old != ABSENT:
                store.save_durably(data)

    def carry_out(self, store: ObjectStore) -> None:
        for change in self._removals:
            self._read_unchanged(change)
            self._disk.remove(change.path)
        for change in reversed(self._folders):
            if change.new == ABSENT:
                self._remove_if_empty(change.path)
        for change in self._folders:
            if change.old == ABSENT:
                self.path = change.path
                self._disk.make_folder(change.path)
        self._disk = Disk(self._disk.root)
        for change, data in zip(self._writes, store.read(self._blobs), strict=True):
            self._write(change, data)
        for change in reversed(self._folders):  # Last, as a folder may have been read-only.
            if change.new != ABSENT:
                self.path = change.path
                self._disk.give_attributes(change.path, change.new)

    def _remove_if_empty(self, folder: str) -> None:
        self.path = folder
        try:
            self._disk.remove(folder)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT):
                raise

    def _write(self, change: Change, data: bytes) -> None:
        path, now, wanted = change[:3]
        self.path, link = path, (wanted.inode, wanted.blob)
        if link in self._written and self._disk.version(path).matches(wanted):
            return  # It went back with its other name.
        self._read_unchanged(change)
        # Only the very file that had these links: the turn may have linked it to another's.
        if now.inode and now.inode == wanted.inode and not wanted.arrived:
            self._disk.overwrite(path, wanted, data)
        elif not self._link(change):
            self._disk.replace(path, wanted, data)
        if wanted.inode:
            self._written[link] = path

    def _link(self, change: Change) -> bool:
        wanted = change.new
        written = self._written.get((wanted.inode, wanted.blob))
        for other in [written] if written else self._links.get(wanted.inode, ()):
            if other != change.path and self._disk.version(other).matches(wanted):
                with suppress(OSError):
                    self._disk.replace(change.path, wanted, b"", link_to=other)
                    return True
        return False

    def _read_unchanged(self, change: Change) -> bytes:
        self.path, self._reads = change.path, self._reads + 1
        # Each file is read once to save it, and once more as it is replaced.
        self._on_progress(self._reads / (2 * (len(self._removals) + len(self._writes))))
        version, data = self._disk.read(change.path)
        if version.content != change.old.content:
            raise CltreeError(f"{change.path} changed after the restore was planned")
        return data
