"""``cltree hook``: one event on standard input. Whatever goes wrong, Claude carries on."""

import json
import os
import signal
import sys

from cltree.errors import CltreeError
from cltree.hooks.event import Event
from cltree.hooks.handlers import handle
from cltree.state import log

LARGEST_EVENT = 64 << 20
DEADLINE_SECONDS = 15
_HELP = """\
usage: cltree hook

Handle one Claude Code hook event, given as JSON on standard input. The exit status is always 0.
The plugin runs this; see cltree plugin."""


def main(arguments: list[str]) -> int:
    if "-h" in arguments or "--help" in arguments or os.isatty(0):
        print(_HELP)
        return 0
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(DEADLINE_SECONDS)
    try:
        event = Event(json.loads(sys.stdin.buffer.read(LARGEST_EVENT)))
        if answer := handle(event):
            print(json.dumps({"hookSpecificOutput": {"hookEventName": event.name, **answer}}))
    except (CltreeError, OSError, ValueError) as error:
        log(f"hook: {error}")
    except Exception:
        import traceback

        log(f"hook: {traceback.format_exc()}")
    signal.alarm(0)
    return 0


def _give_up(*_: object) -> None:
    raise CltreeError(f"gave up after {DEADLINE_SECONDS} seconds")
