"""Putting a turn's files back. What is replaced is saved first, as an entry of its own."""

from __future__ import annotations

import errno
import os
from collections import defaultdict
from contextlib import suppress

from cltree.core.errors import CltreeError
from cltree.turns.disk import Disk
from cltree.turns.model import ABSENT, Change
from cltree.turns.records import open_records
from cltree.turns.restore.plan import Plan
from cltree.turns.snapshots.index import locked
from cltree.workspace.checkout import Checkout
from cltree.workspace.object_store import ObjectStore

_LOCK_TIMEOUT_SECONDS = 30


def restore(checkout: Checkout, plan: Plan) -> int:
    if not plan.steps:
        raise CltreeError(f"nothing to restore from turn {plan.number}")
    store, work = checkout.repository.store, _Work(checkout.root, plan)
    with locked(checkout, _LOCK_TIMEOUT_SECONDS):
        work.prepare(store)
        with open_records(checkout, writes=True) as records:
            undo = records.add(f"restore of turn {plan.number}", os.environ.get("CLTREE_RUN", ""))
            records.close(undo, plan.steps)
        try:
            work.carry_out(store)
        except (OSError, CltreeError) as error:
            cause = f"{work.path}: {error.strerror}" if isinstance(error, OSError) else error
            advice = f"to undo what was done: cltree turns restore {undo}"
            raise CltreeError(f"the restore stopped ({cause}); {advice}") from None
        with open_records(checkout, writes=True) as records:
            records.update(undo, is_complete=True)
    return undo


class _Work:
    def __init__(self, root: str, plan: Plan) -> None:
        self.path = ""
        """The one being worked on."""
        self._disk = Disk(root)
        files = [step for step in plan.steps if not step.path.endswith("/")]
        self._folders = sorted(step for step in plan.steps if step.path.endswith("/"))
        self._removals = [step for step in files if step.new == ABSENT]
        self._writes = [step for step in files if step.new != ABSENT]
        self._blobs = [step.new.blob for step in self._writes]
        self._links: dict[int, list[str]] = defaultdict(list)
        for inode, path in plan.links:
            self._links[inode].append(path)
        self._written: dict[tuple[int, str], str] = {}

    def prepare(self, store: ObjectStore) -> None:
        for _ in store.read(self._blobs):  # A damaged store must show before anything is changed.
            pass
        leaving = {step.path for step in self._removals}
        for step in self._writes:
            if reason := self._disk.obstacle(step.path, leaving):
                raise CltreeError(f"cannot restore {step.path}: {reason}")
        for step in (*self._removals, *self._writes):
            data = self._read_unchanged(step)
            if step.old != ABSENT:
                store.save_durably(data)

    def carry_out(self, store: ObjectStore) -> None:
        for step in self._removals:
            self._read_unchanged(step)
            self._disk.remove(step.path)
        for step in reversed(self._folders):
            if step.new == ABSENT:
                self._remove_if_empty(step.path)
        for step in self._folders:
            if step.old == ABSENT:
                self.path = step.path
                self._disk.make_folder(step.path)
        self._disk = Disk(self._disk.root)
        for step, data in zip(self._writes, store.read(self._blobs), strict=True):
            self._write(step, data)
        for step in reversed(self._folders):  # Last, as a folder may have been read-only.
            if step.new != ABSENT:
                self.path = step.path
                self._disk.give_attributes(step.path, step.new)

    def _remove_if_empty(self, folder: str) -> None:
        self.path = folder
        try:
            self._disk.remove(folder)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT):
                raise

    def _write(self, step: Change, data: bytes) -> None:
        path, now, wanted, _ = step
        self.path, link = path, (wanted.inode, wanted.blob)
        if link in self._written and self._disk.version(path).matches(wanted):
            return  # It went back with its other name.
        self._read_unchanged(step)
        # Only the very file that had these links: the turn may have linked it to another's.
        if now.inode and now.inode == wanted.inode and not wanted.arrived:
            self._disk.overwrite(path, wanted, data)
        elif not self._link(step):
            self._disk.replace(path, wanted, data)
        if wanted.inode:
            self._written[link] = path

    def _link(self, step: Change) -> bool:
        wanted = step.new
        written = self._written.get((wanted.inode, wanted.blob))
        for other in [written] if written else self._links.get(wanted.inode, ()):
            if other != step.path and self._disk.version(other).matches(wanted):
                with suppress(OSError):
                    self._disk.replace(step.path, wanted, b"", link_to=other)
                    return True
        return False

    def _read_unchanged(self, step: Change) -> bytes:
        self.path = step.path
        version, data = self._disk.read(step.path)
        if version.content != step.old.content:
            raise CltreeError(f"{step.path} changed after the restore was planned")
        return data
