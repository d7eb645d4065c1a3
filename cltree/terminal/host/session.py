"""Joins host, child and screen on a thread of their own, so that nothing else can delay a key.

The public methods may be called from any thread. Events reach the listener on the session's.
"""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import os
import selectors
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from cltree.core import state
from cltree.settings.keymap import Keymap
from cltree.terminal.emulator import modes
from cltree.terminal.emulator.replies import ForHost
from cltree.terminal.emulator.terminal import Terminal
from cltree.terminal.host.display import Display
from cltree.terminal.host.input import Input, InputDecoder, Report
from cltree.terminal.host.painter import transcript
from cltree.terminal.host.queries import Questions
from cltree.terminal.host.router import Routed, Router
from cltree.terminal.host.tty import Host, Size
from cltree.terminal.pane.child import Child
from cltree.terminal.pane.viewport import Viewport
from cltree.terminal.pane.writer import Writer

_STEPS_PER_READ = 16
_LARGEST_REPLY_BACKLOG = 1 << 16
T = TypeVar("T")


class PaneChanged(NamedTuple):
    program_state: str = ""
    lines_above_bottom: int = 0


class ChildStopped(NamedTuple):
    """By Ctrl+Z or a signal. It stays so until it is resumed."""


class ChildEnded(NamedTuple):
    status: int


Event = Routed | PaneChanged | ChildStopped | ChildEnded


class Session:
    def __init__(self, host: Host, child: Child, terminal: Terminal, keymap: Keymap) -> None:
        self.host, self.child, self.terminal = host, child, terminal
        self.on_output: Callable[[bytes], None] | None = None
        # Unlike kqueue and poll, select works on every kind of terminal device on macOS.
        self._loop = loop = asyncio.SelectorEventLoop(selectors.SelectSelector())
        loop.set_exception_handler(self._survive)
        self._thread = threading.Thread(target=loop.run_forever, name="pane", daemon=True)
        self._viewport = Viewport(terminal)
        self._display = Display(loop, host, terminal, self._viewport)
        self._router = Router(terminal, self._viewport, keymap, self._emit)
        self._questions = Questions(loop, self._display.send, self._reply)
        self._decoder = InputDecoder()
        self._to_child = Writer(loop, child.fd)
        self._input_timer: asyncio.TimerHandle | None = None
        self._steps: Iterator[None] | None = None
        self._unheard: list[Event] = []
        self._listener: Callable[[Event], object] = self._unheard.append
        self._pane = PaneChanged()
        self._ended = threading.Event()

    def start(self) -> None:
        self._loop.add_reader(self.child.fd, self._read_output)
        self._loop.add_reader(self.child.news_fd, self._read_news)
        self._thread.start()
        self.take_host()

    def close(self) -> int:
        """End the child if it still runs, give the host back, and return the child's status."""
        self._call(self.child.hang_up)
        self._ended.wait()
        self.give_host_back()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        return self.child.wait()

    def listen(self, listener: Callable[[Event], object]) -> None:
        def switch() -> None:
            self._listener = listener
            while self._unheard:
                listener(self._unheard.pop(0))

        self._call(switch)

    def take_host(self) -> None:
        self._call(self._display.take_host)
        self._call(self._loop.add_reader, self.host.input_fd, self._read_input)

    def give_host_back(self) -> None:
        """Returns once the terminal is the shell's again. The child runs on unseen."""
        self._call(self._loop.remove_reader, self.host.input_fd)
        self._call(self._display.give_host_back).result()

    def leave_transcript(self) -> None:
        """Print the screen in the shell, once the child has stopped or ended."""
        self.host.write_now(transcript(self.terminal.screen.rows).encode())

    def arrange(self, size: Size, *, visible_columns: int, has_keyboard: bool) -> None:
        def apply() -> None:
            screen = self.terminal.screen
            if (size.columns, size.rows) != (screen.columns, screen.lines):
                distance = self._viewport.lines_above_bottom
                self._viewport.follow()
                self.terminal.resize(size.columns, size.rows)
                self._viewport.scroll(-distance)
            self.terminal.reports.cell_pixels = size.cell_pixels
            self.child.resize(size)
            self._display.visible_columns = visible_columns
            self._router.is_pane_visible = visible_columns > 0
            self._display.has_keyboard = has_keyboard
            self._router.give_keyboard(has_keyboard)
            self._router.has_moved_view = True
            self._after_routing()

        self._call(apply)

    def resume_input(self) -> None:
        self._call(self._router.resume)
        self._call(self._after_routing)

    def paste(self, text: str) -> None:
        self._call(self._router.paste, text.encode())
        self._call(self._after_routing)

    def draw(self, app_output: str, overdraws_pane: bool) -> None:
        self._call(self._display.paint, app_output, overdraws_pane)

    def send_to_host(self, text: str) -> None:
        self._call(self._display.send, text)

    def view(self, action: Callable[[Viewport], T]) -> T:
        """Scroll or search, and wait for the result."""
        result = self._call(action, self._viewport).result()
        self._call(self._display.paint)
        self._call(self._report_pane)
        return result

    def _call(self, function: Callable[..., T], *args: Any) -> concurrent.futures.Future[T]:
        future: concurrent.futures.Future[T] = concurrent.futures.Future()

        def run() -> None:
            try:
                future.set_result(function(*args))
            except Exception as error:
                future.set_exception(error)
                raise

        self._loop.call_soon_threadsafe(run)
        return future

    def _survive(self, _loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        error = context.get("exception")
        state.log("".join(traceback.format_exception(error)) if error else context["message"])

    def _emit(self, event: Event) -> None:
        self._listener(event)

    def _read_input(self) -> None:
        data = b""
        with contextlib.suppress(OSError):
            data = os.read(self.host.input_fd, 1 << 16)
        if data:
            self._route(self._decoder.feed(data))
        else:  # The terminal has closed.
            self._loop.remove_reader(self.host.input_fd)
            self.child.hang_up()

    def _route(self, tokens: list[Input]) -> None:
        self._router.route(token for token in tokens if not isinstance(token, Report))
        self._after_routing()
        for token in tokens:
            if isinstance(token, Report) and not self._questions.take_answer(token.text):
                self._pass_on_news(token.text)
        if self._input_timer:
            self._input_timer.cancel()
            self._input_timer = None
        if timeout := self._decoder.timeout:
            self._input_timer = self._loop.call_later(timeout, self._flush_input)

    def _flush_input(self) -> None:
        self._route(self._decoder.flush())

    def _pass_on_news(self, report: str) -> None:
        wants_theme = modes.THEME_EVENTS in self.terminal.screen.mode
        if report.startswith("\x1b]99;") or (wants_theme and report.startswith("\x1b[?997;")):
            self._reply(report)

    def _after_routing(self) -> None:
        router = self._router
        if router.for_child:
            self._to_child.write(bytes(router.for_child))
            router.for_child.clear()
            self._display.hurry()
        if router.has_moved_view:
            router.has_moved_view = False
            self._display.paint()
            self._report_pane()

    def _reply(self, text: str) -> None:
        if len(self._to_child.backlog) < _LARGEST_REPLY_BACKLOG:
            self._to_child.write(text.encode())

    def _read_output(self) -> None:
        """Called while there is output. Long output takes several turns of the loop."""
        if not self._steps and self._start_feeding():
            self._step()

    def _start_feeding(self) -> bool:
        data = self.child.read(self.terminal.step_bytes * _STEPS_PER_READ)
        if data is None:
            self._loop.remove_reader(self.child.fd)
        elif data:
            self._steps = self.terminal.feed_in_steps(data)
            self._viewport.note_output()
            if self.on_output:
                self.on_output(data)
        return bool(data)

    def _step(self) -> None:
        steps, self._steps = self._steps, None
        if steps and next(steps, True) is None:
            self._steps = steps
            self._loop.call_soon(self._step)
        self._display.paint_soon()
        for message in self.terminal.take_messages():
            if isinstance(message, ForHost):
                self._display.send(message.text)
            else:
                self._questions.add(message)
        self._report_pane()

    def _finish_output(self) -> None:
        for _ in range(128):  # More than a PTY holds, yet bounded if something still writes.
            while self._steps:
                self._step()
            if not self._start_feeding():
                return

    def _report_pane(self) -> None:
        pane = PaneChanged(self.terminal.reports.program_state, self._viewport.lines_above_bottom)
        if pane != self._pane:
            self._pane = pane
            self._emit(pane)

    def _read_news(self) -> None:
        if os.read(self.child.news_fd, 64):
            self._finish_output()
            self._emit(ChildStopped())
            return
        self._loop.remove_reader(self.child.news_fd)
        try:
            self._finish_output()
        finally:
            self._ended.set()
            self._emit(ChildEnded(self.child.wait()))
