import subprocess

import pytest

from snapshots.test_viewer import AFTER, BEFORE

each_size = pytest.mark.parametrize(
    "size", [(80, 24), (140, 40), (220, 50)], ids=lambda s: str(s[0])
)


@pytest.fixture(autouse=True)
def _committed(root):
    (root / "src/cart.py").write_text(BEFORE)
    for command in ("init -qb main", "add .", "commit -qm Start"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)


def work(user, failure=""):
    (user.root / "README.md").write_text("one\nmine\n")
    with user.claude.turn("Add tax"):
        for name in ("src/cart.py", "old.txt"):
            user.claude.read(name)
        with user.claude.bash():
            (user.root / "src/cart.py").write_text(AFTER)
            (user.root / "src/tax.py").write_text("RATE = 0.21\n")
            (user.root / "old.txt").unlink()
        call = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_use_id": "check"}
        user.claude.send("PreToolUse", **call)
        user.claude.send("PostToolUseFailure" if failure else "PostToolUse", **call, error=failure)


@each_size
def test_a_clean_project(look, size):
    look(lambda user: user.until("shop · main"), size=size)


@each_size
@pytest.mark.parametrize("verdict", ["passed", "failed"])
def test_work_and_its_check(look, size, verdict):
    async def steps(user):
        work(user, "Exit code 1\n1 failed" * (verdict == "failed"))
        await user.until(f"(?s)pytest {verdict}.*4 changed.*old.txt +✻ -.*3 unreviewed")

    look(steps, size=size)


@each_size
def test_an_alarm(look, size):
    async def steps(user):
        (user.root / "README.md").write_text("one\nmy notes\n")
        with user.claude.turn("Start again"), user.claude.bash("git checkout -- ."):
            subprocess.run(["git", "checkout", "--", "."], cwd=user.root, check=True)
        await user.until(r"(?s)Needs you.*1 changed \+0 −1.*1 unreviewed")

    look(steps, size=size)
