import subprocess

import pytest

from snapshots.test_viewer import AFTER, BEFORE
from tests.e2e.app import ENTER, F2


@pytest.fixture
def reviewing(root):
    (root / "src/cart.py").write_text(BEFORE)
    for command in ("init -qb main", "add .", "commit -qm Start"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)

    async def reviewing(user):
        for name in ("README.md", "old.txt"):
            user.claude.read(name)
        with user.claude.turn("Count each item, and round to the cent"), user.claude.bash():
            (root / "src/cart.py").write_text(AFTER)
            (root / "src/tax.py").write_text("RATE = 0.21\n")
            (root / "README.md").write_text("Prices include tax.\n")
            (root / "old.txt").unlink()
        await user.until("4 unreviewed")
        await user.press(F2 + "R", until="hunk 1 of 2")

    return reviewing


@pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=str)
def test_review(look, reviewing, size):
    async def steps(user):
        await reviewing(user)
        await user.press("jcWho asked for 21%?" + ENTER, until=r"(?s)Who asked.* Review  ")
        await user.press("nA", until="(?s)1 of 4 reviewed.*3 unreviewed")
        await user.press("\x1b[DNN", until="hunk 1 of 2")

    look(steps, size=size)


def test_writing_a_comment(look, reviewing):
    async def steps(user):
        await reviewing(user)
        await user.press("cTwo lines,\x1b\r二行", until="(?s)Comment on src/cart.py:5.*二行")

    look(steps)
