"""The whole app, on a real child and project. Keys come through a PTY, as a user's do."""

import asyncio
import os
import pty
import shlex
import sys
import termios
import time

import pytest

from cltree.app.command import open_session
from cltree.app.main import CltreeApp
from cltree.claude.launch import plan_launch
from cltree.config import Settings
from cltree.terminal.host import Host

F1, F2 = "\x1bOP", "\x1bOQ"
FILES = ["README.md", "pyproject.toml", "docs/guide.md", "src/cart.py", "src/prices.py", "old.txt"]
GREETING = (
    "\x1b[1mbold\x1b[m \x1b[2mdim\x1b[m \x1b[3mitalic\x1b[m \x1b[4munderline\x1b[m\n"
    "\x1b[31mred\x1b[m \x1b[38;5;208morange\x1b[m \x1b[48;2;40;80;160m true \x1b[m\n"
    "\x1b]7501;state=idle\a> "
)


class User:
    def __init__(self, app, keyboard, root):
        self.app, self.keyboard, self.root = app, keyboard, root

    async def until(self, text):
        deadline = time.monotonic() + 30
        while text not in (screen := self.screen()):
            assert time.monotonic() < deadline, f"no {text!r} in\n{screen}"
            await asyncio.sleep(0.02)

    async def press(self, keys, until):
        os.write(self.keyboard, keys.encode())
        await self.until(until)

    def screen(self):
        self.app.pane.refresh()
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())


@pytest.fixture
def look(snap_compare, tmp_path):
    """Compare the screen after `steps(user)` with its snapshot."""
    root = tmp_path / "shop"
    for name in FILES:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("one\n")

    def look(steps=None, size=(80, 24)):
        keyboard, terminal = pty.openpty()
        os.set_blocking(keyboard, False)
        termios.tcsetwinsize(terminal, size[::-1])
        command = shlex.join([sys.executable, "-c", f"input({GREETING!r})"])
        launch, settings = plan_launch(root, command, ()), Settings()
        session = open_session(Host(terminal, terminal), launch, root, settings)
        session.start()
        user = User(CltreeApp(session, launch, root, settings), keyboard, root)

        async def run(pilot):
            asyncio.get_running_loop().add_reader(keyboard, os.read, keyboard, 1 << 16)
            await user.until("Claude: idle")
            await user.until("true")
            assert user.app.files.settle()
            if steps:
                await steps(user)

        try:
            assert snap_compare(user.app, terminal_size=size, run_before=run)
        finally:
            session.close()
            os.close(keyboard)
            os.close(terminal)

    return look


def test_main_screen_with_the_pane_in_focus(look):
    look()


def test_tree_in_focus(look):
    look(lambda user: user.press(F2 + "jlj", until="›├"))


def test_marks(look):
    async def steps(user):
        await user.press(F2 + "jl", until="cart.py")
        (user.root / "src/cart.py").write_text("changed\n")
        (user.root / "src/tax.py").write_text("new\n")
        (user.root / "old.txt").unlink()
        await user.until("tax.py")
        while len({row.mark for row in user.app.files._outline}) < 4:
            await asyncio.sleep(0.02)

    look(steps)


def test_search(look):
    look(lambda user: user.press(F2 + "/src.py", until="2 found"))


def test_help(look):
    look(lambda user: user.press(F1, until="Anywhere"), size=(100, 44))


def test_narrow_window_shows_the_pane(look):
    look(size=(44, 12))


def test_narrow_window_shows_the_tree_when_it_has_focus(look):
    look(lambda user: user.press(F2, until="README.md"), size=(44, 12))
