"""The user's terminal, which shows one of its panes and passes input to it.

Open a pane before anything else. After that, any thread may call the public methods. Events reach
the listener on the loop's thread.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from cltree.settings.keymap import Keymap
from cltree.terminal.host.tty import Tty
from cltree.terminal.pane.child import Child, Size

if TYPE_CHECKING:
    from concurrent.futures import Future

    from cltree.terminal.host.multiplexer import Event, Multiplexer
    from cltree.terminal.pane.pane import Pane

T = TypeVar("T")


class HostTerminal:
    def __init__(self, tty: Tty, keymap: Keymap) -> None:
        self.tty = tty
        self._keymap = keymap

    def open_pane(
        self,
        argv: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        size: Size,
        scrollback: int,
        banner: str = "",
    ) -> Pane:
        """Start a program, below the banner. The first pane is on show, and later ones are not."""
        child = Child(argv, folder, env, size, self.tty)
        return self._multiplexer.open(child, scrollback, banner)

    @cached_property
    def _multiplexer(self) -> Multiplexer:
        # With it come the emulator and asyncio, which load while the first child does.
        from cltree.terminal.host.multiplexer import Multiplexer

        return Multiplexer(self.tty, self._keymap)

    def start(self) -> None:
        self._multiplexer.thread.start()
        self.take()

    def close(self) -> None:
        """End the children that still run, and give the terminal back."""
        for pane in self._call(self._multiplexer.hang_up).result():
            pane.ended.wait()
        self.give_back()
        self._multiplexer.thread.stop()

    def listen(self, listener: Callable[[Event], object]) -> None:
        self._call(self._multiplexer.listen, listener)

    def take(self) -> None:
        self._call(self._multiplexer.take)

    def give_back(self) -> None:
        """Returns once the terminal is the shell's again. The children run on unseen."""
        self._call(self._multiplexer.give_back).result()

    def show(self, pane: Pane) -> None:
        self._call(self._multiplexer.show, pane)

    def arrange(self, size: Size, *, visible_columns: int, has_keyboard: bool) -> None:
        """Returns once the pane is painted, which is faster than if both threads ran."""
        self._call(self._multiplexer.arrange, size, visible_columns, has_keyboard).exception()

    def resume_input(self) -> None:
        self._call(self._multiplexer.resume_input)

    def take_click(self) -> None:
        """Keep a `ClickOffered` from the pane. Call it before input is resumed."""
        self._call(self._multiplexer.take_click)

    def ask_colours(self) -> None:
        """The listener gets a `HostColours`."""
        self._call(self._multiplexer.ask_colours)

    def draw(self, app_output: str, overdraws_pane: bool) -> None:
        self._call(self._multiplexer.display.paint, app_output, overdraws_pane)

    def send(self, text: str) -> None:
        self._call(self._multiplexer.display.send, text)

    def _call(self, function: Callable[..., T], *args: object) -> Future[T]:
        return self._multiplexer.thread.call(function, *args)
