"""Tells from the screen whether Claude Code is at its prompt, as it reports no state for menus.

It leaves the terminal's cursor, though hidden, on whatever takes the keys.
"""

from __future__ import annotations

import re

from cltree.terminal.emulator.terminal import Frame

_RULE = "─"
_INDENT = "  "
_SCROLLED = re.compile(r"─+ ↑")
_PLAIN_AND_REVERSE = ("", "7")
_WAY_OUT = re.compile(r"\besc to (cancel|close|go back)\b", re.IGNORECASE)


def is_at_prompt(frame: Frame) -> bool:
    """The prompt is a box between two rules. Only its first row has a sign in the margin."""
    column, place = frame.cursor
    rows = [row.text() for row in frame.rows]
    above = [y for y in range(place + 1) if _is_in_margin(rows[y])]
    below = next(filter(_is_in_margin, rows[place + 1 :]), "")
    if column < len(_INDENT) or not below.startswith(_RULE):
        return False
    if not above:  # It is taller than the screen. A menu's cursor would be on a coloured pointer.
        return any(style in _PLAIN_AND_REVERSE for style in frame.rows[place].styles[column:][:1])
    first = above[-1]
    if rows[first].startswith(_RULE):
        return bool(_SCROLLED.match(rows[first]))
    return first > 0 and rows[first - 1].startswith(_RULE)


def shows_a_menu(frame: Frame) -> bool:
    """By the hint at its foot."""
    rows = [text for row in frame.rows if (text := row.text())]
    return bool(_WAY_OUT.search(" ".join(" ".join(rows[-2:]).split())))


def _is_in_margin(row: str) -> bool:
    return bool(row) and not row.startswith(_INDENT)
