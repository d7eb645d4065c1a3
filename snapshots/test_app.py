"""The whole app, on a real child and project. Keys come through a PTY, as a user's do."""

import asyncio
import os
import pty
import re
import shlex
import subprocess
import sys
import termios
import time

import pytest

from cltree.app.command import open_session
from cltree.app.main import CltreeApp
from cltree.claude.launch import plan_launch
from cltree.config import Settings
from cltree.terminal.host import Host
from tests.hook_events import Conversation

F1, F2 = "\x1bOP", "\x1bOQ"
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
        self.app.pane.refresh()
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
        session = open_session(Host(terminal, terminal), launch, root, settings)
        session.start()
        app = CltreeApp(session, launch, root, settings)
        user = User(app, keyboard, root, Conversation(root, launch.env))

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


async def change_files(user):
    (user.root / "src/cart.py").write_text("changed\n")
    (user.root / "src/tax.py").write_text("new\n")
    (user.root / "old.txt").unlink()
    for row in (r"cart.py\W+~", r"tax.py\W+\+", r"old.txt\W+-"):
        await user.until(row)


def test_marks(look):
    async def steps(user):
        await user.press(F2 + "jl", until="cart.py")
        await change_files(user)

    look(steps)


def test_what_claude_has_read_changed_and_lost_track_of(look):
    async def steps(user):
        await user.press(F2 + "jl", until="cart.py")
        user.claude.folder = user.root / "docs"
        for name in ("README.md", "src/prices.py"):
            user.claude.read(name)
        with user.claude.bash():
            await change_files(user)
        for name in ("pyproject.toml", "src/prices.py"):
            (user.root / name).write_text("mine\n")
        for row in ("old.txt +✻", "prices.py +≠ ~", "toml +↯", "README.md +◦"):
            await user.until(row)

    look(steps, size=(100, 16))


def test_marked_files_only(look):
    async def steps(user):
        await user.press(F2 + "m", until="No new changes")
        await change_files(user)

    look(steps)


def test_git_status_and_ignored_files_without_icons(look, root):
    (root / ".gitignore").write_text("build/\n")
    for command in ("init -q", "add .", "commit -qm Start", "mv old.txt moved.txt"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    (root / "build").mkdir()
    for name in ("build/out.js", "src/cart.py", "notes.txt"):
        (root / name).write_text("two\n")
    look(
        lambda user: user.press(F2 + "igl", until=r"(?s)out.js.*src +M.*moved.txt +R"), icons=False
    )


def test_selection_with_a_warning(look, root):
    (root / "server.key").write_text("x" * 1700)
    look(lambda user: user.press(F2 + "G k ", until="2 selected"))


def test_search(look):
    look(lambda user: user.press(F2 + "/src.py", until="2 found"))


def test_help(look):
    look(lambda user: user.press(F1, until="Anywhere"), size=(100, 44))


def test_narrow_window_shows_the_pane(look):
    look(size=(44, 12))


def test_narrow_window_shows_the_tree_when_it_has_focus(look):
    look(lambda user: user.press(F2, until="README.md"), size=(44, 12))
