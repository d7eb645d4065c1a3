"""A host terminal on a PTY, which a second emulator reads."""

import os
import select
import time

from cltree.settings.user import Settings
from cltree.terminal.emulator.terminal import Terminal
from cltree.terminal.host.terminal import HostTerminal
from cltree.terminal.host.tty import Tty
from cltree.terminal.pane.child import Size

SIZE = Size(60, 8)
# Prints its argument, then shows what it reads.
ECHO = 'stty raw -echo; printf %s "$0"; exec cat -v'


class Window:
    def __init__(self, folder, widths=None, output="first", shown="first", is_mute=False):
        self.folder, self.is_mute = folder, is_mute
        self.master, self.slave = os.openpty()
        self.outer = Terminal(*SIZE[:2])
        self.outer.screen.widths = widths or self.outer.screen.widths
        self.raw = b""
        self.events = []
        self.host = HostTerminal(Tty(self.slave, self.slave), Settings().keymap)
        self.first = self.open(f"{output}\x1b[?1004h")
        self.host.start()
        self.host.listen(self.events.append)
        self.wait(lambda: self.text() == shown)

    def open(self, output, script=ECHO):
        argv = ["/bin/sh", "-c", script, output]
        return self.host.open_pane(argv, self.folder, os.environ, SIZE, 100)

    def text(self, pane=None):
        rows = pane.view(lambda view: view.frame().rows) if pane else self.outer.screen.rows
        return "".join(row.text() for row in rows)

    def wait(self, condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline, self.text()
            if select.select([self.master], [], [], 0.01)[0]:
                data = os.read(self.master, 1 << 16)
                self.raw += data
                self.outer.feed(data)
                kitty = b"\x1b[?0u" * data.count(b"\x1b[?u")  # The emulator leaves that to a host.
                if not self.is_mute:
                    os.write(self.master, kitty + self.outer.take_replies())

    def close(self):
        self.host.close()
        for fd in (self.master, self.slave, self.host.tty.output_fd, self.host.tty.state_fd):
            os.close(fd)
