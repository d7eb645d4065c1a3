"""The child's modes that only work if the host has them too."""

from __future__ import annotations

from typing import NamedTuple

from cltree.terminal.emulator import modes
from cltree.terminal.emulator.screen import Screen


class HostModes(NamedTuple):
    keyboard_flags: int = 0
    modify_other_keys: int = 0
    application_cursor: bool = False
    application_keypad: bool = False
    mouse_moves: bool = False
    focus_events: bool = False
    theme_events: bool = False
    reverse_video: bool = False
    cursor_shape: int = 0
    no_mouse: bool = False


def wanted_modes(screen: Screen, *, has_keyboard: bool) -> HostModes:
    mode = screen.mode
    return HostModes(
        screen.page.keyboard_flags[-1] if has_keyboard else 0,
        screen.modify_other_keys if has_keyboard else 0,
        has_keyboard and modes.APPLICATION_CURSOR in mode,
        has_keyboard and modes.APPLICATION_KEYPAD in mode,
        modes.MOUSE_MOVES in mode,
        modes.FOCUS_EVENTS in mode,
        modes.THEME_EVENTS in mode,
        modes.REVERSE_VIDEO in mode,
        screen.cursor_shape,
    )


def switch_modes(old: HostModes, new: HostModes) -> str:
    if old == new:
        return ""
    flags = new.keyboard_flags
    sequences = (
        ("\x1b[<u" if old.keyboard_flags else "") + (f"\x1b[>{flags}u" if flags else ""),
        f"\x1b[>4;{new.modify_other_keys}m" if new.modify_other_keys else "\x1b[>4m",
        _private(1, new.application_cursor),
        "\x1b=" if new.application_keypad else "\x1b>",
        _private(1003, new.mouse_moves) + ("" if new.mouse_moves else _private(1002, True)),
        _private(1004, new.focus_events),
        _private(2031, new.theme_events),
        _private(5, new.reverse_video),
        f"\x1b[{new.cursor_shape} q",
        _private(1000, not new.no_mouse) + _private(1002, not new.no_mouse),
    )
    return "".join(text for text, was, now in zip(sequences, old, new, strict=True) if was != now)


def _private(number: int, on: bool) -> str:
    return f"\x1b[?{number}{'h' if on else 'l'}"
