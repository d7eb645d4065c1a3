"""What ``HostTerminal`` does on the loop's thread: share one terminal among the panes."""

from __future__ import annotations

import asyncio
import contextlib
import os
import select
from collections.abc import Callable

from cltree.settings.keymap import Keymap
from cltree.terminal.emulator import modes
from cltree.terminal.emulator.replies import ForHost, Question
from cltree.terminal.host.colours import HostColours, ask_colours
from cltree.terminal.host.display import Display
from cltree.terminal.host.input import HostReply, Input, InputDecoder
from cltree.terminal.host.probe import WidthProbe
from cltree.terminal.host.queries import Queries
from cltree.terminal.host.router import Routed, Router
from cltree.terminal.host.tty import Tty
from cltree.terminal.pane.child import Child, Size
from cltree.terminal.pane.pane import ChildEnded, Pane, PaneEvent
from cltree.terminal.pane.thread import LoopThread

_NOTIFICATION = "\x1b]99;"
_VERSION = "\x1bP>|"
_SIDE_MARGINS = Question("\x1b[?69$p", r"\x1b\[\?69;")
_TERMINAL_TYPE = Question("\x1b[>c", r"\x1b\[>[0-9;]*c")
Event = Routed | PaneEvent | HostColours


class Multiplexer:
    def __init__(self, tty: Tty, keymap: Keymap) -> None:
        self.thread = LoopThread()
        self._tty, self._loop = tty, self.thread.loop
        self.display = Display(self._loop, tty)
        self._router = Router(keymap, self.emit)
        self._queries = Queries(self._loop, self.display.send)
        self._probe = WidthProbe(self._loop, self._share_widths)
        self._decoder = InputDecoder()
        self._input_timer: asyncio.TimerHandle | None = None
        self._running: list[Pane] = []
        self._last_to_notify: Pane | None = None
        self._size: Size | None = None
        # tmux may use this name too, and STY does not cross ssh, so only an answer can tell.
        self._may_be_screen = os.getenv("TERM", "").startswith("screen") or "STY" in os.environ
        self._unheard: list[Event] = []
        self._listener: Callable[[Event], object] = self._unheard.append

    def open(self, child: Child, scrollback: int, banner: str) -> Pane:
        """Called from another thread."""
        pane = Pane(child, scrollback, self.thread, self)
        pane.terminal.feed(banner.replace("\n", "\r\n").encode())
        if not (self._running or self.thread.is_alive()):
            self._router.pane = self.display.pane = pane
            self.display.visible_columns = child.size.columns
        self._running.append(pane)
        self.thread.call(self._share_widths)
        self.thread.call(pane.start)
        return pane

    def hang_up(self) -> list[Pane]:
        for pane in self._running:
            pane.child.hang_up()
        return self._running.copy()

    def listen(self, listener: Callable[[Event], object]) -> None:
        self._listener = listener
        while self._unheard:
            listener(self._unheard.pop(0))

    def take(self) -> None:
        self.display.take(self._probe.ask(self._tty.size()))
        self._loop.add_reader(self._tty.input_fd, self._read_input)
        if self._may_be_screen:
            self._may_be_screen = False
            self._queries.add(_TERMINAL_TYPE, self.display.note_terminal_type)

    def give_back(self) -> None:
        self._loop.remove_reader(self._tty.input_fd)
        self._await_probe()
        self.display.give_back()

    def show(self, pane: Pane) -> None:
        if pane is not (left := self.display.pane):
            if self._size:
                pane.resize(self._size)
            self._router.switch_to(pane, is_mid_token=self._decoder.is_mid_token)
            self.display.switch_to(pane)
            self._after_routing()
            if left.ended.is_set():
                left.release()

    def arrange(self, size: Size, visible_columns: int, has_keyboard: bool) -> None:
        self._size = size
        self.display.pane.resize(size)
        self.display.visible_columns = visible_columns
        self.display.has_keyboard = has_keyboard
        self._router.is_pane_visible = visible_columns > 0
        self._router.give_keyboard(has_keyboard)
        self._router.has_moved_view = True
        self._after_routing()

    def resume_input(self) -> None:
        self._router.resume()
        self._after_routing()

    def take_click(self) -> None:
        self._router.take_click()

    def ask_colours(self) -> None:
        ask_colours(self._queries, self.emit)

    def emit(self, event: Event) -> None:
        if isinstance(event, ChildEnded):
            self._running.remove(event.pane)
            if event.pane is not self.display.pane:
                event.pane.release()
        self._listener(event)

    def on_output(self, pane: Pane) -> None:
        if pane is self.display.pane:
            self.display.paint_soon()
        for message in pane.terminal.take_messages():
            if isinstance(message, ForHost):
                self.display.pass_on(pane, message.text)
                if _NOTIFICATION in message.text:
                    self._last_to_notify = pane
            else:
                self._queries.add(message, pane.reply)

    def on_view_moved(self, pane: Pane) -> None:
        if pane is self.display.pane:
            self.display.paint()

    def _share_widths(self) -> None:
        if self._probe.is_settled:
            self.display.is_host_measured = self._probe.is_measured
            for pane in self._running.copy():
                pane.set_widths(self._probe.widths)

    def _await_probe(self) -> None:
        """Answers that came after the terminal was given back would be typed into the shell."""
        fd = self._tty.input_fd
        with contextlib.suppress(OSError):
            while (seconds := self._probe.seconds_left) and select.select([fd], [], [], seconds)[0]:
                if not (data := os.read(fd, 1 << 16)):
                    return
                for token in self._decoder.feed(data):
                    if isinstance(token, HostReply):
                        self._probe.take_answer(token.text)

    def _read_input(self) -> None:
        data = b""
        with contextlib.suppress(OSError):
            data = os.read(self._tty.input_fd, 1 << 16)
        if data:
            self._route(self._router.finish_cut(self._decoder.feed(data), 1))
        else:  # The terminal has closed.
            self._loop.remove_reader(self._tty.input_fd)
            self.hang_up()

    def _route(self, tokens: list[Input]) -> None:
        self._router.route(token for token in tokens if not isinstance(token, HostReply))
        self._after_routing()
        for token in tokens:
            if isinstance(token, HostReply) and not self._queries.take_answer(token.text):
                self._probe.take_answer(token.text)
                self._deliver_unasked(token.text)
            # A terminal too old to give its version may print this query instead.
            if isinstance(token, HostReply) and token.text.startswith(_VERSION):
                self._queries.add(_SIDE_MARGINS, self.display.note_side_margins)
        if self._input_timer:
            self._input_timer.cancel()
            self._input_timer = None
        if timeout := self._decoder.timeout:
            self._input_timer = self._loop.call_later(timeout, self._flush_input)

    def _flush_input(self) -> None:
        tokens = self._decoder.flush()
        self._route(self._router.finish_cut(tokens, len(tokens)))

    def _deliver_unasked(self, text: str) -> None:
        if text.startswith(_NOTIFICATION):
            (self._last_to_notify or self.display.pane).reply(text)
        elif text.startswith("\x1b[?997;"):
            for pane in self._running:
                if modes.THEME_EVENTS in pane.terminal.screen.mode:
                    pane.reply(text)

    def _after_routing(self) -> None:
        if self._router.flush():
            self.display.hurry()
        if self._router.has_moved_view:
            self._router.has_moved_view = False
            self.display.pane.show_view()
