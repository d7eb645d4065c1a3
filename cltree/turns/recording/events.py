"""What a conversation's events do to its turns and steps."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.turns.recording import calls
from cltree.turns.recording.background import Background, hook_parent, process_space
from cltree.turns.recording.calls import Call, Outcome
from cltree.turns.recording.observer import Observer
from cltree.turns.records import Records, TurnRecord, masked_start, open_records, title_of
from cltree.turns.steps import ENDED, FOR_EVER, RUNNING, TASK, Step, find_steps, save_step
from cltree.workspace import registry
from cltree.workspace.checkout import Checkout

START_TIMEOUT_SECONDS = 0.5
CLOSING_CHARACTERS = 1000
_TASK_REPORT = "<task-notification>"


class Speaker(NamedTuple):
    """Who an event is from."""

    run: str
    conversation: str
    agent: str = ""
    prompt_id: str = ""
    transcript: str = ""


class TurnEvents:
    """A conversation that works in several checkouts has a turn in each, under the same prompt."""

    def __init__(self, checkout: Checkout, speaker: Speaker) -> None:
        checkout.register()  # Until then, a new worktree cannot see its repository's turns.
        self._checkout, self._speaker = checkout, speaker
        self._background = Background(speaker.run)

    def start_session(self, *, replaces: bool) -> None:
        from cltree.turns.recording.recorder import abandoned

        with open_records(self._checkout, writes=True) as records:
            if origin := self._origin(records):  # It may have gone to the background at work.
                self._take_over(records, origin)
            is_new_run = not records.start_of_run(self._speaker.run)
            gone = abandoned(records) if is_new_run else []
            # One Claude holds one conversation at a time, and no Stop will come for the last.
            where = "ended IS NULL AND run = ? AND run != '' AND process = ? AND conversation != ?"
            who = self._speaker.run, self._background.claude, self._speaker.conversation
            left = [turn.number for turn in records.turns(where, *who)] if replaces else []
        if is_new_run:
            options = {"closing": gone, "starting_run": self._speaker.run, "is_abandoned": True}
            self._background.record(self._checkout, START_TIMEOUT_SECONDS, **options)
        if left:
            self._background.record(self._checkout, closing=left)

    def submit_prompt(self, prompt: str) -> None:
        if prompt.lstrip().startswith(_TASK_REPORT):
            self._report_task(prompt)
            return
        prompt_id, now = self._speaker.prompt_id, time.time_ns()
        with open_records(self._checkout, writes=True) as records:
            turns = self._open_turns(records)
            if prompt_id and any(turn.details.get("prompt_id") == prompt_id for _, turn in turns):
                for checkout, turn in turns:  # It was typed while Claude worked.
                    prompts = [turn.prompt, *turn.details.get("prompts", ())]
                    prompts += [title_of(prompt)] * (title_of(prompt) != prompts[-1])
                    Records(checkout, records.database).note(turn.number, prompts=prompts[1:])
                return
            for step in self._steps(records, f"state = '{TASK}' AND finished = {FOR_EVER}"):
                step.details.setdefault("outlived", now)
                save_step(records, step)
        self._close([each for each in turns if each[0].root != self._checkout.root])
        here = [turn.number for checkout, turn in turns if checkout.root == self._checkout.root]
        self._open(prompt, now, closing=here)

    def start_agent(self) -> None:
        """A subagent may outlast the turn that started it, and its work stays that turn's."""
        with open_records(self._checkout, writes=True) as records:
            for turn in self._last_own(records):
                records.note(
                    turn.number, agents=[*turn.details.get("agents", ()), self._speaker.agent]
                )

    def enter_checkout(self) -> None:
        """Its first snapshot can be slow, so it starts before any work there."""
        self._turn()

    def before_call(self, call: Call) -> None:
        turn = self._opened(self._turn())
        self._settle_earlier_calls(follows_hooks=True, is_batch_over=False)
        with open_records(self._checkout, writes=True) as records:
            is_joining = turn and turn.ended is not None and not self._is_listening(records, turn)
            observer = Observer(records)
            # A worker may have died on it, and the hook is now doing it again.
            begun = self._steps(records, "call = ? AND state = ?", call.id, RUNNING) * call.has_id
            who = self._speaker.conversation
            step = begun[0] if begun else calls.announce(records, turn, who, call, observer.now)
            if not turn or call.is_edit or not call.effects.may_write:
                calls.begin(records, observer, step)
                observer.settle()
                return
        deadline = self._background.deadline

        def begin(records: Records, observer: Observer) -> None:
            if time.monotonic() < deadline:
                calls.begin(records, observer, step)

        self._background.scan(self._checkout, begin, joining=step.turn if is_joining else 0)
        if call.effects.late_writes:
            self._background.note_moments(self._checkout, step)

    def open_dialog(self) -> None:
        """The event does not say which call it is for."""
        with open_records(self._checkout) as records:
            steps = self._steps(
                records, "turn AND state = ? AND agent = ?", RUNNING, self._speaker.agent
            )
        if asking := {
            s.id for s in steps if (s.effects.may_write or s.effects.git) and not s.is_edit
        }:
            self._background.keep_saves(self._checkout, asking)

    def after_call(self, call: Call, outcome: Outcome) -> Step:
        with open_records(self._checkout) as records:
            step = next(iter(self._steps(records, "call = ?", call.id)[-1:]), None)
        if step and call.has_id and "has_reported" in step.details:
            return step
        if not step and (left := self._left_behind(call)):
            TurnEvents(left, self._speaker).after_call(call, outcome)
        if not step or step.finished != FOR_EVER:  # Its start went unheard.
            turn, start = self._turn(), outcome.ended - (outcome.duration or 0) - 1
            with open_records(self._checkout, writes=True) as records:
                step = calls.announce(records, turn, self._speaker.conversation, call, start)
        self._after_a_look([step], partial(calls.end, call=call.id, outcome=outcome))
        with open_records(self._checkout) as records:
            return self._steps(records, "call = ?", call.id)[-1]

    def after_batch(self, batch: Collection[str] | None = None) -> None:
        """Claude does not wait for this, so calls that are not of the batch may have begun."""
        self._settle_earlier_calls(follows_hooks=True, is_batch_over=True, batch=batch)

    def stop(
        self,
        running_tasks: Collection[str] | None,
        closing_words: str = "",
        *,
        is_timely: bool = False,
    ) -> None:
        """`is_timely` if it comes right after the last batch, whose own event may be late."""
        self._settle_earlier_calls(follows_hooks=is_timely, is_batch_over=bool(self._speaker.agent))
        if self._speaker.agent:
            return
        if running_tasks is not None:
            self._end_tasks(lambda step: step.details["task"] not in running_tasks)
        words = masked_start(closing_words.strip(), CLOSING_CHARACTERS)
        with open_records(self._checkout, writes=bool(words)) as records:
            turns = self._open_turns(records)
            # After a Stop hook that blocks, the turn may be closed already.
            told = (turns or self._everywhere(records, "1", last_only=True)) if words else []
            for checkout, turn in told:
                Records(checkout, records.database).note(turn.number, closing_words=words)
        self._close(turns)

    def _report_task(self, report: str) -> None:
        """What Claude does about it belongs to the last prompt."""
        named = re.findall(r"<(?:task|tool-use)-id>([^<]*)<", report)
        self._end_tasks(lambda step: step.call in named or step.details["task"] in named)
        self._turn()

    def _end_tasks(self, has_ended: Callable[[Step], bool]) -> None:
        with open_records(self._checkout) as records:
            tasks = self._steps(records, f"state = '{TASK}' AND finished = {FOR_EVER}")
        if steps := list(filter(has_ended, tasks)):
            self._after_a_look(steps, partial(calls.end_unreported, steps=steps))

    def _settle_earlier_calls(
        self, *, follows_hooks: bool, is_batch_over: bool, batch: Collection[str] | None = None
    ) -> None:
        """Claude Code waits for a call's hooks before it goes on."""
        agent, prompt_id = self._speaker.agent, self._speaker.prompt_id
        with open_records(self._checkout, writes=True) as records:
            steps = self._steps(records, f"state IN ('{ENDED}', '{RUNNING}') AND agent = ?", agent)
            steps = [step for step in steps if batch is None or step.call in batch]
            for step in (step for step in steps if step.state == ENDED):
                calls.finish(records, Observer(records), step, follows_hooks=follows_hooks)
        unreported = [
            step
            for step in steps
            if step.state == RUNNING
            and (is_batch_over or (not agent and step.details["prompt_id"] != prompt_id))
        ]
        if unreported:
            self._after_a_look(unreported, partial(calls.end_unreported, steps=unreported))

    def _after_a_look(
        self, steps: Sequence[Step], act: Callable[[Records, Observer], None]
    ) -> None:
        """Only a command that may write needs a scan, and a check, to know what it checked."""
        commands = [step for step in steps if step.turn and not step.is_edit]
        has_check = any("checks" in step.details for step in commands)
        if has_check or any(step.effects.may_write for step in commands):
            self._background.scan(self._checkout, act, needs_snapshot=has_check)
            return
        with open_records(self._checkout, writes=True) as records:
            act(records, observer := Observer(records))
            observer.settle()

    def _turn(self) -> TurnRecord | None:
        """The one that work here belongs to now. Work can follow a Stop with no new prompt."""
        agent = self._speaker.agent
        with open_records(self._checkout) as records:
            own, everywhere = (
                self._last_own(records),
                self._everywhere(records, "1", last_only=True),
            )
            where = "conversation = ? AND instr(details, ?)"
            naming = records.turns(where, self._speaker.conversation, agent) if agent else []
            started = [turn for turn in naming if agent in turn.details.get("agents", ())]
            if started or not everywhere:
                return started[-1] if started else None
            last = everywhere[0][1]
            asked = last.details.get("asked", last.started)
            turn = next((t for t in own if t.details.get("asked", t.started) == asked), None)
            is_latest = turn and not records.turns("number > ?", turn.number)
        if turn and (turn.ended is None or agent):
            return turn
        if turn and is_latest:
            with open_records(self._checkout, writes=True) as records:
                is_listening = self._is_listening(records, turn)
                records.update(turn.number, ended=None, process=self._background.claude)
            number = turn.number
            self._background.record(self._checkout, opening=0 if is_listening else number)
        else:
            number = self._open(last.prompt, asked)
            if agent and last.ended is not None:
                self._background.record(self._checkout, closing=[number])
        with open_records(self._checkout) as records:
            return records.turn(number)

    def _opened(self, turn: TurnRecord | None) -> TurnRecord | None:
        """Its first step waits for its snapshot."""
        if not turn or turn.latest or turn.ended:
            return turn
        with open_records(self._checkout) as records:
            has_waited = bool(find_steps(records, "turn = ?", turn.number))
        if not has_waited:
            with suppress(CltreeError):  # The prompt or the turn's end says so.
                self._background.finish_opening(self._checkout, turn.number)
        return turn

    def _open(self, prompt: str, asked: int, closing: Sequence[int] = ()) -> int:
        run, conversation, _, prompt_id, transcript = self._speaker
        with open_records(self._checkout, writes=True) as records:
            number = records.add(prompt, run, conversation, hook_parent())
            details = {"prompt_id": prompt_id, "transcript": transcript}
            records.note(number, asked=asked, processes=process_space(), **details)
        self._background.open(self._checkout, number, closing)
        return number

    def _close(self, turns: Sequence[tuple[Checkout, TurnRecord]]) -> None:
        """Of a prompt's turns in several checkouts, the idle ones go, but one always stays."""
        left = len(turns)
        for checkout, turn in reversed(turns):
            if checkout is self._checkout:
                self._opened(turn)
            self._background.record(checkout, closing=[turn.number], drops_idle=left > 1)
            with open_records(checkout) as records:
                left -= not records.turns("number = ?", turn.number)

    def _origin(self, records: Records) -> str:
        """The id that the conversation had before it was forked."""
        statement = "SELECT origin FROM conversations WHERE id = ?"
        rows = records.database.run(statement, self._speaker.conversation)
        return next((origin or "" for (origin,) in rows), "")

    def _take_over(self, records: Records, origin: str) -> None:
        who = self._speaker.conversation, self._speaker.run, self._background.claude
        statement = "UPDATE turns SET conversation = ?, run = ?, process = ? WHERE conversation = ?"
        records.database.run(f"{statement} AND ended IS NULL", *who, origin)
        statement = (
            f"UPDATE steps SET conversation = ? WHERE conversation = ? AND finished = {FOR_EVER}"
        )
        records.database.run(statement, self._speaker.conversation, origin)

    def _left_behind(self, call: Call) -> Checkout | None:
        """The checkout where a command began, if its ``cd`` took it out of that."""
        with self._checkout.database() as database:
            statement = f"SELECT checkout FROM steps WHERE call = ? AND finished = {FOR_EVER}"
            row = database.run(f"{statement} AND conversation = ?", call.id, self._speaker[1])
            root = next((registry.root_of(key) for (key,) in row), None)
        return Checkout(root) if root else None

    def _is_listening(self, records: Records, turn: TurnRecord) -> bool:
        return bool(find_steps(records, "turn = ? AND finished = ?", turn.number, FOR_EVER))

    def _steps(self, records: Records, where: str, *values: object) -> list[Step]:
        return find_steps(records, f"{where} AND conversation = ?", *values, self._speaker[1])

    def _last_own(self, records: Records) -> list[TurnRecord]:
        """Never by the run, which several conversations can inherit."""
        last = f"SELECT number FROM turns WHERE {records.own} AND conversation = ? ORDER BY 1 DESC"
        return records.turns(f"number = ({last} LIMIT 1)", self._speaker.conversation)

    def _open_turns(self, records: Records) -> list[tuple[Checkout, TurnRecord]]:
        return self._everywhere(records, "ended IS NULL")

    def _everywhere(
        self, records: Records, where: str, *, last_only: bool = False
    ) -> list[tuple[Checkout, TurnRecord]]:
        """The conversation's turns in all the repository's checkouts, newest first."""
        statement = f"SELECT checkout, number FROM turns WHERE conversation = ? AND {where}"
        rows = records.database.run(
            f"{statement} ORDER BY started DESC{' LIMIT 1' * last_only}", self._speaker.conversation
        )
        found = []
        for key, number in rows.fetchall():
            if root := self._checkout.root if key == self._checkout.id else registry.root_of(key):
                checkout = self._checkout if root == self._checkout.root else Checkout(root)
                if checkout.id == key:
                    found.append((checkout, Records(checkout, records.database).turn(number)))
        return found
