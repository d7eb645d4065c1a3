"""Sends lines that would only flash past straight to scrollback, as the bytes they came in.

They are laid out if someone scrolls to them, and the result is the same as if they had been drawn.
"""

from __future__ import annotations

import re
from functools import partial

from cltree.terminal.emulator import modes
from cltree.terminal.emulator.parser import Parser
from cltree.terminal.emulator.replies import Reports
from cltree.terminal.emulator.row import PackedRow, Row
from cltree.terminal.emulator.screen import Screen
from cltree.terminal.emulator.scrollback import Batch
from cltree.terminal.emulator.style import Style, apply_sgr, erased
from cltree.terminal.emulator.widths import Widths

LINE_END = b"\r\n"
_LEAVES_THE_ROW = re.compile(rb"\x1b(?!\[[0-;]{0,250}+[mKGCD])")
_BYTE = rb"(?:1?\d?\d|2[0-4]\d|25[0-5])"
_RENDITION = re.compile(rb"\x1b\[([0-;]*)m")
_FOREGROUND = re.compile(rb"\x1b\[(?:3[0-79]|9[0-7]|38;(?:5|2;%b;%b);%b)m" % ((_BYTE,) * 3))
_NOT_FOREGROUND = re.compile(rb"\x1b\[(?!38;5;\d++m|38;2;\d++;\d++;\d++m|3[0-79]m)([0-;]*+)m")
_ENDLESS = 1 << 30


def skip_lines(screen: Screen, data: bytes) -> tuple[int, int]:
    """Defer the first lines of the data, which must start outside any sequence or character.

    Returns where the skipped bytes end, and where those end that must be drawn next to fill the
    screen again; or zeros.
    """
    if not _is_scrolling_plainly(screen):
        return 0, 0
    end = match.start() if (match := _LEAVES_THE_ROW.search(data)) else len(data)
    for control in b"\a\x0e\x0f":
        if (found := data.find(control, 0, end)) >= 0:
            end = found
    cut = end
    for _ in range(screen.lines):
        if (cut := data.rfind(LINE_END, 0, cut)) < 0:
            return 0, 0
    skipped = data[: cut + len(LINE_END)]

    for row in screen.rows[:-1]:
        screen.history.append(row)
    lay_out = partial(_lay_out, skipped, screen.columns, screen.pen, screen.widths)
    screen.history.defer(Batch(skipped.count(b"\n"), len(skipped), screen.columns, lay_out))
    screen.pen = _pen_after(skipped, screen.pen)
    screen.rows[-1] = Row.blank(screen.columns, erased(screen.pen))
    screen.placeholder_rows = screen.lines - 1
    return len(skipped), end


def _is_scrolling_plainly(screen: Screen) -> bool:
    return (
        not (screen.is_alternate or screen.history.is_being_read)
        and (screen.cursor.x, screen.cursor.y) == (0, screen.lines - 1)
        and (screen.top, screen.bottom) == (0, screen.lines - 1)
        and screen.quick_limit == screen.columns
        and modes.AUTOWRAP in screen.mode
        and screen.mode.isdisjoint(
            (modes.NEW_LINE, modes.REVERSE_WRAP, modes.REVERSE_WRAP_ANY_LINE)
        )
        and not screen.protection_in_use
        and screen.tabstops == set(range(8, screen.columns, 8))
        and screen.rows[-1] == Row.blank(screen.columns, erased(screen.pen))
    )


def _pen_after(data: bytes, pen: Style) -> Style:
    if b"\x1b" not in data:
        return pen
    last_reset = max(data.rfind(b"\x1b[0m"), 0)
    # A rendition only assigns attributes, so a later foreground voids all earlier ones, and of
    # equal renditions only the last counts.
    last_foreground = _FOREGROUND.search(data, max(len(data) - 512, last_reset))
    split = last_foreground.start() if last_foreground else last_reset
    renditions = _NOT_FOREGROUND.findall(data, last_reset, split) + _RENDITION.findall(data, split)
    for parameters in reversed(dict.fromkeys(reversed(renditions))):
        pen = apply_sgr(pen, parameters.decode())
    return pen


def _lay_out(data: bytes, columns: int, pen: Style, widths: Widths) -> list[PackedRow]:
    screen = Screen(columns, 1, _ENDLESS)
    screen.widths = widths
    screen.pen, screen.rows = pen, [Row.blank(columns, erased(pen))]
    Parser(screen, Reports(screen)).feed(data)
    history = screen.history
    return [history.packed(age) for age in range(history.reach(_ENDLESS), 0, -1)]
