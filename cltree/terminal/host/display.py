"""Everything that goes to the host: the pane, the app's drawing, modes and messages."""

from __future__ import annotations

import asyncio

from cltree.terminal.emulator.terminal import Terminal
from cltree.terminal.host.mirror import HostModes, switch_modes, wanted_modes
from cltree.terminal.host.painter import Painter
from cltree.terminal.host.tty import Host
from cltree.terminal.pane.viewport import Viewport
from cltree.terminal.pane.writer import Writer

FRAME_SECONDS = 1 / 60
SYNCHRONISED_TIMEOUT = 1.0
_LARGEST_BACKLOG = 4 << 20
_ENDINGS = {"\x1b]9;4;": "\x1b]9;4;0;\a", "\x1b]7501;": "\x1b]7501;state=clear\a"}


class Display:
    def __init__(
        self, loop: asyncio.AbstractEventLoop, host: Host, terminal: Terminal, viewport: Viewport
    ) -> None:
        self._loop = loop
        self._host = host
        self._terminal = terminal
        self._viewport = viewport
        self._writer = Writer(loop, host.output_fd, self.paint)
        self._painter = Painter()
        self._modes = HostModes()
        self._cursor = ""
        self._endings: set[str] = set()
        self._next_paint = 0.0
        self._paint_timer: asyncio.TimerHandle | None = None
        self._frame_timer: asyncio.TimerHandle | None = None
        self._timed_frame = 0
        self.visible_columns = terminal.screen.columns
        """Fewer than the pane has while the tree's border is dragged over it; none if covered."""
        self.has_keyboard = True

    def take_host(self) -> None:
        self._host.take()
        self._modes, self._cursor = HostModes(), ""
        self._painter.forget()
        self.paint()

    def give_host_back(self) -> None:
        if self._host.is_taken:
            self.send(switch_modes(self._modes, HostModes()) + "".join(self._endings))
            self._host.write_now(self._writer.take_backlog())
            self._host.give_back()

    def send(self, text: str) -> None:
        """Pass on something that draws nothing, such as a title or a query."""
        if self._host.is_taken and len(self._writer.backlog) < _LARGEST_BACKLOG:
            self._endings.update(end for start, end in _ENDINGS.items() if text.startswith(start))
            self._writer.write(text.encode("utf-8", "replace"))

    def hurry(self) -> None:
        """Paint the next output at once: it answers a key."""
        self._next_paint = 0.0

    def paint_soon(self) -> None:
        self._time_frame()
        if self._loop.time() >= self._next_paint:
            self.paint()
        elif not self._paint_timer:
            self._paint_timer = self._loop.call_at(self._next_paint, self.paint)

    def paint(self, app_output: str = "", overdraws_pane: bool = False) -> None:
        if self._paint_timer:
            self._paint_timer.cancel()
            self._paint_timer = None
        # A slow host gets fewer frames, not late ones: the writer calls again when it is empty.
        if not self._host.is_taken or (self._writer.backlog and not app_output):
            return
        if overdraws_pane or not self.visible_columns:
            self._painter.forget()
        drawing, cursor = app_output, "\x1b[?25l"
        if self.visible_columns:
            frame = self._viewport.frame()
            rows = frame.rows
            if self.visible_columns < len(rows[0].cells):
                rows = [row.part(0, self.visible_columns) for row in rows]
            drawing += self._painter.paint(rows)
            x, y = frame.cursor
            shown = frame.is_cursor_visible and self.has_keyboard
            cursor = f"\x1b[{y + 1};{x + 1}H\x1b[?25{'h' if shown else 'l'}"
        modes = wanted_modes(self._terminal.screen, has_keyboard=self.has_keyboard)
        output = switch_modes(self._modes, modes)
        if drawing:
            output += f"\x1b[?2026h\x1b[?25l{drawing}{cursor}\x1b[?2026l"
        elif cursor != self._cursor:
            output += cursor
        self._modes, self._cursor = modes, cursor
        if output:
            self._writer.write(output.encode("utf-8", "replace"))
            self._next_paint = self._loop.time() + FRAME_SECONDS

    def _time_frame(self) -> None:
        terminal = self._terminal
        is_same_frame = terminal.is_mid_frame and terminal.frames_begun == self._timed_frame
        if self._frame_timer and not is_same_frame:
            self._frame_timer.cancel()
            self._frame_timer = None
        if terminal.is_mid_frame and not self._frame_timer:
            self._timed_frame = terminal.frames_begun
            self._frame_timer = self._loop.call_later(SYNCHRONISED_TIMEOUT, self._abandon_frame)

    def _abandon_frame(self) -> None:
        self._frame_timer = None
        self._terminal.abandon_frame()
        self.paint()
