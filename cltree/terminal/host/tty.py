"""The user's own terminal: taking it over, and giving it back as it was."""

from __future__ import annotations

import contextlib
import fcntl
import os
import select
import struct
import termios
import tty
from typing import Any

from cltree.core.errors import CltreeError
from cltree.terminal.pane.child import Size

_ENTER = (
    "\x1b[22;0t"  # Save the title.
    "\x1b[?1049h\x1b[?7l\x1b[?25l"
    "\x1b[?1000h\x1b[?1002h\x1b[?1006h\x1b[?2004h"
)
_LEAVE = (
    "\x18"  # End any sequence that was cut short.
    "\x1b[?2026l\x1b[0m\x1b]8;;\x1b\\\x1b[?69l\x1b[r"
    "\x1b[<u\x1b[>4m\x1b[?1l\x1b>"  # Each screen has its own keyboard stack, so pop it first.
    "\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[?2031l"
    "\x1b[0 q\x1b[?7h\x1b[?1049l\x1b[?25h"
    "\x1b[23;0t"
)
_LAST_WRITE_SECONDS = 2.0


class Tty:
    def __init__(self, input_fd: int = 0, output_fd: int = 1) -> None:
        for fd, name in ((input_fd, "input"), (output_fd, "output")):
            if not os.isatty(fd):
                raise CltreeError(f"standard {name} is not a terminal, and the app needs one")
        self.input_fd = input_fd
        try:
            # Opened anew, as the shell shares the flags of the inherited one.
            flags = os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY
            self.output_fd = os.open(os.ttyname(output_fd), flags)
        except OSError:  # After su, the device is another user's.
            self.output_fd = os.dup(output_fd)
        self._cooked: list[Any] = termios.tcgetattr(self.input_fd)
        self.state_fd, unused = os.pipe()
        """Its blocking flag says whether the terminal is free. The leaders share that flag."""
        os.close(unused)

    @property
    def is_taken(self) -> bool:
        return not os.get_blocking(self.state_fd)

    def is_in_foreground(self) -> bool:
        try:
            return os.tcgetpgrp(self.input_fd) == os.getpgrp()
        except OSError:  # No job control.
            return True

    def size(self) -> Size:
        try:
            packed = fcntl.ioctl(self.output_fd, termios.TIOCGWINSZ, bytes(8))
        except OSError:
            packed = bytes(8)
        rows, columns, width, height = struct.unpack("4H", packed)
        if not (rows and columns):
            return Size(80, 24)
        return Size(columns, rows, (width // columns, height // rows))

    def take(self) -> None:
        with contextlib.suppress(termios.error):
            tty.setraw(self.input_fd, termios.TCSANOW)
        os.set_blocking(self.state_fd, False)
        self.write_now(_ENTER.encode())

    def give_back(self) -> None:
        if self.is_taken:
            self.write_now(_LEAVE.encode())
            os.set_blocking(self.state_fd, True)
            with contextlib.suppress(termios.error):
                termios.tcflush(self.input_fd, termios.TCIFLUSH)
                termios.tcsetattr(self.input_fd, termios.TCSANOW, self._cooked)

    def rescue(self) -> None:
        """Give the terminal back from another process, after cltree was killed."""
        if not self.is_taken:
            return
        os.set_blocking(self.state_fd, True)  # Every pane has a leader; one rescue is enough.
        self.write_now(f"{_LEAVE}\x1b[?5l".encode())
        with contextlib.suppress(termios.error):
            # A shell that has already set modes of its own keeps them.
            if not termios.tcgetattr(self.output_fd)[tty.OFLAG] & termios.OPOST:
                termios.tcsetattr(self.output_fd, termios.TCSANOW, self._cooked)

    def write_now(self, data: bytes) -> None:
        """Write everything, unless the terminal is gone or has stopped reading."""
        with contextlib.suppress(OSError):
            while data and select.select([], [self.output_fd], [], _LAST_WRITE_SECONDS)[1]:
                with contextlib.suppress(BlockingIOError):
                    data = data[os.write(self.output_fd, data) :]
