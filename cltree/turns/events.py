"""What SessionStart, UserPromptSubmit and Stop do to the turns."""

from __future__ import annotations

import json
import time
from collections.abc import Callable

from cltree.claude import doorbell
from cltree.turns.background import claude_process, run_detached
from cltree.turns.recorder import abandoned, record
from cltree.turns.records import Entry, Records, open_records

PATIENCE_SECONDS = 5.0
START_PATIENCE_SECONDS = 0.5
_PROMPT_CHARACTERS = 200


class TurnEvents:
    def __init__(self, root: str, run: str, conversation: str) -> None:
        self._root, self._run, self._conversation = root, run, conversation
        self._claude = claude_process()
        self._began = time.monotonic()

    def handle(self, event: str, prompt: str) -> None:
        if event == "SessionStart":
            self._start_session()
        elif event == "Stop":
            self._stop()
        elif prompt.lstrip().startswith("<task-notification>"):
            self._take_up_again()
        else:
            self._open(prompt.strip().partition("\n")[0].rstrip()[:_PROMPT_CHARACTERS])

    def _start_session(self) -> None:
        with open_records(self._root, writes=True) as records:
            if records.run("SELECT 1 FROM runs WHERE run = ?", self._run).fetchone():
                return  # /clear and /compact start no new run.
            closing = abandoned(records)
        self._detach(
            lambda: record(self._root, closing=closing, starting_run=self._run, is_abandoned=True),
            START_PATIENCE_SECONDS,
        )

    def _open(self, prompt: str) -> None:
        with open_records(self._root, writes=True) as records:
            closing = self._still_open(records)
            number = records.add(prompt, self._run, self._conversation, self._claude)
        deadline = self._began + PATIENCE_SECONDS
        self._detach(
            lambda: record(self._root, closing=closing, opening=number, in_time_until=deadline),
            prunes=False,
        )

    def _stop(self) -> None:
        with open_records(self._root) as records:
            closing = self._still_open(records)
        if closing:
            self._detach(lambda: record(self._root, closing=closing))

    def _take_up_again(self) -> None:
        """A background task's work, and what Claude does about it, belong to the last prompt."""
        with open_records(self._root, writes=True) as records:
            own = self._own(records, "1")
            if not own or (last := own[-1]).ended is None:
                return
            if is_latest := not records.entries("number > ?", last.number):
                pauses = json.dumps([*last.pauses, [last.ended, time.time_ns()]])
                records.update(last.number, ended=None, pauses=pauses, process=self._claude)
        if is_latest:
            doorbell.ring(self._root, self._run)
        else:
            self._open(last.prompt)

    def _own(self, records: Records, where: str) -> list[Entry]:
        mine = "run = ? AND conversation != ''" if self._run else "conversation = ?"
        return records.entries(f"{mine} AND {where}", self._run or self._conversation)

    def _still_open(self, records: Records) -> list[int]:
        return [entry.number for entry in self._own(records, "ended IS NULL")]

    def _detach(
        self, job: Callable[[], None], patience: float = PATIENCE_SECONDS, *, prunes: bool = True
    ) -> None:
        def afterwards() -> None:
            if time.monotonic() > self._began + patience:
                doorbell.ring(self._root, self._run)
            if prunes:
                from cltree.turns.prune import prune

                prune(self._root)

        run_detached(job, afterwards, claude=self._claude, wait_until=self._began + patience)
        doorbell.ring(self._root, self._run)
