"""Two conversations on two checkouts in one app, with real children, and keys through a PTY."""

import asyncio
import os
import pty
import re
import shlex
import subprocess
import sys
import termios
import time

from cltree.app.command import open_pane
from cltree.app.main import CltreeApp
from cltree.app.review.pending import PendingFiles
from cltree.app.tree.controller import TreeController
from cltree.app.window import WindowController
from cltree.claude.conversation import Conversation
from cltree.claude.launch import plan_launch
from cltree.settings.user import Settings
from cltree.terminal.host.terminal import HostTerminal
from cltree.terminal.host.tty import Tty
from cltree.workspace.checkout import Checkout
from tests import hook_events
from tests.e2e.app import CTRL_Q, F2
from tests.workspace.tree.projects import write

# It reports each line that it is sent as its state.
CHILD = r"""
import sys
print("I am", sys.argv[1], "\x1b]7501;state=idle\a", flush=True)
while (state := input()) != "end":
    print(f"\x1b]7501;state={state}\a", flush=True)
"""


class User:
    def __init__(self, host, keyboard, folder):
        write(folder / "shop", "cart.py", "shared.py")
        # The till never had the cart, so changing that is no collision.
        start = "init -q", "add shared.py", "commit -qm Start", "worktree add -q ../till"
        for command in (*start, "add .", "commit -qm Cart"):
            subprocess.run(["git", *command.split()], cwd=folder / "shop", check=True)
        write(folder / "till", "coins.py")
        self.keyboard = keyboard
        self.shop, self.till = (self.open(host, folder / name) for name in ("shop", "till"))
        host.start()
        self.app = CltreeApp(host, Settings(), self.shop)
        self.services = self.app.services
        self.services.add(self.till)
        self.tree = self.services.get(TreeController)

    def open(self, host, root):
        command = shlex.join([sys.executable, "-c", CHILD, f"the {root.name}'s"])
        launch = plan_launch(root, command, ())._replace(has_hooks=True)
        return Conversation(launch, Checkout(root), open_pane(host, launch, root, Settings()))

    def screen(self):
        self.services.get(WindowController).pane.refresh()
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, self.screen()
            await asyncio.sleep(0.02)

    async def see(self, *patterns, keys=""):
        os.write(self.keyboard, keys.encode())
        await self.until(lambda: all(re.search(each, self.screen()) for each in patterns))
        return self.screen()

    async def switch(self, conversation):
        self.services.activate(conversation)
        assert self.tree.settle()
        name = conversation.checkout.path.name
        return await self.see(f"I am the {name}'s", f"{name} · ", f"Claude: {conversation.state}")

    async def report(self, conversation, state):
        os.write(conversation.pane.child.fd, f"{state}\n".encode())
        await self.until(lambda: conversation.state == state)


def running(test):
    def run(tmp_path):
        keyboard, terminal = pty.openpty()
        os.set_blocking(keyboard, False)
        termios.tcsetwinsize(terminal, (20, 160))
        host = HostTerminal(Tty(terminal, terminal), Settings().keymap)
        user = User(host, keyboard, tmp_path)

        async def session():
            async with user.app.run_test(size=(160, 20)):
                asyncio.get_running_loop().add_reader(keyboard, os.read, keyboard, 1 << 16)
                await user.until(lambda: user.shop.state == user.till.state == "idle")
                await user.switch(user.till)
                await user.switch(user.shop)
                await test(user)
                assert "fault" not in user.services.status.segments

        try:
            asyncio.run(session())
        finally:
            host.close()
            os.close(keyboard)
            os.close(terminal)

    return run


def text_in(conversation):
    return conversation.pane.transcript().decode()


@running
async def test_neither_conversation_sees_the_others_state(user):
    root = user.shop.checkout.path
    claude = hook_events.Conversation(root, user.shop.launch.env)
    with claude.turn("Add tax"):
        claude.read("shared.py")
        with claude.bash():
            (root / "cart.py").write_text("taxed\n")
    await user.report(user.shop, "working")
    shop = (r"cart.py +✻ ~", r"shared.py .*◦", "1 unreviewed", "1 selected", "Claude: working")
    await user.see(*shop[:3])
    await user.see(*shop, keys=F2 + "G ")
    await user.see("Add tax", keys="t")

    screen = await user.switch(user.till)
    assert "coins.py" in screen
    assert not re.search("shop|Add tax|✻|~|◦|✓|unreviewed|selected|working", screen), screen
    assert user.tree.row.path != "shared.py"
    assert not user.till.read_state.read
    assert user.services.get(PendingFiles).last_words() == ""
    await user.see("No turns yet", keys="t")
    shared = user.till.checkout.path / "shared.py"
    shared.write_text(f"in the till\n{shared.read_text()}")  # Only adding is no collision.
    await user.see("in the till", keys="Gp")
    user.services.actions.run("back")
    await user.see("/ coins", "1 found", keys="/coins")
    (root / "unseen.py").write_text("while away\n")

    await user.switch(user.shop)
    screen = await user.see(*shop[:2], *shop[3:], r"unseen.py .*\+", "1 unreviewed")
    assert not re.search("coins|till|found", screen), screen
    assert user.tree.row.path == "shared.py"
    assert user.services.get(PendingFiles).last_words().split()[-1] == "cart.py"
    assert "in the till" not in await user.see("line 1 of", keys="\x1b[Fp")


@running
async def test_a_held_mention_goes_only_to_its_own_conversation(user):
    await user.report(user.shop, "blocked")
    await user.see("cart.py waits; Backspace cancels", keys=F2 + "\r")
    assert "waits" not in await user.switch(user.till)
    await user.see("@shared.py", keys="\x1b[F\r")
    assert "@" not in text_in(user.shop)
    await user.report(user.shop, "idle")
    await user.until(lambda: "@cart.py" in text_in(user.shop))
    assert "cart.py" not in text_in(user.till) and "shared.py" not in text_in(user.shop)


@running
async def test_the_views_follow_a_conversation_into_another_checkout(user):
    await user.see("1 selected", keys=F2 + " ")
    await user.see("Preview", keys="p")
    user.shop.move_to(user.till.checkout)
    screen = await user.see("I am the shop's", "till · ", "coins.py", " Tree ")
    assert "selected" not in screen
    assert user.shop.project.index.pid is None
    await user.see(r"@.*/till/shared.py", keys="\x1b[F\r")  # In full, as the child has not moved.


@running
async def test_the_app_lasts_as_long_as_any_conversation(user):
    await user.report(user.till, "working")
    await user.see("Claude is working. Quit", keys=CTRL_Q)
    os.write(user.shop.pane.child.fd, b"end\n")
    await user.see("till  working · on show", "coins.py")
    await user.see("I am the till's", keys=F2)
    assert user.app.return_value is None
    os.write(user.till.pane.child.fd, b"end\n")
    await user.until(lambda: user.app.return_value == 0)


@running
async def test_the_rest_of_a_search_that_a_move_cuts_short_is_no_command(user):
    await user.see("/ shar", keys=F2 + "/shar")
    now = time.monotonic()
    user.services.modes.clock = lambda: now  # However slow the machine is.
    await user.see("/ share", keys="e")
    user.shop.move_to(user.till.checkout)
    await user.see("Claude does not have the keyboard", keys="d")
    assert user.services.modes.top.context == "tree"
