"""Wrap rows again at another width."""

from __future__ import annotations

from collections.abc import Iterable

from cltree.terminal.emulator.row import Row

Position = tuple[int, int]


def reflow(
    rows: Iterable[Row], columns: int, cursor: Position = (0, 0)
) -> tuple[list[Row], Position]:
    """Return the new rows, and the (x, y) of the cell that the cursor was on."""
    result: list[Row] = []
    line = Row([], [])
    moved, offset = (0, 0), None
    is_open = False

    def close_line(length: int) -> None:
        nonlocal moved
        start = 0
        while True:
            end = start + columns
            if end < length and not line.cells[end]:
                end -= 1  # A wide character moves whole to the next row.
            is_last = end >= length
            if offset is not None and start <= offset:
                moved = (offset - start, len(result))
            wrapped = 0 if is_last else end - start
            result.append(Row(line.cells[start:end], line.styles[start:end], wrapped).fit(columns))
            if is_last:
                return
            start = end

    for y, row in enumerate(rows):
        start = len(line.cells)
        if y == cursor[1]:
            offset = start + cursor[0]
        is_open = bool(row.wrapped)
        # What was written over the gap that a wrapped wide character left belongs to the line.
        used = max(row.wrapped, row.length())
        line.cells += row.cells[: used if is_open else None]
        line.styles += row.styles[: used if is_open else None]
        if not is_open:
            close_line(max(start + used, min(offset or 0, len(line.cells))))
            line, offset = Row([], []), None
    if is_open:
        close_line(len(line.cells))
    return result, moved
