"""``cltree hook``: one event on standard input."""

import os
import time

from cltree.hooks.responder import respond

_HELP = """\
usage: cltree hook

Handle one Claude Code hook event, given as JSON on standard input. The exit status is always 0.
The plugin runs this; see cltree plugin."""


def main(arguments: list[str]) -> int:
    if "-h" in arguments or "--help" in arguments or os.isatty(0):
        print(_HELP)
        return 0
    with open(0, "rb", closefd=False) as source:
        if answer := respond(source, time.time_ns() - time.process_time_ns()):
            print(answer)
    return 0
