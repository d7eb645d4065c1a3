"""The rows of a diff."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from cltree.core.wording import format_size
from cltree.viewer.compare import Change, changed_words, changes, split
from cltree.viewer.frame import Span
from cltree.viewer.lines import Lines
from cltree.viewer.sheets import Sheet
from cltree.viewer.source import decode
from cltree.viewer.syntax import Syntax

CONTEXT_LINES = 3
LONGEST_CHANGE = 50_000
"""Words are not compared in a run of changed lines with more characters than this."""


class _Entry(NamedTuple):
    kind: str
    old: int
    new: int
    """For a row that is not on that side, the line that comes next there."""
    change: Change | None = None


def diff_sheet(path: str, name: str, before: bytes | None, after: bytes | None) -> Sheet:
    subject = f"against {name}"
    if before == after:
        return Sheet("No changes" if after is not None else "There is no such file", subject)
    event = "created" if before is None else "deleted" if after is None else ""
    subject = f"{event} · {subject}" if event else subject
    old, new = decode(before or b""), decode(after or b"")
    if old is None or new is None:
        sizes = " → ".join(format_size(len(data)) for data in (before, after) if data is not None)
        return Sheet(f"A binary file was {event or 'changed'}: {sizes}", subject)
    if old.text == new.text:
        message = f"An empty file was {event}" if event else "Only the encoding has changed"
        return Sheet(message, subject)
    if not event and old.encoding != new.encoding:
        subject = f"{old.encoding or 'UTF-8'} → {new.encoding or 'UTF-8'} · {subject}"
    return DiffSheet(path, subject, old.text, new.text)


class DiffSheet(Sheet):
    def __init__(self, path: str, subject: str, old: str, new: str) -> None:
        super().__init__(subject=subject)
        self.file = Lines(new)
        self._syntax = Syntax(path, self.file)
        self._old, self._new = split(old), split(new)
        self._rules: list[int] = []
        self._mixed: dict[Change, bool] = {}
        self._entries: list[_Entry] = []
        self._texts: list[str] = []
        self._words: dict[Change, list[list[Span]]] = {}
        found = changes(self._old, self._new)
        groups = _group(found)
        self.hunks = [
            self._add_hunk(group, f"{number:,} of {len(groups):,}" * (len(groups) > 1))
            for number, group in enumerate(groups, 1)
        ]
        self.rows = Lines("\n".join(self._texts) + "\n")
        self.tally = (sum(len(new) for _, new in found), sum(len(old) for old, _ in found))
        self._digits = max(len(str(max(len(self._old), len(self._new)))), 2)

    def kind(self, row: int) -> str:
        return self._entries[row].kind

    def numbers(self, row: int) -> str:
        kind, old, new, _ = self._entries[row]
        before = old + 1 if kind in ("text", "removed") else ""
        after = new + 1 if kind in ("text", "added") else ""
        return f"{before:>{self._digits}} {after:>{self._digits}}"

    def spans(self, row: int) -> Sequence[Span]:
        kind, old, new, change = self._entries[row]
        if kind == "text":
            return self._syntax.spans(new)
        if not change or not (words := self._changed_words(change)):
            return ()
        if kind == "removed":
            return words[old - change.old.start]
        return words[len(change.old) + new - change.new.start]

    def line_at(self, row: int) -> int:
        return self._entries[row].new

    def row_of(self, line: int) -> int:
        row = bisect_left(self._entries, line, key=lambda entry: entry.new)
        return row + (row < len(self._entries) and self.kind(row) == "rule")

    def lines_in(self, first: int, last: int) -> tuple[int, int] | None:
        if not self.file:
            return None
        entries = self._entries[first : last + 1]
        if kept := [entry.new for entry in entries if entry.kind in ("text", "added")]:
            return kept[0], kept[-1]
        change = entries[0].change
        if change and change.new:
            return change.new[0], change.new[-1]
        # Removed lines are not on disk, so the two around the gap stand for them.
        return max(entries[0].new - 1, 0), min(entries[0].new, len(self.file) - 1)

    def hunk_at(self, row: int) -> int:
        return max(bisect_right(self._rules, row) - 1, 0)

    def position(self, row: int) -> str:
        return f"hunk {self.hunk_at(row) + 1:,} of {len(self.hunks):,}"

    def _add_hunk(self, group: Sequence[Change], title: str) -> range:
        line = max(group[0].new.start - CONTEXT_LINES, 0)
        self._rules.append(len(self._entries))
        if title:
            self._add(_Entry("rule", 0, line), title + "\n")
        start = len(self._entries) + group[0].new.start - line
        for change in group:
            old, new = change
            self._add_context(range(line, new.start), old.start - new.start)
            for at in old:
                self._add(_Entry("removed", at, new.start, change), self._old[at])
            for at in new:
                self._add(_Entry("added", old.stop, at, change), self._new[at])
            line = new.stop
        rows = range(start, len(self._entries))
        self._add_context(range(line, min(line + CONTEXT_LINES, len(self._new))), old.stop - line)
        return rows

    def _add_context(self, lines: range, shift: int) -> None:
        for line in lines:
            self._add(_Entry("text", line + shift, line), self._new[line])

    def _add(self, entry: _Entry, line: str) -> None:
        self._entries.append(entry)
        if entry.change and line.endswith("\r\n") and self._mixes_ends(entry.change):
            line = line[:-2] + "␍\n"
        self._texts.append(line.removesuffix("\n"))
        if entry.change and not line.endswith("\n"):
            self._add(_Entry("note", entry.old, entry.new), "no line end\n")

    def _mixes_ends(self, change: Change) -> bool:
        if change not in self._mixed:
            lines = [line for side in self._sides(change) for line in side if line[-1] == "\n"]
            self._mixed[change] = len({line.endswith("\r\n") for line in lines}) > 1
        return self._mixed[change]

    def _sides(self, change: Change) -> tuple[list[str], list[str]]:
        old, new = change
        return self._old[old.start : old.stop], self._new[new.start : new.stop]

    def _changed_words(self, change: Change) -> list[list[Span]]:
        if change not in self._words:
            old, new = self._sides(change)
            is_worthwhile = old and new and sum(map(len, old + new)) <= LONGEST_CHANGE
            self._words[change] = changed_words(old, new) if is_worthwhile else []
        return self._words[change]


def _group(found: Sequence[Change]) -> list[list[Change]]:
    groups: list[list[Change]] = []
    for change in found:
        if not groups or change.new.start - groups[-1][-1].new.stop > 2 * CONTEXT_LINES:
            groups.append([])
        groups[-1].append(change)
    return groups
