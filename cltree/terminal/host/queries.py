"""Answers the child's queries in order, asking the host what only it can know.

Programs learn that a feature is missing when a later query is answered first. The same trick is
used on the host: each question is followed by a request for device attributes.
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
    question: Question


class Questions:
    def __init__(
        self,
        loop: asyncio.AbstractEventLoop,
        to_host: Callable[[str], None],
        to_child: Callable[[str], None],
    ) -> None:
        self._loop = loop
        self._to_host = to_host
        self._to_child = to_child
        self._slots: deque[_Slot | Reply] = deque()
        self._asked: deque[_Slot] = deque()
        self._timer: asyncio.TimerHandle | None = None
        # Questions given up on may yet be answered, and that must not close newer ones.
        self._overdue = 0
        self._overdue_until = 0.0

    def add(self, message: Reply | Question) -> None:
        if len(self._slots) >= _MOST_WAITING:
            self._give_up()
        if isinstance(message, Reply):
            self._slots.append(message)
        else:
            slot = _Slot(None, message)
            self._slots.append(slot)
            self._asked.append(slot)
            self._to_host(message.query + ATTRIBUTES_QUERY)
        self._release()

    def take_answer(self, report: str) -> bool:
        """Use a report from the host, and say whether it was an answer."""
        if _ATTRIBUTES.fullmatch(report):
            if self._count_overdue():
                self._overdue -= 1
            elif self._asked and (slot := self._asked.popleft()).reply is None:
                slot.reply = slot.question.fallback
            self._release()
            return True
        for slot in self._asked:
            if slot.reply is None and re.match(slot.question.answer_pattern, report):
                slot.reply = slot.question.rewrite(report)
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
        for slot in self._asked:
            if slot.reply is None:
                slot.reply = slot.question.fallback
        self._asked.clear()
        self._release()

    def _release(self) -> None:
        waiting = len(self._slots)
        while self._slots:
            first = self._slots[0]
            reply = first.text if isinstance(first, Reply) else first.reply
            if reply is None:
                break
            self._slots.popleft()
            self._to_child(reply)
        if self._timer and (len(self._slots) < waiting or not self._asked):
            self._timer.cancel()
            self._timer = None
        if self._asked and not self._timer:
            self._timer = self._loop.call_later(_TIMEOUT_SECONDS, self._give_up)
