"""The program in the pane, on a PTY of its own."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import select
import signal
import struct
import termios
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from ptyprocess import PtyProcess

from cltree.core.errors import CltreeError
from cltree.terminal.pane import leader

if TYPE_CHECKING:
    from psutil import Process

_IUTF8 = getattr(termios, "IUTF8", 0x4000)
_CAUSES: dict[int | None, str] = {
    errno.ENOENT: "the interpreter that it names is missing",
    errno.ENOEXEC: "it is neither a program for this machine nor a script with a #! line",
}


class Size(NamedTuple):
    columns: int
    rows: int
    cell_pixels: tuple[int, int] = (0, 0)


class UserTty(Protocol):
    input_fd: int
    output_fd: int
    state_fd: int

    def rescue(self) -> None: ...


class Child:
    def __init__(
        self, argv: Sequence[str], folder: Path, env: Mapping[str, str], size: Size, tty: UserTty
    ) -> None:
        self.status_fd, channel = os.pipe()
        """Gives a byte when the child stops, and closes once it has ended."""

        def prepare() -> None:
            _set_size(0, size)
            attributes = termios.tcgetattr(0)
            attributes[0] |= _IUTF8  # Backspace erases a whole character in line mode.
            termios.tcsetattr(0, termios.TCSANOW, attributes)
            leader.fork_under_leader(channel, [tty.output_fd, tty.state_fd], tty.rescue)

        try:
            self._process = PtyProcess.spawn(
                list(argv),
                cwd=folder,
                env=env,
                dimensions=(size.rows, size.columns),
                preexec_fn=prepare,
                pass_fds=(channel, tty.output_fd, tty.state_fd),
            )
        except OSError as error:
            cause = _CAUSES.get(error.errno) or os.strerror(error.errno or errno.EIO)
            raise CltreeError(f"cannot start {argv[0]}: {cause}") from error
        finally:
            os.close(channel)
        self._process.delayafterclose = 0
        self.fd: int = self._process.fd
        self.pid: int = self._process.pid
        self._keyboard_fd = tty.input_fd
        self.size = size
        self._status: int | None = None
        os.set_blocking(self.fd, False)

    def read(self, most: int) -> bytes | None:
        """What has been written so far, or None once nothing more can come.

        A PTY gives 4 KB at a time. Gathering more is faster, but must not keep a key waiting.
        """
        chunks, count = [], 0
        try:
            while count < most:
                chunks.append(os.read(self.fd, most - count))
                count += len(chunks[-1])
                if len(chunks[-1]) < 1024 or select.select([self._keyboard_fd], [], [], 0)[0]:
                    break
        except BlockingIOError:
            return b"".join(chunks)
        except OSError:
            pass
        return b"".join(chunks) or None

    def resize(self, size: Size) -> None:
        if size != self.size and not self.is_closed:
            self.size = size
            with contextlib.suppress(OSError):
                _set_size(self.fd, size)

    def pause(self) -> None:
        self._signal_leader(signal.SIGTSTP)

    def resume(self) -> None:
        self._signal_leader(signal.SIGCONT)

    def hang_up(self) -> None:
        """End the child as closing its terminal would, and by force if it lingers."""
        self._signal_leader(signal.SIGTERM)

    def wait(self) -> int:
        """The exit status, as a shell would give it."""
        if self._status is None:
            self._process.wait()
            self._status = leader.shell_status(self._process.status)
        return self._status

    @property
    def is_closed(self) -> bool:
        return self.fd < 0

    def close(self) -> None:
        """Give up the PTY, after ``wait``."""
        self.fd = -1
        self._process.close()

    def foreground_job(self) -> list[Process]:
        """Its processes, each after its parent. There are several under a wrapper script."""
        import psutil

        found = []
        with contextlib.suppress(OSError, psutil.Error):
            job = os.tcgetpgrp(self.fd)
            for process in psutil.Process(self.pid).children(recursive=True):
                with contextlib.suppress(OSError):
                    if os.getpgid(process.pid) == job:
                        found.append(process)
        return found

    def working_folders(self) -> set[Path]:
        import psutil

        folders = set()
        for process in self.foreground_job():
            with contextlib.suppress(OSError, psutil.Error):
                folders.add(Path(process.cwd()))
        return folders

    def _signal_leader(self, number: int) -> None:
        if self._status is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)


def _set_size(fd: int, size: Size) -> None:
    width, height = size.cell_pixels
    pixels = (min(width * size.columns, 0xFFFF), min(height * size.rows, 0xFFFF))
    fcntl.ioctl(fd, termios.TIOCSWINSZ, struct.pack("4H", size.rows, size.columns, *pixels))
