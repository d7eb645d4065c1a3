"""A user who is not root, and whose home cannot be written."""

import os
import random
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import psutil
import pytest

from soak.driver import play_turn, quit_cleanly, replies
from tests.e2e.app import IN_PANE
from tests.needs import CHECKOUT, need_claude, need_program
from tests.real_claude import RealClaude

NOBODY = 65534
SYSTEM_PYTHON = "/usr/bin/python3"
TURNS = 5


@pytest.fixture
def scratch():
    """A folder outside pytest's own, which only its owner can enter."""
    if os.getuid() != 0:
        pytest.skip("changing user needs root")
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def copy_environment(folder):
    """The system's Python with a copy of our packages: root's own Python may be out of reach."""
    subprocess.run([need_program(SYSTEM_PYTHON), "-m", "venv", "--without-pip", folder], check=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(folder)}))
    if not packages.is_dir():
        pytest.skip(f"{SYSTEM_PYTHON} is not the version that runs the tests")
    tools = shutil.ignore_patterns("mypy*", "hypothesis", "pip")
    shutil.copytree(sysconfig.get_path("purelib"), packages, ignore=tools, dirs_exist_ok=True)
    for package in ("cltree", "widgets/cltree_widgets"):
        shutil.copytree(CHECKOUT / package, packages / Path(package).name)
    return folder / "bin/python"


def copy_claude(claude, python, folder):
    """Have the stand-in run copies too: the checkout may be in root's home."""
    script = claude.program.read_text().replace(sys.executable, str(python))
    for path in (CHECKOUT / "tests/offline_claude.py", need_claude()):
        script = script.replace(str(path), shutil.copy(path, tempfile.mkdtemp(dir=folder)))
    claude.program.write_text(script)


def test_a_user_with_a_read_only_home(start, project, scratch):
    python = copy_environment(scratch / "venv")
    project = shutil.copytree(project, scratch / "project")
    home = scratch / "home"
    home.mkdir(mode=0o555)
    (scratch / "claude").mkdir()
    claude = RealClaude(scratch / "claude")
    claude.prepare(replies("guest", TURNS), permission_mode="acceptEdits")
    copy_claude(claude, python, scratch)
    subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", scratch], check=True)

    become = [f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    variables = [f"HOME={home}", f"PATH={claude.program.parent}:/usr/bin:/bin"]
    variables += ["TERM=xterm-256color", "LANG=C.UTF-8"]
    command = ["env", "-i", *variables, python, "-m", "cltree", "--command", claude.program]
    app = start(*become, *command, program=need_program("setpriv"), cwd=project)
    app.wait_for_pane("❯")
    app.wait_for_row("notes.md")
    print(f"\n{app.text()}")
    app.wait_for_status("Claude: idle")
    app.wait_for_status(IN_PANE)
    assert psutil.Process(app.pid()).uids().effective == NOBODY

    chance = random.Random(1)
    for turn in range(1, TURNS + 1):
        play_turn(app, chance, project, "guest", turn)
    quit_cleanly(app)
    assert list(home.iterdir()) == []
