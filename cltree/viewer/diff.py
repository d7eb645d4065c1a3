"""The rows of a diff."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from cltree.core.diff import CONTEXT_LINES, Difference, DiffLine, FileDiff, Hunk
from cltree.core.text import BOM
from cltree.core.wording import counted, format_size
from cltree.viewer.documents import Cell, Document, View
from cltree.viewer.frame import Piece, Span
from cltree.viewer.lines import LineIndex
from cltree.viewer.sides import Side
from cltree.viewer.source import as_text
from cltree.viewer.words import changed_words, pair_lines

_KINDS = {" ": "text", "-": "removed", "+": "added", "@": "rule", "\\": "note", ":": "gap"}
LONGEST_CHANGE = 50_000
"""Words are not compared in a run of changed lines with more characters than this."""

_Row = tuple[DiffLine, ...]
"""One line, or side by side a removed one and an added one."""


def diff_document(
    path: str,
    subject: str,
    before: bytes | None,
    after: bytes | None,
    *,
    modes: tuple[int, int] = (0, 0),
    old_path: str = "",
) -> Document:
    """The hunks are those of `FileDiff` on the bytes. A mode of zero is unknown."""
    event = "created" if before is None else "deleted" if after is None else ""
    facts = [f"renamed from {old_path}"] if old_path not in ("", path) else []
    if all(modes) and modes[0] != modes[1]:
        facts.append(f"mode {modes[0]:o} → {modes[1]:o}")
    if before == after:
        message = ", ".join(facts) or ("there is no such file" if after is None else "no changes")
        return Document(message[0].upper() + message[1:], subject)
    subject = " · ".join(filter(None, (event, subject)))
    old, new = as_text(before or b""), as_text(after or b"")
    if old is None or new is None:
        sizes = " → ".join(format_size(len(data)) for data in (before, after) if data is not None)
        message = f"A binary file was {event or 'changed'}: {sizes}"
        return Document(", ".join([message, *facts]), subject)
    if not before and not after:
        return Document(f"An empty file was {event}", subject)
    diff = FileDiff(before or b"", after or b"")
    was, now = Side(old_path or path, old, diff.old), Side(path, new, diff.new)
    if before and after and was.encoding != now.encoding:
        facts.append(f"{was.encoding} → {now.encoding}")
    return DiffDocument(subject, facts, was, now, diff.hunks())


class DiffDocument(Document):
    def __init__(
        self, subject: str, facts: list[str], old: Side, new: Side, hunks: list[Hunk]
    ) -> None:
        super().__init__(subject=subject)
        self.file = new.index
        self._facts, self._old, self._new, self._hunks = facts, old, new, hunks
        self._mixed: dict[Difference, bool] = {}
        self._words: dict[Difference, list[list[Span]]] = {}
        found = [difference for hunk in hunks for difference in hunk.differences]
        self.tally = (sum(len(new) for _, new in found), sum(len(old) for old, _ in found))
        self._digits = max(len(str(max(len(old.lines), len(new.lines)))), 2)
        self.folded_as = (new if new.lines else old).made_by_program()
        self._arrangement: object = None
        self.arrange(View())

    def arrange(self, view: View) -> bool:
        # A created or deleted file would leave one half empty.
        is_split = view.is_side_by_side and bool(self._old.lines and self._new.lines)
        arrangement = (is_split, view.context, sorted(self.remarks), self.folded_as)
        if arrangement == self._arrangement:
            return False
        self._arrangement, self._is_split = arrangement, is_split
        self._rows: list[_Row] = [(DiffLine("\\", -1, 0),)] * bool(self._facts)
        self._rules: list[int] = []
        self.hunks = list(self._add_hunks(view.context))
        self.rows = LineIndex("".join(self._row_text(row) + "\n" for row in self._rows))
        return True

    def kind(self, row: int) -> str:
        return _KINDS.get(self._rows[row][0].sign, "fold")

    def cells(self, row: int) -> Sequence[Cell]:
        first, *rest = self._rows[row]
        length, digits = self.rows.length(row), self._digits
        before = f"{first.old + 1 if first.sign in ' -' else '':>{digits}}"
        last = self._rows[row][-1]
        after = f"{last.new + 1 if last.sign in ' +' else '':>{digits}}"
        if not self._is_split:
            return [Cell(self.kind(row), f"{before} {after}", 0, length)]
        if first.sign not in " -+":
            return [Cell(self.kind(row), before, 0, length)]
        if first.sign == " ":
            return [Cell("text", before, 0, length), Cell("text", after, 0, length)]
        edge = len(self._text(first)) if rest else length
        return [
            Cell("removed", before, 0, edge) if first.sign == "-" else Cell("absent", before),
            Cell("added", after, (edge + 1) * len(rest), length)
            if last.sign == "+"
            else Cell("absent", after),
        ]

    def spans(self, row: int, kind: str) -> Sequence[Span]:
        sign, old, new, difference = self._rows[row][-(kind == "added")]
        if kind not in ("text", "added", "removed"):
            return ()
        spans = self._old.syntax.spans(old) if sign == "-" else self._new.syntax.spans(new)
        if not difference:
            return spans
        if self._shows_mark(self._rows[row][-(kind == "added")]):
            spans = [(0, 1, "changed"), *((a + 1, b + 1, role) for a, b, role in spans)]
        if not (words := self._changed_words(difference)):
            return spans
        if sign == "-":
            return [*spans, *words[old - difference.old.start]]
        return [*spans, *words[len(difference.old) + new - difference.new.start]]

    def title(self, row: int) -> Sequence[Piece]:
        index = self.hunk_at(row)
        old, new = self._hunks[index].differences[0]
        name = self._new.function_at(new.start) if new else self._old.function_at(old.start)
        heading = list(self.headings.get(index, ()))
        if not name or self.folded_as:
            return heading
        return [*heading, *[(" · ", "comment")] * bool(heading), (name, "function")]

    def remarks_under(self, row: int) -> Sequence[str]:
        sign, _, new, _ = self._rows[row][-1]
        return self.remarks.get(new, ()) if sign in " +" else ()

    def line_at(self, row: int) -> int:
        return self._rows[row][-1].new

    def row_of(self, line: int) -> int:
        row = bisect_left(range(len(self._rows)), line, key=self.line_at)
        while row < len(self._rows) - 1 and self._rows[row][0].sign in "@:\\":
            row += 1
        return row

    def lines_in(self, first: int, last: int) -> tuple[int, int] | None:
        if not self.file or self.folded_as:
            return None
        shown, end = [row[-1] for row in self._rows[first : last + 1]], len(self.file) - 1
        difference = shown[0].difference
        if kept := [each.new for each in shown if each.sign in " +"]:
            lines = kept[0], kept[-1]
        elif difference and difference.new:
            lines = difference.new[0], difference.new[-1]
        else:  # Removed lines are not on disk, so the two around the gap stand for them.
            lines = max(shown[0].new - 1, 0), shown[0].new
        return min(lines[0], end), min(lines[1], end)

    def changes_in(self, rows: range) -> tuple[set[int], set[int]]:
        lines = [line for row in rows for line in self._rows[row]]
        removed = {line.old for line in lines if line.sign == "-"}
        return removed, {line.new for line in lines if line.sign == "+"}

    def hunk_at(self, row: int) -> int:
        return max(bisect_right(self._rules, row) - 1, 0)

    def position(self, row: int) -> str:
        return f"hunk {self.hunk_at(row) + 1:,} of {len(self._hunks):,}"

    def _add_hunks(self, context: int) -> Iterator[range]:
        rows, size, done = self._rows, len(self._new.lines), 0
        if self.folded_as:
            self._rules.append(len(rows))
            rows += [(DiffLine("@", 0, 0),), (DiffLine("…", 0, 0),)]
            yield range(len(rows) - 1, len(rows))
            return
        remarked = sorted(self.remarks)

        def add_unchanged(lines: Sequence[int], shift: int) -> None:
            for line in lines:
                if rows[-1][0].sign != "@" and line > self.line_at(len(rows) - 1) + 1:
                    rows.append((DiffLine(":", 0, line),))
                rows.append((DiffLine(" ", line + shift, line),))

        def with_remarks(start: int, stop: int, shown: range) -> list[int]:
            among = remarked[bisect_left(remarked, start) : bisect_left(remarked, stop)]
            return sorted({*among, *shown})

        for hunk, following in zip_longest(self._hunks, self._hunks[1:]):
            old, new = hunk.differences[0]
            above = with_remarks(done, new.start, range(max(new.start - context, done), new.start))
            self._rules.append(len(rows))
            rows.append((DiffLine("@", 0, above[0] if above else new.start),))
            add_unchanged(above, old.start - new.start)
            start, done = len(rows), new.start
            for difference in hunk.differences:
                old, new = difference
                add_unchanged(range(done, new.start), old.start - new.start)
                self._add_difference(difference)
                done = new.stop
            yield range(start, len(rows))
            # The next hunk keeps its usual context, however much this one asks for.
            limit = following.new.start if following else size
            below = range(done, min(done + context, limit))
            if following:
                limit = min(max(limit + CONTEXT_LINES - context, below.stop), limit)
            add_unchanged(with_remarks(done, limit, below), old.stop - new.stop)
            done = limit

    def _add_difference(self, difference: Difference) -> None:
        old, new = difference
        removed = [DiffLine("-", at, new.start, difference) for at in old]
        added = [DiffLine("+", old.stop, at, difference) for at in new]
        sides = [(removed, self._old, old), (added, self._new, new)]
        notes = [
            [(lines[-1]._replace(sign="\\"),)] if lines and side.lines[at[-1]][-1:] != "\n" else []
            for lines, side, at in sides
        ]
        if not self._is_split:
            self._rows += [*zip(removed), *notes[0], *zip(added), *notes[1]]
            return
        is_even = len(old) == len(new)
        alike = [] if is_even else pair_lines(*self._sides(difference))
        last = max(new.stop - 1, new.start)
        for (x, y), (x_end, y_end) in pairwise([(0, 0), *alike, (len(old), len(new))]):
            for one, other in zip_longest(removed[x:x_end], added[y:y_end]):
                alone = one and one._replace(new=min(new.start + y_end, last))
                self._rows.append(tuple(filter(None, (one, other) if other else (alone,))))
        self._rows += [(note._replace(new=self._rows[-1][-1].new),) for (note,) in notes[0]]
        self._rows += notes[1]

    def _row_text(self, row: _Row) -> str:
        return "\0".join(map(self._text, row))

    def _text(self, line: DiffLine) -> str:
        sign, old, new, difference = line
        if sign == "\\":
            if not difference:
                return " · ".join(self._facts).replace("\n", "\\n")
            return "no line end" + self._is_split * (" before" if old in difference.old else " now")
        if sign == "…":
            added, removed = self.tally or (0, 0)
            hunks = counted(len(self._hunks), "hunk")
            return f"{self.folded_as}, folded: +{added:,} −{removed:,} in {hunks}"
        if sign in "@:":
            return ""
        text = self._old.lines[old] if sign == "-" else self._new.lines[new]
        if text.endswith("\r\n"):
            text = text[:-2] + "␍" * bool(difference and self._mixes_ends(difference))
        return BOM * self._shows_mark(line) + text.removesuffix("\n")

    def _shows_mark(self, line: DiffLine) -> bool:
        """A byte-order mark shows where only one side has it."""
        if self._old.has_mark == self._new.has_mark or not (self._old.lines and self._new.lines):
            return False
        if self._old.has_mark:
            return line.sign == "-" and not line.old
        return line.sign == "+" and not line.new

    def _mixes_ends(self, difference: Difference) -> bool:
        if difference not in self._mixed:
            lines = [line for side in self._sides(difference) for line in side if "\n" in line]
            self._mixed[difference] = len({line.endswith("\r\n") for line in lines}) > 1
        return self._mixed[difference]

    def _sides(self, difference: Difference) -> tuple[list[str], list[str]]:
        old, new = difference
        return self._old.lines[old.start : old.stop], self._new.lines[new.start : new.stop]

    def _changed_words(self, difference: Difference) -> list[list[Span]]:
        if difference not in self._words:
            old, new = self._sides(difference)
            is_worthwhile = old and new and sum(map(len, old + new)) <= LONGEST_CHANGE
            if is_worthwhile:
                old[0] = BOM * self._shows_mark(DiffLine("-", difference.old.start, 0)) + old[0]
                new[0] = BOM * self._shows_mark(DiffLine("+", 0, difference.new.start)) + new[0]
            self._words[difference] = changed_words(old, new) if is_worthwhile else []
        return self._words[difference]
