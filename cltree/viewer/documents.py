"""The rows that stand for a file: its lines, its bytes, or only a message."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cltree.core.diff import CONTEXT_LINES
from cltree.core.text import TextFile
from cltree.core.wording import counted, format_size
from cltree.viewer.frame import Piece, Span
from cltree.viewer.lines import LineIndex
from cltree.viewer.source import encoding_label
from cltree.viewer.syntax import Syntax

DUMPED_BYTES = 64_000
_BYTES_IN_ROW = 8


class View(NamedTuple):
    """The user's choices, which last from file to file."""

    wraps_diffs: bool = True
    wraps_files: bool = False
    is_side_by_side: bool = False
    context: int = CONTEXT_LINES
    renders_markdown: bool = False


class Cell(NamedTuple):
    """A row, or one half of it, and where that lies in the row's text."""

    kind: str
    numbers: str
    start: int = 0
    end: int = 0


class Document:
    """Rows and the file's lines are both counted from zero."""

    def __init__(self, placeholder: str = "", subject: str = "") -> None:
        self.placeholder, self.subject = placeholder, subject
        self.rows = self.file = LineIndex("")
        self.hunks: Sequence[range] = ()
        """The rows of each, from its first change to its last."""
        self.tally: tuple[int, int] | None = None
        self.headings: Mapping[int, Sequence[Piece]] = {}
        """By hunk."""
        self.remarks: Mapping[int, Sequence[str]] = {}
        """By line of the new file."""
        self.is_prose = False
        """Then its rows always wrap."""
        self.folded_as = ""
        """What kind of file it is, while its hunks are hidden."""

    def annotate(
        self, headings: Mapping[int, Sequence[Piece]], remarks: Mapping[int, Sequence[str]]
    ) -> None:
        self.headings, self.remarks = headings, remarks

    def arrange(self, view: View) -> bool:
        """Make the rows suit the view and the remarks, and say whether they changed."""
        return False

    def cells(self, row: int) -> Sequence[Cell]:
        return [Cell(self.kind(row), self.numbers(row), 0, self.rows.length(row))]

    def title(self, row: int) -> Sequence[Piece]:
        """Of a rule."""
        return ()

    def remarks_under(self, row: int) -> Sequence[str]:
        return self.remarks.get(row, ())

    def changes_in(self, rows: range) -> tuple[set[int], set[int]]:
        """The removed lines and the added ones."""
        return set(), set()

    def kind(self, row: int) -> str:
        return "text"

    def numbers(self, row: int) -> str:
        return ""

    def spans(self, row: int, kind: str) -> Sequence[Span]:
        return ()

    def line_at(self, row: int) -> int:
        return row

    def row_of(self, line: int) -> int:
        return line

    def lines_in(self, first: int, last: int) -> tuple[int, int] | None:
        """The first and last lines on disk that these rows stand for."""
        return (first, last) if self.file else None

    def hunk_at(self, row: int) -> int:
        return 0

    def position(self, row: int) -> str:
        return ""


class TextDocument(Document):
    def __init__(self, path: str, text: TextFile) -> None:
        super().__init__("This file is empty")
        self.rows = self.file = LineIndex(text.text)
        self._syntax = Syntax(path, self.file)
        self.subject = " · ".join(filter(None, (self._syntax.language, encoding_label(text))))

    def numbers(self, row: int) -> str:
        return str(row + 1).rjust(max(len(str(len(self.rows))), 2))

    def spans(self, row: int, kind: str) -> Sequence[Span]:
        return self._syntax.spans(row)

    def position(self, row: int) -> str:
        return f"line {row + 1:,} of {len(self.rows):,}"


class ByteDocument(Document):
    def __init__(self, data: bytes) -> None:
        super().__init__(subject=f"binary · {format_size(len(data))}")
        self._size, rows = len(data), []
        for start in range(0, min(len(data), DUMPED_BYTES), _BYTES_IN_ROW):
            part = data[start : start + _BYTES_IN_ROW]
            letters = "".join(chr(byte) if 32 <= byte < 127 else "·" for byte in part)
            rows.append(f"{part.hex(' '):{3 * _BYTES_IN_ROW}} {letters}")
        self.rows = LineIndex("\n".join(rows))

    def numbers(self, row: int) -> str:
        return f"{row * _BYTES_IN_ROW:04x}"

    def spans(self, row: int, kind: str) -> Sequence[Span]:
        return [(3 * _BYTES_IN_ROW, 4 * _BYTES_IN_ROW + 1, "string")]

    def position(self, row: int) -> str:
        is_cut = self._size > DUMPED_BYTES
        return f"the first {format_size(DUMPED_BYTES)}" if is_cut else counted(self._size, "byte")
