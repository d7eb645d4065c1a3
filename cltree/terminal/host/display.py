"""Everything that goes to the host: the pane, the app's drawing, modes and messages."""

from __future__ import annotations

import asyncio
import re
from collections import deque

from cltree.terminal.host.mirror import HostModes, switch_modes, wanted_modes
from cltree.terminal.host.notifications import is_alert, named, wants_reply
from cltree.terminal.host.tty import Tty
from cltree.terminal.pane.pane import Pane
from cltree.terminal.pane.writer import Writer

FRAME_SECONDS = 1 / 60
_LARGEST_BACKLOG = 4 << 20
_MOST_HELD_ALERTS = 16
_ENDINGS = {"\x1b]9;4;": "\x1b]9;4;0;\a", "\x1b]7501;": "\x1b]7501;state=clear\a"}
# A title, a folder, progress or a status, as opposed to something that happens, such as a bell.
_STATE = re.compile(r"(?:\x1b+Ptmux;)*\x1b+\](?:[0127]|9;4|7501);")
_SUBTASK = re.compile(r"\]7501(?:;|;.*[:;])id=")
_GNU_SCREEN = re.compile(r"\x1b\[>83;(\d{1,9});")
_FIRST_SCREEN_TO_HOLD_ESCAPE = 40700
_FIRST_TITLE = "\x1b[23;0t\x1b[22;0t"


class Display:
    pane: Pane

    def __init__(self, loop: asyncio.AbstractEventLoop, tty: Tty) -> None:
        self._loop = loop
        self._tty = tty
        self._writer = Writer(loop, tty.output_fd, self.paint)
        self._has_side_margins = False
        self.is_host_measured = False
        self._modes = HostModes()
        self._cursor = ""
        self._endings: set[str] = set()
        self._held_alerts: deque[str] = deque(maxlen=_MOST_HELD_ALERTS)
        self._avoids_mouse = False
        self._next_paint = 0.0
        self._paint_timer: asyncio.TimerHandle | None = None
        self.visible_columns = 0
        """Fewer than the pane has while the tree's border is dragged over it; none if covered."""
        self.has_keyboard = True

    def take(self, probe: str) -> None:
        self._tty.take()
        self.send(probe)
        self._modes, self._cursor = HostModes(), ""
        self.pane.painter.forget()
        self.paint()
        while self._held_alerts:
            self.send(self._held_alerts.popleft())

    def give_back(self) -> None:
        if self._tty.is_taken:
            self.send(switch_modes(self._modes, HostModes()) + "".join(self._endings))
            self._tty.write_now(self._writer.take_backlog())
            self._tty.give_back()

    def switch_to(self, pane: Pane) -> None:
        self.pane = pane
        pane.painter.forget()
        self.send(_FIRST_TITLE + "".join(self._endings))
        self._endings.clear()
        for text in pane.host_state.values():
            self.send(text)

    def pass_on(self, pane: Pane, text: str) -> None:
        """A pane out of view may notify the user, but its state waits until it is on show."""
        state = _STATE.match(text)
        if state and not _SUBTASK.search(text):
            pane.host_state.pop(state[0], None)  # The order matters: OSC 0 covers OSC 1 and 2.
            pane.host_state[state[0]] = text
        if pane is self.pane:
            self.send(text)
        elif not state:
            self.send(named(text, pane.name))

    def send(self, text: str) -> None:
        """Pass on something that draws nothing, such as a title or a query."""
        if not (self._tty.is_taken or is_alert(text)):
            return
        if not self._tty.is_taken and wants_reply(text):  # The editor would read that as keys.
            self._held_alerts.append(text)
        elif len(self._writer.backlog) < _LARGEST_BACKLOG:
            self._endings.update(end for start, end in _ENDINGS.items() if text.startswith(start))
            self._writer.write(text.encode("utf-8", "replace"))

    def note_side_margins(self, answer: str) -> None:
        """Take the host's report on mode 69. Only a mode that can be switched is of use."""
        self._has_side_margins = answer.endswith((";1$y", ";2$y"))

    def note_terminal_type(self, answer: str) -> None:
        """While the mouse is on, GNU screen holds Esc until the next key. Esc matters more."""
        if (found := _GNU_SCREEN.match(answer)) and int(found[1]) >= _FIRST_SCREEN_TO_HOLD_ESCAPE:
            self._avoids_mouse = True
            self.paint()

    def hurry(self) -> None:
        """Paint the next output at once: it answers a key."""
        self._next_paint = 0.0

    def paint_soon(self) -> None:
        if self._loop.time() >= self._next_paint:
            self.paint()
        elif not self._paint_timer:
            self._paint_timer = self._loop.call_at(self._next_paint, self.paint)

    def paint(self, app_output: str = "", overdraws_pane: bool = False) -> None:
        if self._paint_timer:
            self._paint_timer.cancel()
            self._paint_timer = None
        # A slow host gets fewer frames, not late ones: the writer calls again when it is empty.
        if not self._tty.is_taken or (self._writer.backlog and not app_output):
            return
        if overdraws_pane or not self.visible_columns:
            self.pane.painter.forget()
        drawing, cursor = app_output, "\x1b[?25l"
        if self.visible_columns:
            frame = self.pane.viewport.linked_frame()
            rows = frame.rows
            if self.visible_columns < len(rows[0].cells):
                rows = [row.part(0, self.visible_columns) for row in rows]
            self.pane.painter.has_side_margins = self._has_side_margins
            self.pane.painter.is_host_measured = self.is_host_measured
            drawing += self.pane.painter.paint(rows)
            x, y = frame.cursor
            shown = frame.is_cursor_visible and self.has_keyboard
            cursor = f"\x1b[{y + 1};{x + 1}H\x1b[?25{'h' if shown else 'l'}"
        modes = wanted_modes(self.pane.terminal.screen, has_keyboard=self.has_keyboard)
        if self._avoids_mouse:
            modes = modes._replace(mouse_moves=False, no_mouse=True)
        output = switch_modes(self._modes, modes)
        if drawing:
            output += f"\x1b[?2026h\x1b[?25l{drawing}{cursor}\x1b[?2026l"
        elif cursor != self._cursor:
            output += cursor
        self._modes, self._cursor = modes, cursor
        if output:
            self._writer.write(output.encode("utf-8", "replace"))
            self._next_paint = self._loop.time() + FRAME_SECONDS
