"""What the start and the end of a tool call do to its step."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cltree.claude.call_outcome import began_at, has_run
from cltree.claude.ledger.fingerprints import text_digest_of
from cltree.claude.shell.model import Effects
from cltree.core.secrets import looks_secret
from cltree.core.state import state_dir
from cltree.turns.model import ABSENT, OUTSIDE, Change, why_not_to_save
from cltree.turns.recording.observer import Observer
from cltree.turns.records import Records, TurnRecord, masked_start
from cltree.turns.steps import (
    DONE,
    ENDED,
    FOR_EVER,
    LOST,
    REFUSED,
    RUNNING,
    TASK,
    Step,
    find_steps,
    save_step,
)
from cltree.workspace.checkout import Checkout

SUMMARY_CHARACTERS = 2000
_MOST_NAMED = 200
_NO_WAIT_NS = 5 * 10**8


class Call(NamedTuple):
    """As a hook's event tells it."""

    id: str
    agent: str
    tool: str
    summary: str
    effects: Effects
    is_edit: bool
    prompt_id: str = ""
    checks: Sequence[Sequence[object]] = ()

    @property
    def has_id(self) -> bool:
        """An event that names none goes by its tool's name."""
        return self.id != self.tool


class Outcome(NamedTuple):
    ended: int
    duration: int | None = None
    status: int | None = None
    task: str = ""
    """Its id, if it goes on in the background."""
    replaced: str | None = None
    """The text that an edit found in its file."""
    has_failed: bool = False
    output: str = ""
    is_status_sure: bool = True


def announce(
    records: Records, turn: TurnRecord | None, conversation: str, call: Call, now: int
) -> Step:
    """It is late until the files have been looked at. With no turn, nothing is ever looked at."""
    number = turn.number if turn else 0
    details = {"is_edit": call.is_edit, "is_late": bool(turn), "prompt_id": call.prompt_id}
    if turn and call.effects.may_write and not call.is_edit:
        for other in find_steps(records, "turn = ? AND state = ?", number, RUNNING):
            if other.effects.may_write and not other.is_edit:
                details |= {"lead": other.lead}
    if call.checks:
        details |= {"checks": call.checks}
    summary = masked_start(call.summary, SUMMARY_CHARACTERS)
    who = number, conversation, call.agent, call.id, call.tool, summary
    when = RUNNING, now, FOR_EVER, 0, 0, None
    return save_step(records, Step(0, *who, *when, call.effects, details))


def begin(records: Records, observer: Observer, step: Step) -> None:
    """All that was there before it has now been seen."""
    if step.turn:
        observer.look_at(records.turn(step.turn), named_files(records.checkout, step))
        if step.effects.git or step.effects.may_write_more:
            _note_staged(records, step)
            _note_stashes(records, step, goes_on=True)
    step.details["is_late"] = False
    save_step(records, step._replace(announced=observer.now))


def end(records: Records, observer: Observer, call: str, outcome: Outcome) -> None:
    step = find_steps(records, "call = ?", call)[-1]
    if step.is_edit and step.turn:
        for path in named_files(records.checkout, step):
            if _keep_replaced(records, observer, step, path, outcome.replaced):
                observer.look_at(records.turn(step.turn), [path])
        step.details["is_late"] = False
    if "was_staged" in step.details:
        _note_staged(records, step)
    _note_stashes(records, step, goes_on=bool(outcome.task))
    if "checks" in step.details:
        from cltree.turns.checks import note_end

        note_end(records, step, outcome.status if outcome.is_status_sure else None, outcome.output)
    duration = outcome.ended - step.announced if outcome.duration is None else outcome.duration
    began, effects = outcome.ended - duration, step.effects
    state = TASK if outcome.task else ENDED if step.turn and effects.may_write else DONE
    goes_on = outcome.task and (effects.writes or (effects.may_write and not effects.is_server))
    step.details["has_reported"] = True
    if outcome.task:
        step.details["task"] = outcome.task
    step = step._replace(
        began=began if began - step.announced > _NO_WAIT_NS else 0,
        duration=duration,
        status=outcome.status,
        # An edit fails before it writes, most often because someone saved during its dialog.
        state=REFUSED if step.is_edit and outcome.has_failed else state,
        finished=FOR_EVER if goes_on else observer.now,
    )
    save_step(records, step)


def finish(records: Records, observer: Observer, step: Step, *, follows_hooks: bool) -> None:
    """What the user's hooks have since done to its files is its own."""
    ended = records.turn(step.turn).ended
    if follows_hooks and (step.agent or not ended or ended < step.finished):
        observer.look_again(step, named_files(records.checkout, step) * step.is_edit)
    save_step(records, step._replace(state=DONE))


def end_unreported(
    records: Records, observer: Observer, steps: Iterable[Step], *, is_gone: bool = False
) -> None:
    """Neither a refused call nor a cancelled one fires a closing hook. Nor does a task."""
    for step in steps:
        state, began = LOST if is_gone else DONE, step.began
        if step.turn:
            turn = records.turn(step.turn)
            named = named_files(records.checkout, step)
            observer.look_at(turn, [path for path in named if observer.known(step.turn, path)])
            if step.state == RUNNING and not is_gone:
                ran = has_run(transcript := turn.details.get("transcript", ""), step.call)
                start = began_at(transcript, step.call) if ran else 0
                began = start if step.announced + _NO_WAIT_NS < start < observer.now else 0
                state = REFUSED if ran is False else DONE if ran and not step.is_edit else LOST
            if state != REFUSED and not is_gone:
                _note_stashes(records, step, goes_on=False)
                if "was_staged" in step.details:
                    _note_staged(records, step)
            step.details.pop("was_staged", None)
        ended = step._replace(state=state, began=began, finished=observer.now)
        save_step(records, ended._replace(duration=observer.now - ended.start))


def named_files(checkout: Checkout, step: Step) -> list[str]:
    """As a turn names them: from the root, or whole outside it."""
    prefix, paths = os.path.join(checkout.root, ""), []
    for path, _ in step.effects.writes[:_MOST_NAMED]:
        if not os.path.isdir(path) and (path.startswith(prefix) or not _is_scratch(path)):
            paths.append(path.removeprefix(prefix))
    # Only a scan knows a secrets file under its new name.
    return [] if not step.is_edit and any(map(looks_secret, paths)) else paths


def _note_staged(records: Records, step: Step) -> None:
    """At the step's start, and again at its end."""
    from cltree.turns.staging import COMMANDS, newly_staged, staged_now

    if (before := step.details.pop("was_staged", None)) is not None:
        if entries := newly_staged(before, staged_now(records.checkout)):
            step.details["staged"] = entries
    elif step.effects.may_write_more or COMMANDS.intersection(step.effects.git):
        step.details["was_staged"] = staged_now(records.checkout)


def _note_stashes(records: Records, step: Step, *, goes_on: bool) -> None:
    if "stash" in step.effects.git:  # Other calls are spared the import.
        from cltree.turns.stashes import note_stashes

        note_stashes(records.checkout.root, step, goes_on=goes_on)


def _is_scratch(path: str) -> bool:
    """Devices, loose temporary files, and Claude's and cltree's own are no project's."""
    config = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    loose = {os.path.realpath(each) for each in ("/tmp", os.environ.get("TMPDIR") or "/tmp")}
    temporary = os.environ.get("CLAUDE_CODE_TMPDIR") or "/tmp"
    starts = [os.path.join(os.path.realpath(each), "") for each in (config, state_dir())]
    starts += ["/dev/", "/proc/", "/sys/", os.path.join(os.path.realpath(temporary), "claude-")]
    return os.path.dirname(path) in loose or path.startswith(tuple(starts))


def _keep_replaced(
    records: Records, observer: Observer, step: Step, path: str, replaced: str | None
) -> bool:
    """Someone may have saved during the dialog. Returns whether the old version is known."""
    known, store = observer.known(step.turn, path), records.checkout.repository.store
    data = (replaced or "").encode(errors="replace")
    if replaced is None or why_not_to_save(records.checkout.root, path, len(data)):
        return known is not None
    if known and known.blob:
        (held,) = store.read([known.blob])
        if text_digest_of(held) in (None, text_digest_of(replaced)):
            return True
    now = observer.save(path)
    if stat.S_ISREG(now.mode) and (replaced or known != ABSENT):
        theirs = now._replace(blob=store.save(data))
        observer.interpose(step.turn, Change(path, known or theirs, theirs, OUTSIDE))
    return True
