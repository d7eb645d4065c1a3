"""A child for the pane that records its input and sizes, and prints what a test tells it to."""

import itertools
import os
import select
import shlex
import signal
import sys
import tty
from pathlib import Path

READY = "recording"
BRACKETED_PASTE, MOUSE = "\x1b[?2004h", "\x1b[?1000h\x1b[?1002h\x1b[?1006h"


class Recorder:
    """The test's side. Give `command` to `--command`."""

    def __init__(self, folder):
        self._folder = folder
        self.command = shlex.join([sys.executable, "-IS", __file__, str(folder)])
        os.mkfifo(folder / "output")
        (folder / "input").touch()

    def received(self):
        return (self._folder / "input").read_bytes()

    def sizes(self):
        """(columns, rows) at the start and at each SIGWINCH."""
        lines = (self._folder / "sizes").read_text().splitlines()
        return [tuple(map(int, line.split())) for line in lines]

    def pid(self):
        return int((self._folder / "pid").read_text())

    def print(self, text):
        (self._folder / "output").write_bytes(text.encode() if isinstance(text, str) else text)

    def expect(self, host, expected):
        """Wait for as many bytes as `expected` has, and hold all input so far to it."""
        __tracebackhide__ = True
        host.wait_until(
            lambda: len(self.received()) >= len(expected),
            lambda: f"{expected[-200:]!r}; the child has {self.received()[-200:]!r}",
        )
        if (received := self.received()) != expected:
            at = next(i for i in itertools.count() if received[i : i + 1] != expected[i : i + 1])
            raise AssertionError(
                f"at byte {at} the child got {received[at:][:80]!r}, not {expected[at:][:80]!r}"
            )


def record(folder):
    def append(name, data):
        with open(folder / name, "ab") as file:
            file.write(data)

    def note_size(*_):
        append("sizes", b"%d %d\n" % tuple(os.get_terminal_size(0)))

    def show(data):
        while data:
            data = data[os.write(1, data) :]

    tty.setraw(0)
    signal.signal(signal.SIGWINCH, note_size)
    note_size()
    append("pid", b"%d" % os.getpid())
    output = os.open(folder / "output", os.O_RDWR)
    show(f"{BRACKETED_PASTE}{READY}\r\n".encode())
    while True:
        ready = select.select([0, output], [], [])[0]
        if output in ready:
            show(os.read(output, 65536))
        if 0 in ready:
            if not (data := os.read(0, 65536)):
                return
            append("input", data)
            if "--echo" in sys.argv:
                show(data.replace(b"\x1b", b"^["))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
