"""Which turn and step wrote each line of a file."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Generic, NamedTuple, TypeVar

from cltree.core.diff import differences, split_lines
from cltree.core.errors import CltreeError
from cltree.turns.disk import Disk
from cltree.turns.model import ABSENT, CLAUDE, GIT, OUTSIDE, UNSURE
from cltree.turns.records import Records, unpack
from cltree.turns.steps import shown_steps

Label = TypeVar("Label")


class Origin(NamedTuple):
    author: str = OUTSIDE
    turn: int | None = None
    step: int | None = None
    prompt: str = ""

    @property
    def label(self) -> str:
        if not self.turn:
            return "git" * (self.author == GIT)
        return f"turn {self.turn}{f'.{self.step}' * bool(self.step)}{'?' * (self.author == UNSURE)}"


class Write(NamedTuple):
    old: str
    new: str
    prompt: str
    author: str
    turn: int
    step: int | None
    conversation: str
    """Empty for a restore."""
    knew: str | None


def blame(records: Records, path: str) -> list[tuple[bytes, Origin]]:
    """For the file as it is on the disk."""
    version, data = Disk(records.checkout.root).read(path)
    if not version.blob:
        is_folder = os.path.isdir(os.path.join(records.checkout.root, path))
        missing = "it is a folder" if is_folder else "there is no such file"
        raise CltreeError(f"cannot blame {path}: {missing if version == ABSENT else version[2]}")
    if b"\0" in data:
        raise CltreeError(f"cannot blame {path}: it is binary")
    return list(zip(split_lines(data), origins(records, path, data), strict=True))


def origins(records: Records, path: str, data: bytes) -> list[Origin]:
    """One for each line of `data`, which is a version of the file later than all on record."""
    writes = writes_of(records, path)
    blobs = [blob for write in writes for blob in write[:2]]
    contents = records.checkout.repository.store.read([blob for blob in blobs if blob])
    versions = (next(contents) if blob else b"" for blob in blobs)
    lines, numbers = Lines(Origin()), cache(partial(step_numbers, records))
    for write in writes:
        origin = Origin(write.author, write.turn, numbers(write.turn).get(write.step), write.prompt)
        lines.become(next(versions))
        if write.conversation:
            lines.become(next(versions), Origin(GIT) if write.author == GIT else origin)
        else:
            lines.go_back(next(versions))
    lines.become(data)
    return lines.labels


def step_numbers(records: Records, turn: int) -> dict[int | None, int]:
    return {calls[0].lead: number for number, calls in enumerate(shown_steps(records, turn), 1)}


def writes_of(records: Records, path: str) -> list[Write]:
    """By Claude, git and restores, oldest first. What lies between them came from outside."""
    rows = records.database.run(
        "SELECT old, new, prompt, author, turn, step, conversation, knew FROM changes JOIN turns"
        f" ON turns.checkout = changes.checkout AND number = turn WHERE changes.{records.own}"
        " AND path = ? AND old != new AND (author IN (?, ?, ?) OR conversation = '') ORDER BY id",
        *(os.fsencode(path), CLAUDE, UNSURE, GIT),
    )
    return [
        Write(unpack(old).blob, unpack(new).blob, prompt.decode(), *rest)
        for old, new, prompt, *rest in rows
    ]


class Lines(Generic[Label]):
    """A file through its versions, with a label on each line."""

    def __init__(self, outside: Label) -> None:
        self.lines: list[bytes] = []
        self.labels: list[Label] = []
        self.removers: dict[bytes, Label] = {}
        """By a line's text, the label of the change that last took it out."""
        self._outside, self._removed = outside, dict[bytes, Label]()

    def become(self, data: bytes, label: Label | None = None) -> None:
        self.change(data, lambda old: label or self._outside)

    def go_back(self, data: bytes) -> None:
        """The lines that a restore brings back have their old labels."""
        self.change(data, lambda old: self._outside, self._removed)

    def change(
        self, data: bytes, judge: Callable[[range], Label], kept: Mapping[bytes, Label] = {}
    ) -> None:
        """`judge` labels each difference, by the lines that it replaces."""
        lines, labels, done = split_lines(data), [], 0
        for old, new in differences(self.lines, lines):
            label = judge(old)
            labels += [*self.labels[done : old.start], *(kept.get(lines[n], label) for n in new)]
            for at in old:
                self._removed[self.lines[at]], self.removers[self.lines[at]] = (
                    self.labels[at],
                    label,
                )
            done = old.stop
        self.lines, self.labels = lines, labels + self.labels[done:]
