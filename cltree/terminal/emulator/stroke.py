"""A row's worth of output, worked out once and stamped whenever it comes again.

Claude Code places every word by column, and sends most rows many times as a reply scrolls. A stroke
is the output between two carriage returns, if it does no more than go down and draw on one row.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from cltree.terminal.emulator.cells import simple_cells
from cltree.terminal.emulator.style import Style, apply_sgr, erased

LONGEST_STROKE = 1024
MOST_STROKES = 256
_MOST_ERASURES = 2
"""Three bytes ask for a row of cells, which the cache would have to hold."""

_TEXT = r"[^\x00-\x1f\x7f-\x9f]*+"
_PART = re.compile(rf"\x1b\[([0-9]{{0,4}}(?=[BCG])|[0-9;]{{0,99}}(?=m)|0?(?=K))(.)({_TEXT})")
_STROKE = re.compile(rf"(\n?)({_TEXT})(?:{_PART.pattern})*+")

Run = tuple[slice, list[str], list[Style]]


class Stroke(NamedTuple):
    starts_new_line: bool
    rows_down: int
    runs: list[Run]
    erases_to_end: bool
    end: int
    """The cursor's column afterwards, or the width if a wrap is pending."""
    pen: Style
    is_ascii: bool


@lru_cache(maxsize=MOST_STROKES)
def work_out(output: str, pen: Style, columns: int) -> Stroke | None:
    """What the output does from the first column, or None if it is no stroke."""
    if not (whole := _STROKE.fullmatch(output)):
        return None
    runs: list[Run] = []
    x, rows_down, erasures = 0, 0, 0
    for parameters, final, text in [("", "G", whole[2]), *_PART.findall(output)]:
        if final == "m":
            pen = apply_sgr(pen, parameters)
        elif final == "K":
            if x < columns:
                if (erasures := erasures + 1) > _MOST_ERASURES:
                    return None
                runs.append(_run(x, [" "] * (columns - x), erased(pen)))
        elif final == "B":
            if runs:
                return None
            rows_down += int(parameters or 0) or 1
        else:
            x = min((x if final == "C" else -1) + (int(parameters or 0) or 1), columns - 1)
        if text:
            cells = list(text) if text.isascii() else simple_cells(text)
            if cells is None or x + len(cells) > columns:
                return None
            runs.append(_run(x, cells, pen))
            x += len(cells)
    return Stroke(bool(whole[1]), rows_down, runs, erasures > 0, x, pen, output.isascii())


def _run(x: int, cells: list[str], style: Style) -> Run:
    return slice(x, x + len(cells)), cells, [style] * len(cells)
