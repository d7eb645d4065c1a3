"""Cuts output into control sequences and runs of text, many at a time."""

from __future__ import annotations

import codecs
import re

from cltree.terminal.emulator.dispatch import LONGEST_CONTROL, Dispatcher, ignore
from cltree.terminal.emulator.grid import Step
from cltree.terminal.emulator.replies import Reports
from cltree.terminal.emulator.screen import Screen

LONGEST_STRING = 1 << 20
_MOST_CACHED = 4096

# It starts with one class of characters, which lets the search skip text quickly.
# A string's closing ESC \ is a sequence of its own, which does nothing.
# The moves with which Claude Code starts each row are taken as one.
_SEQUENCE = re.compile(
    r"""( [\x00-\x1f\x7f-\x9f] (?:
        (?<=\x1b) (?:
            \[ [\x00-\x17\x19\x1c-?\x7f]*+ [@-~\x18\x1a]?+
          | \] [^\x07\x18\x1a\x1b]* [\x07\x18\x1a]?
          | Ptmux; (?: [^\x18\x1a\x1b]++ | \x1b\x1b )*+ (?: \x1b\Z | [\x18\x1a] )?
          | [PX^_k] [^\x18\x1a\x1b]* [\x18\x1a]?
          | [\x00-\x17\x19\x1c-/\x7f]* [0-~]?
        )
      | (?<=\r) (?: \n | (?: \x1b\[ [0-9]{1,3} C )?+ \x1b\[ [0-9]{1,3} B ) |
    ))""",
    re.VERBOSE,
)
_STRING_STARTS = "]PX^_k"
_HEAD = len("\x1bPtmux;")
"""Enough of a sequence to know how it ends."""


class _Steps(dict[str, Step]):
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def __missing__(self, sequence: str) -> Step:
        step = self._dispatcher.step_for(sequence) if len(sequence) <= LONGEST_STRING else ignore
        if len(sequence) <= LONGEST_CONTROL:
            if len(self) >= _MOST_CACHED:
                self.clear()
            self[sequence] = step
        return step


class Parser:
    def __init__(self, screen: Screen, reports: Reports) -> None:
        self._screen = screen
        self._steps = _Steps(Dispatcher(screen, reports))
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self.unfinished = ""
        # The middle of a long sequence is set aside, so that it is scanned once.
        self._middle: list[str] = []
        self._middle_length = 0

    def feed(self, data: bytes) -> None:
        parts = _SEQUENCE.split(self.unfinished + self._decode(data))
        sequences, texts = parts[1::2], parts[2::2]
        is_cut = sequences and not texts[-1] and _is_unfinished(sequences[-1])
        self.unfinished = sequences.pop() if is_cut else ""
        if self._middle_length and sequences:
            sequences[0] = self._with_middle(sequences[0])
        if len(self.unfinished) > LONGEST_CONTROL:
            self._set_middle_aside()
        self._screen.draw(parts[0])
        self._screen.play(zip(map(self._steps.__getitem__, sequences), texts, strict=False))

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


def _is_unfinished(sequence: str) -> bool:
    if not sequence.startswith("\x1b") or sequence[-1] in "\x18\x1a":
        return False
    kind, last = sequence[1:2], sequence[-1]
    if kind == "[":
        return len(sequence) == 2 or not "@" <= last <= "~"
    if kind in _STRING_STARTS:
        return not (kind == "]" and last == "\a")
    return not "0" <= last <= "~"
