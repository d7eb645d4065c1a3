"""Checks colour, Shift+Enter and the clipboard. In tmux, its settings decide the last two."""

from __future__ import annotations

import os
import shutil
import sys

from cltree.doctor.check import Check
from cltree.doctor.probe import Abilities, ask_abilities, has_terminal, raw_terminal
from cltree.doctor.tmux import check_tmux


def check_terminal() -> list[Check]:
    if os.environ.get("TMUX"):
        return [_check_colour(), *check_tmux()]
    if not has_terminal():
        names = ("colour", "shift-enter", "clipboard")
        return [Check(name, "skipped", "needs a terminal") for name in names]
    with raw_terminal():
        abilities = ask_abilities()
    checks = [_check_colour(), _check_shift_enter(abilities), _check_clipboard(abilities)]
    if "STY" in os.environ:
        detail = "off in GNU screen 4.7 and later, which would hold back Esc"
        checks.append(Check("mouse", "warning", detail, "use the keys, or run cltree in tmux"))
    return checks


def _check_colour() -> Check:
    term = os.environ.get("TERM", "")
    if os.environ.get("NO_COLOR"):
        return Check("colour", "ok", "off, as NO_COLOR asks")
    if os.environ.get("COLORTERM") in ("truecolor", "24bit"):
        return Check("colour", "ok", "true colour")
    if "256color" in term or term.endswith(("kitty", "ghostty", "direct")):
        return Check("colour", "ok", "256 colours or more")
    fix = "if your terminal has more, export TERM=xterm-256color"
    if os.environ.get("TMUX"):
        fix = "add to tmux.conf: set -g default-terminal tmux-256color"
    return Check("colour", "warning", f"TERM={term} promises 16 colours at most", fix)


def _check_shift_enter(abilities: Abilities) -> Check:
    if abilities.kitty_keys:
        return Check("shift-enter", "ok", "by the kitty keyboard protocol")
    fix = "use Ctrl+J for a new line, or have Shift+Enter send ESC CR"
    detail = "it may arrive as Enter; see with cltree doctor --keys"
    return Check("shift-enter", "warning", detail, fix)


def _check_clipboard(abilities: Abilities) -> Check:
    if abilities.clipboard:
        return Check("clipboard", "ok", "by OSC 52")
    fix = "allow OSC 52 in your terminal's settings"
    tools = (
        (sys.platform == "darwin", "pbcopy"),
        ("WAYLAND_DISPLAY" in os.environ, "wl-copy"),
        ("DISPLAY" in os.environ, "xclip"),
    )
    usable = [tool for applies, tool in tools if applies and "SSH_CONNECTION" not in os.environ]
    if found := next(filter(shutil.which, usable), None):
        return Check("clipboard", "ok", f"by {found}")
    if usable:
        fix += f", or install {usable[0]}"
    return Check("clipboard", "warning", "needs OSC 52, which the terminal does not confirm", fix)
