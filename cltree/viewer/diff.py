"""The rows of a diff."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from cltree.core.diff import Difference, DiffLine, FileDiff, Hunk
from cltree.core.wording import format_size
from cltree.viewer.documents import Document
from cltree.viewer.frame import Span
from cltree.viewer.lines import LineIndex
from cltree.viewer.source import as_text, encoding_label
from cltree.viewer.syntax import Syntax
from cltree.viewer.words import changed_words

_KINDS = {" ": "text", "-": "removed", "+": "added", "@": "rule", "\\": "note"}
LONGEST_CHANGE = 50_000
"""Words are not compared in a run of changed lines with more characters than this."""


def diff_document(path: str, name: str, before: bytes | None, after: bytes | None) -> Document:
    subject = f"against {name}"
    if before == after:
        return Document("No changes" if after is not None else "There is no such file", subject)
    event = "created" if before is None else "deleted" if after is None else ""
    subject = f"{event} · {subject}" if event else subject
    old, new = as_text(before or b""), as_text(after or b"")
    if old is None or new is None:
        sizes = " → ".join(format_size(len(data)) for data in (before, after) if data is not None)
        return Document(f"A binary file was {event or 'changed'}: {sizes}", subject)
    if old.text == new.text:
        message = f"An empty file was {event}" if event else "Only the encoding has changed"
        return Document(message, subject)
    was, now = (encoding_label(side) or "UTF-8" for side in (old, new))
    if not event and was != now:
        subject = f"{was} → {now} · {subject}"
    return DiffDocument(path, subject, old.text, new.text)


class DiffDocument(Document):
    def __init__(self, path: str, subject: str, old: str, new: str) -> None:
        super().__init__(subject=subject)
        self.file = LineIndex(new)
        self._syntax = Syntax(path, self.file)
        self._diff = diff = FileDiff(old, new)
        self._rules: list[int] = []
        self._mixed: dict[Difference, bool] = {}
        self._lines: list[DiffLine] = []
        self._texts: list[str] = []
        self._words: dict[Difference, list[list[Span]]] = {}
        found, hunks = diff.differences, diff.hunks()
        self.hunks = [
            self._add_hunk(hunk, f"{number:,} of {len(hunks):,}" * (len(hunks) > 1))
            for number, hunk in enumerate(hunks, 1)
        ]
        self.rows = LineIndex("\n".join(self._texts) + "\n")
        self.tally = (sum(len(new) for _, new in found), sum(len(old) for old, _ in found))
        self._digits = max(len(str(max(len(diff.old), len(diff.new)))), 2)

    def kind(self, row: int) -> str:
        return _KINDS[self._lines[row].sign]

    def numbers(self, row: int) -> str:
        sign, old, new, _ = self._lines[row]
        before = old + 1 if sign in " -" else ""
        after = new + 1 if sign in " +" else ""
        return f"{before:>{self._digits}} {after:>{self._digits}}"

    def spans(self, row: int) -> Sequence[Span]:
        sign, old, new, difference = self._lines[row]
        if sign == " ":
            return self._syntax.spans(new)
        if not difference or not (words := self._changed_words(difference)):
            return ()
        if sign == "-":
            return words[old - difference.old.start]
        return words[len(difference.old) + new - difference.new.start]

    def line_at(self, row: int) -> int:
        return self._lines[row].new

    def row_of(self, line: int) -> int:
        row = bisect_left(self._lines, line, key=lambda each: each.new)
        return row + (row < len(self._lines) and self.kind(row) == "rule")

    def lines_in(self, first: int, last: int) -> tuple[int, int] | None:
        if not self.file:
            return None
        shown = self._lines[first : last + 1]
        if kept := [each.new for each in shown if each.sign in " +"]:
            return kept[0], kept[-1]
        difference = shown[0].difference
        if difference and difference.new:
            return difference.new[0], difference.new[-1]
        # Removed lines are not on disk, so the two around the gap stand for them.
        return max(shown[0].new - 1, 0), min(shown[0].new, len(self.file) - 1)

    def hunk_at(self, row: int) -> int:
        return max(bisect_right(self._rules, row) - 1, 0)

    def position(self, row: int) -> str:
        return f"hunk {self.hunk_at(row) + 1:,} of {len(self.hunks):,}"

    def _add_hunk(self, hunk: Hunk, title: str) -> range:
        self._rules.append(len(self._lines))
        if title:
            self._add(DiffLine("@", 0, hunk.new.start), title + "\n")
        start = len(self._lines) + hunk.differences[0].new.start - hunk.new.start
        for line in hunk.lines():
            self._add(line, self._diff.text(line))
        return range(start, len(self._lines) - hunk.new.stop + hunk.differences[-1].new.stop)

    def _add(self, line: DiffLine, text: str) -> None:
        self._lines.append(line)
        if line.difference and text.endswith("\r\n") and self._mixes_ends(line.difference):
            text = text[:-2] + "␍\n"
        self._texts.append(text.removesuffix("\n"))
        if line.difference and not text.endswith("\n"):
            self._add(DiffLine("\\", line.old, line.new), "no line end\n")

    def _mixes_ends(self, difference: Difference) -> bool:
        if difference not in self._mixed:
            lines = [line for side in self._sides(difference) for line in side if line[-1] == "\n"]
            self._mixed[difference] = len({line.endswith("\r\n") for line in lines}) > 1
        return self._mixed[difference]

    def _sides(self, difference: Difference) -> tuple[list[str], list[str]]:
        old, new = difference
        return self._diff.old[old.start : old.stop], self._diff.new[new.start : new.stop]

    def _changed_words(self, difference: Difference) -> list[list[Span]]:
        if difference not in self._words:
            old, new = self._sides(difference)
            is_worthwhile = old and new and sum(map(len, old + new)) <= LONGEST_CHANGE
            self._words[difference] = changed_words(old, new) if is_worthwhile else []
        return self._words[difference]
