"""``cltree hook``: one event on standard input. If it fails, an edit is the user's to allow."""

import json
import os
import signal
import time

from cltree.core.errors import CltreeError
from cltree.core.state import log, log_path
from cltree.core.write_journal import mend
from cltree.hooks.answer import Answer
from cltree.hooks.event import Event
from cltree.hooks.payload import LARGEST_PARSED, Payload

DEADLINE_SECONDS = 15
_GRACE_SECONDS = 2  # For the fallback. Claude Code allows an edit whose hook times out.
_HELP = """\
usage: cltree hook

Handle one Claude Code hook event, given as JSON on standard input. The exit status is always 0.
The plugin runs this; see cltree plugin."""


def main(arguments: list[str]) -> int:
    if "-h" in arguments or "--help" in arguments or os.isatty(0):
        print(_HELP)
        return 0
    signal.signal(signal.SIGALRM, _give_up)
    signal.setitimer(signal.ITIMER_REAL, DEADLINE_SECONDS, _GRACE_SECONDS)
    payload, answer = Payload(), Answer()
    failure = _try_to_handle(payload, answer)
    name = str(payload.fields.get("hook_event_name"))
    if failure and not (answer.verdict and answer.verdict.refusal):
        from cltree.hooks.fallback import judge, may_be_an_edit

        if may_be_an_edit(payload.fields):
            name, answer.verdict = "PreToolUse", judge(payload.fields, failure)
        elif name == "UserPromptSubmit":
            answer.warnings.append(f"this turn may not be recorded: {failure}")
    signal.setitimer(signal.ITIMER_REAL, 0)
    if output := answer.as_json(name):
        print(json.dumps(output))
    return 0


def _try_to_handle(payload: Payload, answer: Answer) -> str | None:
    """Gives the cause, if the event could not be judged in full."""
    heard_at = time.time_ns() - time.process_time_ns()
    try:
        with open(0, "rb", closefd=False) as source:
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


def _give_up(*_: object) -> None:
    raise CltreeError(f"the hook gave up after {DEADLINE_SECONDS} seconds")
