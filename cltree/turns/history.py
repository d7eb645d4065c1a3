"""A project's turns, for the app and the command line. Any call may block."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.worker import Worker
from cltree.turns.model import ABSENT, Version
from cltree.turns.records import Records, TurnRecord, open_records
from cltree.turns.restore.apply import restore
from cltree.turns.restore.plan import Plan, plan_restore
from cltree.turns.snapshots.snapshot import load_snapshot
from cltree.turns.vcs import Storage
from cltree.workspace.checkout import Checkout

__all__ = ["FileChange", "History", "Plan", "Turn"]
_TURNS_REMEMBERED = 30
CLOSING_TIMEOUT_SECONDS = 10


class FileChange(NamedTuple):
    path: str
    kind: str
    """One of "created", "modified" and "deleted"."""
    is_outside: bool
    is_saved: bool


class Turn(NamedTuple):
    number: int
    prompt: str
    run: str
    started: int
    is_open: bool
    is_complete: bool
    is_restore: bool
    files: tuple[FileChange, ...]

    def changed(self, path: str) -> bool:
        """That file, or one in that folder."""
        return any(f"{each.path}/".startswith(f"{path}/") for each in self.files)


class History:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._files: dict[tuple[int, int], tuple[FileChange, ...]] = {}

    def turns(self) -> list[Turn]:
        """All of them, oldest first. The app, which runs for days, asks for one at a time."""
        with open_records(self._checkout) as records:
            return [self._turn(records, record) for record in records.turns()]

    def numbers(self) -> list[int]:
        """Newest first."""
        with open_records(self._checkout) as records:
            return records.numbers()

    def turn(self, number: int) -> Turn:
        with open_records(self._checkout) as records:
            return self._turn(records, records.turn(number))

    def latest(self, is_wanted: Callable[[Turn], bool]) -> Turn | None:
        with open_records(self._checkout) as records:
            turns = (self._turn(records, records.turn(number)) for number in records.numbers())
            return next(filter(is_wanted, turns), None)

    def _turn(self, records: Records, record: TurnRecord) -> Turn:
        files: tuple[FileChange, ...] = ()
        if record.ended is not None:
            key = record.number, record.ended
            files = self._files[key] = self._files.pop(key, ()) or tuple(
                FileChange(change.path, change.kind, change.is_outside, change.is_saved)
                for change in records.files(record.number)
            )
            if len(self._files) > _TURNS_REMEMBERED:
                del self._files[next(iter(self._files))]
        state = record.ended is None, record.is_complete, record.is_restore
        return Turn(record.number, record.prompt, record.run, record.started, *state, files)

    def close_open_turn(self, run: str) -> None:
        with open_records(self._checkout) as records:
            numbers = [e.number for e in records.turns("ended IS NULL AND run = ?", run)]
        if not numbers:
            return
        worker, close = Worker("recorder"), "cltree.turns.recorder:close_turns"
        closing = worker.submit(worker.call, close, self._checkout.root, numbers)
        try:
            closing.result(CLOSING_TIMEOUT_SECONDS)
        except (CltreeError, TimeoutError) as error:
            cause = str(error) or f"it took more than {CLOSING_TIMEOUT_SECONDS} s"
            raise CltreeError(f"cannot close turn {numbers[-1]}: {cause}") from None
        finally:
            worker.stop()

    def before_turn(self, number: int, path: str) -> bytes | None:
        """None if the file did not exist. A restore knows only the files that it changed."""
        with open_records(self._checkout) as records:
            record = records.turn(number)
            changes = records.files(number) if record.is_restore else []
        for change in changes:
            if change.path == path:
                return self._content(path, change.old)
        if record.is_restore:
            raise CltreeError(f"turn {number} is a restore, which did not change {path}")
        return self._in_snapshot(record.snapshot, path, f"the start of turn {number}")

    def at_start_of_run(self, run: str, path: str) -> bytes | None:
        with open_records(self._checkout) as records:
            key = records.start_of_run(run)
        return self._in_snapshot(key, path, "the start of this run")

    def plan_restore(self, number: int, paths: Sequence[str] = (), *, force: bool = False) -> Plan:
        with _expected_failures():
            return plan_restore(self._checkout, number, paths, force=force)

    def restore(self, plan: Plan) -> int:
        """Checks the plan against the disk again. Returns the number that undoes it."""
        with _expected_failures():
            return restore(self._checkout, plan)

    def _in_snapshot(self, key: int | None, path: str, moment: str) -> bytes | None:
        if key is None:
            raise CltreeError(
                self._checkout.why_turns_are_off or f"there is no snapshot of {moment}"
            )
        is_plain = "\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/"))
        if not is_plain or Storage(self._checkout.root).holds(path):
            raise CltreeError(f"{path} is not a file in the project")
        with open_records(self._checkout) as records:
            snapshot = load_snapshot(records, key)
        return self._content(path, snapshot.look_up(self._checkout.repository.store, path))

    def _content(self, path: str, version: Version) -> bytes | None:
        if version.why_unsaved:
            raise CltreeError(f"{path} was not saved: {version.why_unsaved}")
        return (
            None
            if version == ABSENT
            else next(self._checkout.repository.store.read([version.blob]))
        )


@contextmanager
def _expected_failures() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CltreeError(f"cannot use {error.filename or 'the turns'}: {error.strerror}") from None
