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
_HEAD = len("\x1bPtmux;")
"""Enough of a sequence to know how it ends."""


class Parser:
    def __init__(self, screen: Screen, reports: Reports) -> None:
        self._draw = screen.draw
        self._dispatcher = Dispatcher(screen, reports)
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._actions: dict[str, Action] = {}
        self.unfinished = ""
        # The middle of a long sequence is set aside, so that it is scanned once.
        self._middle: list[str] = []
        self._middle_length = 0

    def feed(self, data: bytes) -> None:
        tokens = _TOKEN.findall(self.unfinished + self._decode(data))
        last, text = tokens[-1]
        self.unfinished = tokens.pop()[0] if not text and _is_unfinished(last) else ""
        if self._middle_length and tokens:
            tokens[0] = (self._with_middle(tokens[0][0]), tokens[0][1])
        if len(self.unfinished) > LONGEST_CONTROL:
            self._set_middle_aside()
        known, draw = self._actions.get, self._draw
        for sequence, text in tokens:
            (known(sequence) or self._learn(sequence))()
            if text:
                draw(text)

    def _set_middle_aside(self) -> None:
        sequence = self.unfinished
        end = len(sequence) - (len(sequence) - len(sequence.rstrip("\x1b"))) % 2
        self.unfinished = sequence[:_HEAD] + sequence[end:]
        self._middle_length += end - _HEAD
        if self._middle_length <= LONGEST_STRING:
            self._middle.append(sequence[_HEAD:end])

    def _with_middle(self, sequence: str) -> str:
        middle, length = self._middle, self._middle_length
        self._middle, self._middle_length = [], 0
        if length > LONGEST_STRING:
            return ""
        return "".join([sequence[:_HEAD], *middle, sequence[_HEAD:]])

    def _learn(self, sequence: str) -> Action:
        if len(sequence) > LONGEST_STRING:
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
