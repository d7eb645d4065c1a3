"""A project's turns, for the app and the command line. Any call may block."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.worker import Worker
from cltree.turns.model import ABSENT, GIT, UNSURE, Change, Version, without_secret
from cltree.turns.outline import Entry, outline
from cltree.turns.records import Records, TurnRecord, open_records
from cltree.turns.restore.apply import Progress, restore
from cltree.turns.restore.plan import Plan, Request, plan_restore, require_closed
from cltree.turns.snapshots.snapshot import load_snapshot
from cltree.turns.steps import shown_steps, step_numbered
from cltree.turns.vcs import Storage
from cltree.workspace.checkout import Checkout

_TURNS_REMEMBERED, _HEADLINE = 30, 100
CLOSING_TIMEOUT_SECONDS = 10


class FileChange(NamedTuple):
    path: str
    kind: str
    """One of "created", "modified" and "deleted"."""
    is_outside: bool
    is_saved: bool
    author: str

    @property
    def labels(self) -> list[str]:
        who = {GIT: "by git", UNSURE: "unsure"}.get(self.author, "outside change" * self.is_outside)
        return [label for label in (who, "not saved" * (not self.is_saved)) if label]


class TurnStep(NamedTuple):
    number: int
    tool: str
    summary: str
    """Its command, or its file."""
    status: int | None
    files: tuple[FileChange, ...]

    @property
    def headline(self) -> str:
        first, _, rest = self.summary.strip().partition("\n")
        return first[:_HEADLINE] + "…" * bool(rest or first[_HEADLINE:])


class Commit(NamedTuple):
    id: str
    subject: str


class Turn(NamedTuple):
    number: int
    prompt: str
    run: str
    started: int
    is_open: bool
    is_complete: bool
    is_restore: bool
    files: tuple[FileChange, ...]
    conversation: str
    prompts: tuple[str, ...]
    """The first, and those that were typed while Claude worked."""
    steps: tuple[TurnStep, ...]
    commits: tuple[Commit, ...] = ()
    closing_words: str = ""

    def changed(self, path: str) -> bool:
        """That file, or one in that folder."""
        return any(f"{each.path}/".startswith(f"{path}/") for each in self.files)


class History:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._turns: dict[object, Turn] = {}

    def turns(self) -> list[Turn]:
        """All of them, oldest first. The app, which runs for days, asks for one at a time."""
        with open_records(self._checkout) as records:
            return [self._turn(records, record) for record in records.turns()]

    def numbers(self) -> list[int]:
        """Newest first."""
        with open_records(self._checkout) as records:
            return records.numbers()

    def outline(self) -> list[Entry]:
        with open_records(self._checkout) as records:
            return outline(records)

    def turn(self, number: int) -> Turn:
        with open_records(self._checkout) as records:
            return self._turn(records, records.turn(number))

    def latest(self, is_wanted: Callable[[Turn], bool]) -> Turn | None:
        with open_records(self._checkout) as records:
            turns = (self._turn(records, records.turn(number)) for number in records.numbers())
            return next(filter(is_wanted, turns), None)

    def _turn(self, records: Records, record: TurnRecord) -> Turn:
        newest = f"SELECT max(id) FROM changes WHERE {records.own} AND turn = ?"
        key = record.number, record.ended, records.database.run(newest, record.number).fetchone()
        words = record.details.get("closing_words", "")
        if record.ended and key in self._turns:
            return self._turns[key]._replace(
                is_complete=bool(record.is_complete), closing_words=words
            )
        changes, is_turn = records.changes(record.number), not record.is_restore

        def files(changes: list[Change]) -> tuple[FileChange, ...]:
            return tuple(
                FileChange(c.path, c.kind, c.is_outside and is_turn, c.is_saved, c.author)
                for c in records.shown(changes)
            )

        by_step: dict[int | None, list[Change]] = defaultdict(list)
        for change in changes:
            by_step[change.step].append(change)
        steps = tuple(
            TurnStep(
                number,
                calls[0].tool,
                " & ".join(call.summary for call in calls),
                next((call.status for call in calls if call.status), calls[0].status),
                files(by_step[calls[0].lead]),
            )
            for number, calls in enumerate(shown_steps(records, record.number), 1)
        )
        turn = self._turns[key] = Turn(
            *(record.number, record.prompt, record.run, record.started),
            *(record.ended is None, bool(record.is_complete), record.is_restore),
            files(changes),
            record.conversation,
            (record.prompt, *record.details.get("prompts", ())),
            steps,
            tuple(Commit(*each) for each in record.details.get("commits", ())),
            words,
        )
        if len(self._turns) > _TURNS_REMEMBERED:
            del self._turns[next(iter(self._turns))]
        return turn

    def changes(self, number: int, step: int | None = None) -> list[Change]:
        """One for each file of a closed turn, or of one of its steps."""
        with open_records(self._checkout) as records:
            require_closed(records, number)
            changes = records.changes(number)
            if step is not None:
                lead = step_numbered(records, number, step)[0].lead
                changes = [change for change in changes if change.step == lead]
            return records.shown(changes)

    def close_open_turn(self, run: str) -> None:
        with open_records(self._checkout) as records:
            numbers = [e.number for e in records.turns("ended IS NULL AND run = ?", run)]
        if not numbers:
            return
        worker, name = Worker("recorder"), "cltree.turns.recording.recorder:close_turns"
        job = worker.submit(worker.call, name, self._checkout.root, numbers)
        try:
            job.result(CLOSING_TIMEOUT_SECONDS)
        except (CltreeError, TimeoutError) as error:
            cause = str(error) or f"it took more than {CLOSING_TIMEOUT_SECONDS} s"
            raise CltreeError(f"cannot close turn {numbers[-1]}: {cause}") from None
        finally:
            worker.stop()

    def before_turn(self, number: int, path: str) -> bytes | None:
        """None if the file did not exist. A restore knows only the files that it changed."""
        return self._content(path, self.version_before_turn(number, path))

    def version_before_turn(self, number: int, path: str) -> Version:
        with open_records(self._checkout) as records:
            record = records.turn(number)
            changes = records.changes(number) if record.is_restore else []
        for change in changes:
            if change.path == path:
                return change.old
        if record.is_restore:
            raise CltreeError(f"turn {number} is a restore, which did not change {path}")
        return self._in_snapshot(record.snapshot, path, f"the start of turn {number}")

    def at_start_of_run(self, run: str, path: str) -> bytes | None:
        return self._content(path, self.version_at_start_of_run(run, path))

    def version_at_start_of_run(self, run: str, path: str) -> Version:
        with open_records(self._checkout) as records:
            key = records.start_of_run(run)
        return self._in_snapshot(key, path, "the start of this run")

    def plan_restore(self, number: int, paths: Sequence[str] = (), **options: Any) -> Plan:
        """The options are those of a `Request`."""
        from cltree.turns.recording.recorder import catch_up  # The app's list has no use for it.

        with _expected_failures():
            catch_up(self._checkout)
            return plan_restore(self._checkout, Request(number, paths, **options))

    def restore(self, plan: Plan, on_progress: Progress = lambda share: None) -> int:
        """Checks the plan against the disk again. Returns the number that undoes it."""
        with _expected_failures():
            return restore(self._checkout, plan, on_progress)

    def _in_snapshot(self, key: int | None, path: str, moment: str) -> Version:
        if key is None:
            raise CltreeError(
                self._checkout.why_turns_are_off or f"there is no snapshot of {moment}"
            )
        is_plain = "\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/"))
        if not is_plain or Storage(self._checkout.root).holds(path):
            raise CltreeError(f"{path} is not a file in the project")
        with open_records(self._checkout) as records:
            snapshot = load_snapshot(records, key)
        return snapshot.look_up(self._checkout.repository.store, path)

    def _content(self, path: str, version: Version) -> bytes | None:
        if reason := without_secret(self._checkout.root, path, version).why_unsaved:
            raise CltreeError(f"{path} was not saved: {reason}")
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
