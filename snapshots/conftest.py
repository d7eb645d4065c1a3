"""The whole app, on a real child and project. Keys come through a PTY, as a user's do."""

import asyncio
import os
import pty
import re
import shlex
import sys
import termios
import time

import pytest

from cltree.app.command import open_pane
from cltree.app.main import CltreeApp
from cltree.app.tree.controller import TreeController
from cltree.app.window import WindowController
from cltree.claude.conversation import Conversation
from cltree.claude.launch import plan_launch
from cltree.settings.user import Settings
from cltree.terminal.host.terminal import HostTerminal
from cltree.terminal.host.tty import Tty
from cltree.workspace.checkout import Checkout
from tests import hook_events

FILES = ["README.md", "pyproject.toml", "docs/guide.md", "src/cart.py", "src/prices.py", "old.txt"]
GREETING = (
    "\x1b[1mbold\x1b[m \x1b[2mdim\x1b[m \x1b[3mitalic\x1b[m \x1b[4munderline\x1b[m\n"
    "\x1b[31mred\x1b[m \x1b[38;5;208morange\x1b[m \x1b[48;2;40;80;160m true \x1b[m\n"
    "\x1b]7501;state=idle\a> "
)


class User:
    def __init__(self, app, keyboard, root, claude):
        self.app, self.keyboard, self.root, self.claude = app, keyboard, root, claude

    async def until(self, pattern):
        deadline = time.monotonic() + 30
        while not re.search(pattern, screen := self.screen()):
            assert time.monotonic() < deadline, f"no {pattern!r} in\n{screen}"
            await asyncio.sleep(0.02)

    async def press(self, keys, until):
        os.write(self.keyboard, keys.encode())
        await self.until(until)

    def screen(self):
        self.app.services.get(WindowController).pane.refresh()
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "shop"
    for name in FILES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("one\n")
    return root


@pytest.fixture
def look(snap_compare, root):
    """Compare the screen after `steps(user)` with its snapshot."""

    def look(steps=None, size=(80, 24), **options):
        keyboard, terminal = pty.openpty()
        os.set_blocking(keyboard, False)
        termios.tcsetwinsize(terminal, size[::-1])
        command = shlex.join([sys.executable, "-c", f"input({GREETING!r})"])
        launch, settings = plan_launch(root, command, ()), Settings(**options)
        host = HostTerminal(Tty(terminal, terminal), settings.keymap)
        pane = open_pane(host, launch, root, settings)
        host.start()
        app = CltreeApp(host, settings, Conversation(launch, Checkout(root), pane))
        user = User(app, keyboard, root, hook_events.Conversation(root, launch.env))

        async def run(pilot):
            asyncio.get_running_loop().add_reader(keyboard, os.read, keyboard, 1 << 16)
            await user.until("Claude: idle")
            await user.until("true")
            assert app.services.get(TreeController).settle()
            if steps:
                await steps(user)

        try:
            assert snap_compare(user.app, terminal_size=size, run_before=run)
        finally:
            host.close()
            os.close(keyboard)
            os.close(terminal)

    return look
