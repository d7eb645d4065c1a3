"""Answers the child's queries in order, asking the host what only it can know.

Programs learn that a feature is missing when a later query is answered first. The same trick is
used on the host: each query is followed by a request for device attributes.
"""

from __future__ import annotations

import asyncio
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from cltree.terminal.emulator.replies import Question, Reply

ATTRIBUTES_QUERY = "\x1b[c"
_ATTRIBUTES = re.compile(r"\x1b\[\?[0-9;]*c")
_TIMEOUT_SECONDS = 1.0
_LATEST_ANSWER_SECONDS = 5.0
_MOST_WAITING = 1024


@dataclass
class _Slot:
    reply: str | None
    to_child: Callable[[str], None]


class Queries:
    def __init__(self, loop: asyncio.AbstractEventLoop, to_host: Callable[[str], None]) -> None:
        self._loop = loop
        self._to_host = to_host
        self._slots: deque[_Slot] = deque()
        self._asked: deque[tuple[_Slot, Question]] = deque()
        self._timer: asyncio.TimerHandle | None = None
        # Queries given up on may yet be answered, and that must not close newer ones.
        self._overdue = 0
        self._overdue_until = 0.0

    def add(self, message: Reply | Question, to_child: Callable[[str], None]) -> None:
        if len(self._slots) >= _MOST_WAITING:
            self._give_up()
        slot = _Slot(message.text if isinstance(message, Reply) else None, to_child)
        self._slots.append(slot)
        if isinstance(message, Question):
            self._asked.append((slot, message))
            self._to_host(message.query + ATTRIBUTES_QUERY)
        self._release()

    def take_answer(self, text: str) -> bool:
        """Use what the host sent, and say whether it was an answer."""
        if _ATTRIBUTES.fullmatch(text):
            if self._count_overdue():
                self._overdue -= 1
            elif self._asked:
                _fall_back(*self._asked.popleft())
            self._release()
            return True
        for slot, query in self._asked:
            if slot.reply is None and re.match(query.answer_pattern, text):
                slot.reply = query.rewrite(text)
                self._release()
                return True
        return False

    def _count_overdue(self) -> int:
        if self._loop.time() > self._overdue_until:
            self._overdue = 0
        return self._overdue

    def _give_up(self) -> None:
        if not self._count_overdue():
            self._overdue_until = self._loop.time() + _LATEST_ANSWER_SECONDS
        self._overdue += len(self._asked)
        while self._asked:
            _fall_back(*self._asked.popleft())
        self._release()

    def _release(self) -> None:
        waiting = len(self._slots)
        while self._slots and (reply := self._slots[0].reply) is not None:
            self._slots.popleft().to_child(reply)
        if self._timer and (len(self._slots) < waiting or not self._asked):
            self._timer.cancel()
            self._timer = None
        if self._asked and not self._timer:
            self._timer = self._loop.call_later(_TIMEOUT_SECONDS, self._give_up)


def _fall_back(slot: _Slot, query: Question) -> None:
    if slot.reply is None:
        slot.reply = query.fallback
