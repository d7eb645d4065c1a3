"""From an event's bytes to the answer's. If it fails, an edit is the user's to allow."""

import json
import signal
import time

from cltree.core.errors import CltreeError
from cltree.core.state import log, log_path
from cltree.core.write_journal import mend
from cltree.hooks.answer import Answer
from cltree.hooks.event import Event
from cltree.hooks.payload import LARGEST_PARSED, Payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from io import BufferedReader

DEADLINE_SECONDS = 15
_GRACE_SECONDS = 2  # For the fallback. Claude Code allows an edit whose hook times out.
_PULSE_SECONDS = 0.25


def respond(source: "BufferedReader", heard_at: int, pulse: "Callable[[], object]" = int) -> str:
    """`pulse` is called while the work goes on."""
    deadline = time.monotonic() + DEADLINE_SECONDS

    def check(*_: object) -> None:
        nonlocal deadline
        pulse()
        if time.monotonic() > deadline:
            deadline = time.monotonic() + _GRACE_SECONDS
            raise CltreeError(f"the hook gave up after {DEADLINE_SECONDS} seconds")

    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, _PULSE_SECONDS, _PULSE_SECONDS)
    payload, answer = Payload(), Answer()
    failure = _try_to_handle(source, heard_at, payload, answer)
    name = str(payload.fields.get("hook_event_name"))
    if failure and not (answer.verdict and answer.verdict.refusal):
        from cltree.hooks.fallback import judge, may_be_an_edit

        if may_be_an_edit(payload.fields):
            name, answer.verdict = "PreToolUse", judge(payload.fields, failure)
        elif name == "UserPromptSubmit":
            answer.warnings.append(f"this turn may not be recorded: {failure}")
    signal.setitimer(signal.ITIMER_REAL, 0)
    output = answer.as_json(name)
    return json.dumps(output) if output else ""


def _try_to_handle(
    source: "BufferedReader", heard_at: int, payload: Payload, answer: Answer
) -> str | None:
    """Gives the cause, if the event could not be judged in full."""
    try:
        payload.read(source)
        if message := mend():
            answer.warnings.append(message)
        # Here, since an import can fail too.
        from cltree.hooks.handlers import handle

        event = Event(payload.fields, heard_at)
        handle(event, answer)
    except (CltreeError, OSError, ValueError) as error:
        log(f"hook: {error}")
        return str(error)
    except Exception as error:
        import traceback

        log(f"hook: {traceback.format_exc()}")
        return f"the hook failed with {type(error).__name__}; see {log_path()}"
    if not payload.is_whole and event.tool in ("Edit", "MultiEdit"):
        return f"the event is over {LARGEST_PARSED >> 20} MB, so its strings were not checked"
    return None
