"""What SessionStart, UserPromptSubmit and Stop do to the turns."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property

from cltree.claude import job
from cltree.claude.ledger import notifier
from cltree.core.worker import run_detached
from cltree.turns.recorder import abandoned, record
from cltree.turns.records import Records, TurnRecord, open_records
from cltree.workspace.checkout import Checkout
from cltree.workspace.object_store import LONGEST_JOB_SECONDS

TIMEOUT_SECONDS = 5.0
START_TIMEOUT_SECONDS = 0.5
_REPLACING_SOURCES = ("clear", "resume", "fork")
_SHELLS = ("sh", "dash", "bash", "zsh", "ash")


class TurnEvents:
    def __init__(self, checkout: Checkout, run: str, conversation: str) -> None:
        self._checkout, self._run, self._conversation = checkout, run, conversation
        self._began = time.monotonic()

    @cached_property
    def _claude(self) -> int:
        """The hook's parent, past the shell that runs the plugin's command."""
        import psutil  # Slow, so a prompt's hook asks only once its snapshot is under way.

        with suppress(psutil.Error):
            parent = psutil.Process(os.getppid())
            if parent.name() in _SHELLS:
                return parent.ppid()
        return os.getppid()

    def handle(self, event: str, prompt: str, source: str) -> None:
        if event == "SessionStart":
            self._start_session()
            if source in _REPLACING_SOURCES:
                self._take_over(source)
        elif event == "Stop":
            self._stop()
        elif prompt.lstrip().startswith("<task-notification>"):
            self._take_up_again()
        else:
            self._open(prompt)

    def _start_session(self) -> None:
        with open_records(self._checkout, writes=True) as records:
            if records.start_of_run(self._run):
                return  # /clear and /compact start no new run.
            closing = abandoned(records)
        self._detach(
            lambda: record(
                self._checkout, closing=closing, starting_run=self._run, is_abandoned=True
            ),
            START_TIMEOUT_SECONDS,
        )

    def _take_over(self, source: str) -> None:
        """The conversation has a new id, so no Stop will come for a turn under the old one."""
        moved_from = job.moved_from() if source == "fork" else ""
        with open_records(self._checkout) as records:
            moved = records.turns("ended IS NULL AND conversation = ?", moved_from)
            left = [turn.number for turn in self._of_process(records, "ended IS NULL")]
        if moved_from and moved:  # It went to the background while it worked.
            self._open(moved[-1].prompt, [turn.number for turn in moved])
        elif left:
            self._detach(lambda: record(self._checkout, closing=left))

    def _open(self, prompt: str, replacing: Sequence[int] = ()) -> None:
        with open_records(self._checkout, writes=True) as records:
            closing = [*replacing, *self._still_open(records)]
            number = records.add(prompt, self._run, self._conversation, os.getppid())
        deadline = self._began + TIMEOUT_SECONDS
        self._detach(
            lambda: record(self._checkout, closing=closing, opening=number, in_time_until=deadline),
            opening=number,
        )

    def _stop(self) -> None:
        with open_records(self._checkout) as records:
            closing = self._still_open(records)
        if closing:
            self._detach(lambda: record(self._checkout, closing=closing))

    def _take_up_again(self) -> None:
        """A background task's work, and what Claude does about it, belong to the last prompt."""
        with open_records(self._checkout, writes=True) as records:
            own = self._own(records, "1") or self._of_process(records, "1")
            if not own or (last := own[-1]).ended is None:
                return
            is_own = last.conversation == self._conversation
            if is_latest := is_own and not records.turns("number > ?", last.number):
                pauses = json.dumps([*last.pauses, [last.ended, time.time_ns()]])
                records.update(last.number, ended=None, pauses=pauses, process=self._claude)
        if is_latest:
            notifier.notify(self._run)
        else:
            self._open(last.prompt)

    def _own(self, records: Records, where: str) -> list[TurnRecord]:
        """Never by the run, which several conversations can inherit."""
        return records.turns(f"conversation = ? AND {where}", self._conversation)

    def _of_process(self, records: Records, where: str) -> list[TurnRecord]:
        """One Claude holds one conversation at a time, whose id changes at ``/clear``."""
        mine = "run = ? AND run != '' AND process = ?"
        return records.turns(f"{mine} AND {where}", self._run, self._claude)

    def _still_open(self, records: Records) -> list[int]:
        return [turn.number for turn in self._own(records, "ended IS NULL")]

    def _detach(
        self, work: Callable[[], None], timeout: float = TIMEOUT_SECONDS, *, opening: int = 0
    ) -> None:
        def afterwards() -> None:
            if time.monotonic() > self._began + timeout:
                notifier.notify(self._run)
            if not opening:
                from cltree.turns.prune import prune

                prune(self._checkout)

        def find_claude() -> int:
            if opening and self._claude != os.getppid():
                with open_records(self._checkout, writes=True) as records:
                    records.update(opening, process=self._claude)
            return self._claude

        try:
            run_detached(
                work,
                afterwards,
                find_owner=find_claude,
                wait_until=self._began + timeout,
                timeout=LONGEST_JOB_SECONDS,
            )
        finally:
            notifier.notify(self._run)
