"""Talks to the user's terminal without taking its screen."""

from __future__ import annotations

import contextlib
import os
import re
import select
import signal
import sys
import termios
import time
import tty
from collections.abc import Iterator
from typing import NamedTuple

ANSWER_SECONDS = 2.0
# Every terminal answers the last query, so its answer ends the wait.
_QUERIES = "\x1b[?u\x1b[c"
_ATTRIBUTES = re.compile(rb"\x1b\[\?([\d;]*)c")


class Abilities(NamedTuple):
    kitty_keys: bool
    clipboard: bool


def has_terminal() -> bool:
    try:
        return os.isatty(1) and os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return False


def send(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


@contextlib.contextmanager
def raw_terminal() -> Iterator[None]:
    cooked = termios.tcgetattr(0)
    handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        tty.setraw(0, termios.TCSANOW)
        yield
    finally:
        with contextlib.suppress(termios.error):
            termios.tcsetattr(0, termios.TCSAFLUSH, cooked)
        signal.signal(signal.SIGTERM, handler)


def ask_abilities() -> Abilities:
    """What the terminal says that it can do. It must be in raw mode."""
    send(_QUERIES)
    answers, deadline = b"", time.monotonic() + ANSWER_SECONDS
    while not (attributes := _ATTRIBUTES.search(answers)):
        left = deadline - time.monotonic()
        if left <= 0 or not select.select([0], [], [], left)[0] or not (data := os.read(0, 4096)):
            break
        answers += data
    return Abilities(
        kitty_keys=bool(re.search(rb"\x1b\[\?\d+u", answers)),
        clipboard=attributes is not None and b"52" in attributes[1].split(b";")[1:],
    )
