"""Mouse reports: what the host sends, and what the child asked to be sent."""

from __future__ import annotations

from collections.abc import Set
from typing import NamedTuple

from cltree.terminal.emulator import modes

SHIFT, ALT, CTRL, MOTION, WHEEL = 4, 8, 16, 32, 64
LEFT, NO_BUTTON = 0, 3
WHEEL_UP, WHEEL_DOWN = WHEEL, WHEEL + 1
_USUAL_CELL_PIXELS = (8, 16)


class Mouse(NamedTuple):
    code: int
    x: int
    y: int
    is_release: bool = False

    @property
    def button(self) -> int:
        return self.code & ~(SHIFT | ALT | CTRL | MOTION)

    @property
    def is_motion(self) -> bool:
        return bool(self.code & MOTION)

    @property
    def is_wheel(self) -> bool:
        return bool(self.code & WHEEL)

    @property
    def is_press(self) -> bool:
        return not (self.is_release or self.is_motion or self.is_wheel)


def encode_mouse(event: Mouse, mode: Set[int], cell_pixels: tuple[int, int]) -> bytes:
    """The report for a child in these modes; empty if it did not ask for such events."""
    code, x, y = event.code, event.x + 1, event.y + 1
    if modes.MOUSE_PRESSES in mode:
        if not event.is_press:
            return b""
        code = event.button
    elif event.is_motion:
        is_wanted_drag = modes.MOUSE_DRAGS in mode and event.button != NO_BUTTON
        if not (is_wanted_drag or modes.MOUSE_MOVES in mode):
            return b""
    elif mode.isdisjoint(modes.MOUSE_TRACKING):
        return b""

    if modes.MOUSE_PIXELS in mode:
        width, height = cell_pixels if all(cell_pixels) else _USUAL_CELL_PIXELS
        x, y = event.x * width + width // 2, event.y * height + height // 2
    if modes.MOUSE_SGR in mode or modes.MOUSE_PIXELS in mode:
        return f"\x1b[<{code};{x};{y}{'m' if event.is_release else 'M'}".encode()
    if event.is_release:
        code = code - event.button + NO_BUTTON
    if modes.MOUSE_URXVT in mode:
        return f"\x1b[{code + 32};{x};{y}M".encode()
    encoding, largest = ("utf-8", 2015) if modes.MOUSE_UTF8 in mode else ("latin-1", 223)
    if max(code, x, y) > largest:
        return b""
    return b"\x1b[M" + "".join(chr(value + 32) for value in (code, x, y)).encode(encoding)
