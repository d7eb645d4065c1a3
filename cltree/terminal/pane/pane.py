"""One child and its screen. It runs, and is answered, whether or not it is on show.

``paste``, ``view``, ``frame`` and ``transcript`` are for any thread. The rest is the loop's.
"""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, TypeVar

from cltree.terminal.emulator import modes
from cltree.terminal.emulator.cells import simple_cells
from cltree.terminal.emulator.terminal import Frame, Terminal
from cltree.terminal.emulator.widths import Widths
from cltree.terminal.pane.child import Child, Size
from cltree.terminal.pane.encoding import transcript
from cltree.terminal.pane.painter import Painter
from cltree.terminal.pane.thread import LoopThread
from cltree.terminal.pane.viewport import Viewport
from cltree.terminal.pane.writer import Writer

SYNCHRONISED_TIMEOUT = 1.0
SHORTEST_WIDTH_SECONDS = 0.25
_STEPS_PER_READ = 16
_LARGEST_REPLY_BACKLOG = 1 << 16
T = TypeVar("T")


class PaneChanged(NamedTuple):
    pane: Pane
    program_state: str = ""
    lines_above_bottom: int = 0


class ChildStopped(NamedTuple):
    """By Ctrl+Z or a signal. It stays so until it is resumed."""

    pane: Pane


class ChildEnded(NamedTuple):
    pane: Pane
    status: int


PaneEvent = PaneChanged | ChildStopped | ChildEnded


class Owner(Protocol):
    def on_output(self, pane: Pane) -> None: ...
    def on_view_moved(self, pane: Pane) -> None: ...
    def emit(self, event: PaneEvent) -> None: ...


class Pane:
    def __init__(self, child: Child, scrollback: int, thread: LoopThread, owner: Owner) -> None:
        self.child = child
        self.terminal = Terminal(child.size.columns, child.size.rows, scrollback)
        self.terminal.reports.cell_pixels = child.size.cell_pixels
        self.viewport = Viewport(self.terminal)
        self.painter = Painter()
        self.on_output: Callable[[bytes], None] | None = None
        self.name = ""
        """Its notifications carry this while it is out of view."""
        self.ended = threading.Event()
        self.host_state: dict[str, str] = {}
        """The title and the like, as the sequences that set them, for when it is on show."""
        self._thread, self._loop, self._owner = thread, thread.loop, owner
        self._writer = Writer(thread.loop, child.fd)
        self._steps: Iterator[None] | None = None
        self._knows_widths = self._is_held = False
        self._frame_timer: asyncio.TimerHandle | None = None
        self._timed_frame = 0
        self._resize_timer: asyncio.TimerHandle | None = None
        self._next_width = 0.0
        self._reported = PaneChanged(self)

    def paste(self, text: str) -> None:
        def send() -> None:
            # Outside brackets, a line break would be Enter.
            has_brackets = bool(self.as_paste(b""))
            self.write(self.as_paste((text if has_brackets else text.replace("\n", " ")).encode()))
            if self.viewport.follow():
                self.show_view()

        self._thread.call(send)

    def view(self, action: Callable[[Viewport], T]) -> T:
        """Scroll or search, and wait for the result."""
        result = self._thread.call(action, self.viewport).result()
        self._thread.call(self.show_view)
        return result

    def frame(self) -> Frame:
        """What the child has drawn, wherever the user has scrolled to."""
        return self._thread.call(self.terminal.frame).result()

    def transcript(self) -> bytes:
        """The screen, to print in the shell once the child has stopped or ended."""
        return transcript(self.terminal.screen.rows).encode()

    def start(self) -> None:
        self._loop.add_reader(self.child.fd, self._read_output)
        self._loop.add_reader(self.child.status_fd, self._read_status)

    def set_widths(self, widths: Widths) -> None:
        """Until this is called, output stops at the first text whose width could be in doubt."""
        self.terminal.screen.widths, self._knows_widths = widths, True
        if self._is_held and not self.ended.is_set():
            self._is_held = False
            self._loop.add_reader(self.child.fd, self._read_output)
            self._step()

    def as_paste(self, data: bytes) -> bytes:
        is_bracketed = modes.BRACKETED_PASTE in self.terminal.screen.mode
        return b"\x1b[200~%b\x1b[201~" % data if is_bracketed else data

    def write(self, data: bytes) -> None:
        if not self.ended.is_set():
            self._writer.write(data)

    def reply(self, text: str) -> None:
        if len(self._writer.backlog) < _LARGEST_REPLY_BACKLOG:
            self.write(text.encode())

    def resize(self, size: Size) -> None:
        """A width lasts long enough to be noticed: one that came and went unseen would leave the
        screen cropped, with no redraw. A height cannot wait, as the host has no rows to spare."""
        if self._resize_timer:
            self._resize_timer.cancel()
            self._resize_timer = None
        screen = self.terminal.screen
        if (size.columns, size.rows) != (screen.columns, screen.lines):
            if size.rows == screen.lines and self._loop.time() < self._next_width:
                self._resize_timer = self._loop.call_at(self._next_width, self._resize_late, size)
                return
            self._next_width = self._loop.time() + SHORTEST_WIDTH_SECONDS
            distance = self.viewport.lines_above_bottom
            self.viewport.follow()
            self.terminal.resize(size.columns, size.rows)
            self.viewport.scroll(-distance)
        self.terminal.reports.cell_pixels = size.cell_pixels
        self.child.resize(size)

    def _resize_late(self, size: Size) -> None:
        self.resize(size)
        self.show_view()

    def release(self) -> None:
        """Once it has ended and is out of view, only its last screen is of any use."""
        if not self.child.is_closed:
            self._loop.remove_reader(self.child.fd)
            self.child.close()
        self.viewport, self.painter = Viewport(self.terminal), Painter()
        self.terminal.screen.history.clear()

    def show_view(self) -> None:
        self._owner.on_view_moved(self)
        self._report()

    def _read_output(self) -> None:
        """Called while there is output. Long output takes several turns of the loop."""
        if not self._steps and self._start_feeding():
            if self._is_held:
                self._loop.remove_reader(self.child.fd)
            else:
                self._step()

    def _start_feeding(self) -> bool:
        data = self.child.read(self.terminal.step_bytes * _STEPS_PER_READ)
        if data is None:
            self._loop.remove_reader(self.child.fd)
        elif data:
            self._steps = self.terminal.feed_in_steps(data)
            if not self._knows_widths:
                self._is_held |= simple_cells(data.decode(errors="ignore")) is None
            self.viewport.note_output()
            if self.on_output:
                self.on_output(data)
        return bool(data)

    def _step(self) -> None:
        steps, self._steps = self._steps, None
        if steps and next(steps, True) is None:
            self._steps = steps
            self._loop.call_soon(self._step)
        self._time_frame()
        self._owner.on_output(self)
        self._report()

    def _finish_output(self) -> None:
        for _ in range(128):  # More than a PTY holds, yet bounded if something still writes.
            while self._steps:
                self._step()
            if not self._start_feeding():
                return

    def _time_frame(self) -> None:
        terminal = self.terminal
        is_same_frame = terminal.is_mid_frame and terminal.frames_begun == self._timed_frame
        if self._frame_timer and not is_same_frame:
            self._frame_timer.cancel()
            self._frame_timer = None
        if terminal.is_mid_frame and not self._frame_timer:
            self._timed_frame = terminal.frames_begun
            self._frame_timer = self._loop.call_later(SYNCHRONISED_TIMEOUT, self._abandon_frame)

    def _abandon_frame(self) -> None:
        self._frame_timer = None
        self.terminal.abandon_frame()
        self.show_view()

    def _report(self) -> None:
        state = self.terminal.reports.program_state
        now = PaneChanged(self, state, self.viewport.lines_above_bottom)
        if now != self._reported:
            self._reported = now
            self._owner.emit(now)

    def _read_status(self) -> None:
        if os.read(self.child.status_fd, 64):
            self._finish_output()
            self._owner.emit(ChildStopped(self))
            return
        self._loop.remove_reader(self.child.status_fd)
        os.close(self.child.status_fd)
        try:
            self._finish_output()
        finally:
            self._writer.take_backlog()
            self.ended.set()
            self._owner.emit(ChildEnded(self, self.child.wait()))
