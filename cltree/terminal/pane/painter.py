"""Turns frames into output for the host, whose top left corner the pane occupies.

The pane is painted past Textual's compositor. That is several times faster, and the child's
colours, underlines and links arrive exactly as it sent them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, count
from operator import ne

from cltree.terminal.emulator.row import Row
from cltree.terminal.pane.encoding import NEEDS_CARE, confined, encode, extent

_MOVE_BYTES = 6
_SCROLL_BYTES = 40


class _Line:
    """A row on the host. Equal rows share one, so a row that moves is encoded once."""

    __slots__ = ("_encoded", "_is_host_measured", "end", "is_narrow", "needs_care", "row", "text")

    def __init__(self, row: Row, text: str, is_host_measured: bool = False) -> None:
        self.row, self.text, self.end = row, text, extent(row, text)
        self._is_host_measured = is_host_measured
        wide = 0 if (is_ascii := text.isascii()) else row.cells.count("")
        has_clusters = len(text) + wide != len(row.cells)
        self.needs_care = has_clusters or not (is_ascii or NEEDS_CARE.search(text) is None)
        self.is_narrow = not (wide or self.needs_care)
        """Every terminal puts its cells in the same columns, so a part can be painted alone."""
        self._encoded = ""

    def encoded(self) -> str:
        if not self._encoded:
            cells, end = self.row.cells, self.end + self.needs_care
            if self.needs_care:
                cells = confined(self.row, self.text, is_host_measured=self._is_host_measured)
            self._encoded = encode(cells, self.row.styles[:end])
        return self._encoded


class Painter:
    def __init__(self) -> None:
        self.has_side_margins = False
        """Whether the host can scroll the pane's columns and leave the tree's."""
        self.is_host_measured = False
        """Whether the cells are as wide as the host said that it draws them."""
        self._rows: Sequence[Row] = ()
        self._lines: list[_Line] = []
        self._is_on_host = False

    def forget(self) -> None:
        """Something else has drawn over the pane. Its lines stay encoded, for when it is back."""
        self._is_on_host = False

    def paint(self, rows: Sequence[Row]) -> str:
        width = len(rows[0].cells)
        if len(rows) != len(self._rows) or width != len(self._rows[0].cells):
            self._rows, self._lines = (), []
        old, new = self._lines if self._is_on_host else [], self._lines_of(rows)
        self._rows, self._lines, self._is_on_host = rows, new, True
        if old == new:
            return ""
        output, last = _scroll(old, new, width) if old and self.has_side_margins else "", -2
        for y, line in enumerate(new):
            if not old or line is not old[y]:
                x, text = _repaint(old[y] if old else None, line)
                if text:
                    output += "\r\x1b[B" if (x, y) == (0, last + 1) else f"\x1b[{y + 1};{x + 1}H"
                    output, last = output + text, y
        return output

    def _lines_of(self, rows: Sequence[Row]) -> list[_Line]:
        known = {line.text: line for line in self._lines}
        lines = []
        for y, row in enumerate(rows):
            if self._rows and row is self._rows[y]:
                lines.append(self._lines[y])
                continue
            line = known.get(text := "".join(row.cells))
            if not line or line.row != row:
                line = known[text] = _Line(row, text, self.is_host_measured)
            lines.append(line)
        return lines


def _scroll(old: list[_Line], new: list[_Line], width: int) -> str:
    """Move rows on the host, and in ``old``, if that costs less than painting them.

    It goes by what the rows hold, as Claude Code often scrolls by drawing them all again.
    """
    places = {line: y for y, line in enumerate(old)}
    savings: Counter[int] = Counter()
    for y, line in enumerate(new):
        if line is not old[y] and line in places:
            savings[places[line] - y] += line.end
    if not any(savings.values()) or width < 2:
        return ""
    up = max(savings, key=savings.__getitem__)
    stayed = range(max(-up, 0), len(new) - max(up, 0))
    moved = [y for y in stayed if new[y] is old[y + up] and new[y] is not old[y]]
    top, end = moved[0] + min(up, 0), moved[-1] + max(up, 0) + 1
    blanks = [_Line(Row.blank(width), " " * width)] * abs(up)
    after = old[top + up : end] + blanks if up > 0 else blanks + old[top : end + up]
    if _cost(after, new[top:end]) + _SCROLL_BYTES >= _cost(old[top:end], new[top:end]):
        return ""
    old[top:end] = after
    margins = f"\x1b[?69h\x1b[1;{width}s\x1b[{top + 1};{end}r\x1b[{top + 1}H"
    return f"{margins}\x1b[{abs(up)}{'M' if up > 0 else 'L'}\x1b[r\x1b[s\x1b[?69l"


def _cost(old: list[_Line], new: list[_Line]) -> int:
    return sum(now.end + _MOVE_BYTES for was, now in zip(old, new, strict=True) if was is not now)


def _repaint(old: _Line | None, new: _Line) -> tuple[int, str]:
    """The column to start from, and what to send from there."""
    row, width = new.row, len(new.row.cells)
    if new.needs_care:
        return 0, f"\x1b[{width}X{new.encoded()}"
    if not (old and old.is_narrow and new.is_narrow):
        return 0, new.encoded() + _erase(width - new.end)
    if old.end != new.end and old.text[:_MOVE_BYTES] != new.text[:_MOVE_BYTES]:
        return 0, new.encoded() + _erase(old.end - new.end)
    start = _first_difference(old.text, new.text, width)
    start = _first_difference(old.row.styles[:start], row.styles, start)
    if start == width:
        return 0, ""
    end = new.end
    if old.end == end:
        same = _first_difference(old.text[:end][::-1], new.text[:end][::-1], end)
        if same > _MOVE_BYTES:
            styles = (reversed(each.row.styles[end - same : end]) for each in (old, new))
            end -= _first_difference(next(styles), next(styles), same)
    if start < _MOVE_BYTES and end == new.end:
        return 0, new.encoded() + _erase(old.end - end)
    text = encode(row.cells[start:end], row.styles[start:end])
    return start, text + _erase(old.end - max(start, new.end))


def _first_difference(old: Iterable[str], new: Iterable[str], otherwise: int) -> int:
    return next(compress(count(), map(ne, old, new)), otherwise)


def _erase(cells: int) -> str:
    return f"\x1b[{cells}X" if cells > 0 else ""
