"""Textual's link to the terminal. Textual only draws, through the host terminal."""

from __future__ import annotations

from collections.abc import Callable

from textual import events
from textual.driver import Driver

from cltree.terminal.host import mouse
from cltree.terminal.host.mouse import Mouse
from cltree.terminal.host.terminal import HostTerminal
from cltree_widgets.tree_text import UNCOUNTED_CELL

_WHEELS = (
    events.MouseScrollUp,
    events.MouseScrollDown,
    events.MouseScrollLeft,
    events.MouseScrollRight,
)


def driver_for(host: HostTerminal, take_overdrawn: Callable[[], bool]) -> type[Driver]:
    pending: list[str] = []

    class HostDriver(Driver):
        def write(self, data: str) -> None:
            pending.append(data)

        def flush(self) -> None:
            host.draw("".join(pending).replace(UNCOUNTED_CELL, ""), take_overdrawn())
            pending.clear()

        def start_application_mode(self) -> None:
            """The terminal was taken before Textual was imported."""

        def disable_input(self) -> None:
            """Input never passes through Textual."""

        def stop_application_mode(self) -> None:
            host.give_back()  # Now, as Textual may be about to print an error.

    return HostDriver


def mouse_event(event: Mouse) -> events.MouseEvent:
    kind: type[events.MouseEvent]
    if event.is_wheel:
        kind, button = _WHEELS[event.button & 3], 0
    else:
        kind = events.MouseUp if event.is_release else events.MouseDown
        kind, button = events.MouseMove if event.is_motion else kind, (event.button + 1) & 3
    shift, alt, ctrl = (bool(event.code & bit) for bit in (mouse.SHIFT, mouse.ALT, mouse.CTRL))
    return kind(None, event.x, event.y, 0, 0, button, shift, alt, ctrl)
