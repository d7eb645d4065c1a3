"""Which turn and step wrote each line of a file."""

from __future__ import annotations

import os
from typing import NamedTuple

from cltree.core.diff import differences, split_lines
from cltree.core.errors import CltreeError
from cltree.turns.disk import Disk
from cltree.turns.model import ABSENT, CLAUDE, GIT, OUTSIDE, UNSURE
from cltree.turns.records import Records, unpack
from cltree.turns.steps import shown_steps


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
    rows = records.database.run(
        "SELECT old, new, author, turn, step, prompt, conversation FROM changes JOIN turns"
        f" ON turns.checkout = changes.checkout AND number = turn WHERE changes.{records.own}"
        " AND path = ? AND old != new AND (author IN (?, ?, ?) OR conversation = '') ORDER BY id",
        *(os.fsencode(path), CLAUDE, UNSURE, GIT),
    ).fetchall()
    blobs = [unpack(side).blob for row in rows for side in row[:2]]
    contents = records.checkout.repository.store.read([blob for blob in blobs if blob])
    versions = (next(contents) if blob else b"" for blob in blobs)
    lines, numbers = _Lines(), dict[int, dict[int, int]]()
    for _, _, author, turn, step, prompt, conversation in rows:
        lines.become(next(versions), Origin())
        if not conversation:
            lines.become(next(versions), None)
        elif author == GIT:
            lines.become(next(versions), Origin(GIT))
        else:
            if turn not in numbers:
                steps = enumerate(shown_steps(records, turn), 1)
                numbers[turn] = {calls[0].lead: number for number, calls in steps}
            lines.become(
                next(versions), Origin(author, turn, numbers[turn].get(step), prompt.decode())
            )
    lines.become(data, Origin())
    return lines.origins


class _Lines:
    def __init__(self) -> None:
        self.origins: list[Origin] = []
        self._lines: list[bytes] = []
        self._removed: dict[bytes, Origin] = {}

    def become(self, data: bytes, origin: Origin | None) -> None:
        """With no origin it is a restore, and the lines that return have their old ones."""
        lines, origins, done = split_lines(data), [], 0
        for old, new in differences(self._lines, lines):
            origins += self.origins[done : old.start]
            origins += [origin or self._removed.get(lines[at], Origin()) for at in new]
            self._removed |= {self._lines[at]: self.origins[at] for at in old}
            done = old.stop
        self._lines, self.origins = lines, origins + self.origins[done:]
