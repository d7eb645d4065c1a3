"""Cuts output into control sequences and runs of text, many at a time."""

from __future__ import annotations

import codecs
import re

from cltree.terminal.dispatch import LONGEST_CONTROL, Action, Dispatcher, ignore
from cltree.terminal.reports import Reports
from cltree.terminal.screen import Screen

LONGEST_STRING = 1 << 20
_MOST_CACHED = 4096

# A string's closing ESC \ is a sequence of its own, which does nothing.
_TOKEN = re.compile(
    r"""(
        \x1b (?:
            \[ [\x00-\x17\x19\x1c-?\x7f]* [@-~\x18\x1a]?
          | \] [^\x07\x18\x1a\x1b]* [\x07\x18\x1a]?
          | Ptmux; (?: [^\x18\x1a\x1b]++ | \x1b\x1b )*+ (?: \x1b\Z | [\x18\x1a] )?
          | [PX^_k] [^\x18\x1a\x1b]* [\x18\x1a]?
          | [\x00-\x17\x19\x1c-/\x7f]* [0-~]?
        )
      | \r\n | [\x00-\x1f\x7f-\x9f] | \A
    ) ( [^\x00-\x1f\x7f-\x9f]* )""",
    re.VERBOSE,
)
_STRING_STARTS = "]PX^_k"
_OVERFLOW = "\0\0"
"""Stands in for the start of a sequence that grew too long; nothing acts on what has it."""


class Parser:
    def __init__(self, screen: Screen, reports: Reports) -> None:
        self._draw = screen.draw
        self._dispatcher = Dispatcher(screen, reports)
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._actions: dict[str, Action] = {}
        self.unfinished = ""

    def feed(self, data: bytes) -> None:
        tokens = _TOKEN.findall(self.unfinished + self._decode(data))
        self.unfinished = ""
        last, text = tokens[-1]
        if not text and _is_unfinished(last):
            self.unfinished = _bounded(tokens.pop()[0])
        known, draw = self._actions.get, self._draw
        for sequence, text in tokens:
            (known(sequence) or self._learn(sequence))()
            if text:
                draw(text)

    def _learn(self, sequence: str) -> Action:
        if len(sequence) > LONGEST_STRING or sequence.startswith(_OVERFLOW, 2):
            return ignore
        action = self._dispatcher.action_for(sequence)
        if len(sequence) <= LONGEST_CONTROL:
            if len(self._actions) >= _MOST_CACHED:
                self._actions.clear()
            self._actions[sequence] = action
        return action


def _is_unfinished(sequence: str) -> bool:
    if not sequence.startswith("\x1b") or sequence[-1] in "\x18\x1a":
        return False
    kind, last = sequence[1:2], sequence[-1]
    if kind == "[":
        return len(sequence) == 2 or not "@" <= last <= "~"
    if kind in _STRING_STARTS:
        return not (kind == "]" and last == "\a")
    return not "0" <= last <= "~"


def _bounded(sequence: str) -> str:
    limit = LONGEST_STRING if sequence[1:2] in _STRING_STARTS else LONGEST_CONTROL
    if len(sequence) > limit or sequence.startswith(_OVERFLOW, 2):
        return sequence[:2] + _OVERFLOW
    return sequence
