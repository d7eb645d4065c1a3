"""Installed outside the checkout, with only its declared dependencies, cltree does the same job."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.e2e.journeys import attach_a_file_and_see_an_edit
from tests.needs import CHECKOUT, USER_ENVIRONMENT

pytestmark = pytest.mark.timeout(600)


def run(*command, cwd, env=None):
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def run_python(*arguments, cwd):
    """With the user's environment, which says where packages come from."""
    env = {name: value for name, value in USER_ENVIRONMENT.items() if not name.startswith("GIT_")}
    return run(sys.executable, "-m", *arguments, cwd=cwd, env=env)


@pytest.fixture
def source(tmp_path):
    """A repository that holds the checkout as it is now, committed or not."""
    folder = tmp_path / "source"
    listing = run("git", "ls-files", "-zco", "--exclude-standard", cwd=CHECKOUT)
    for name in listing.split("\0"):
        if os.path.isfile(CHECKOUT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        run("git", *arguments, cwd=folder)
    return folder


@pytest.mark.parametrize("origin", ["wheel", "sdist", "git"])
def test_an_installed_copy_does_the_same_job(start, claude, project, source, tmp_path, origin):
    if origin == "git":
        requirement = f"git+{source.as_uri()}"
    else:
        run_python("build", f"--{origin}", "--outdir", tmp_path / "dist", cwd=source)
        (requirement,) = (tmp_path / "dist").iterdir()
    venv = tmp_path / "venv"
    run_python("venv", "--without-pip", venv, cwd=tmp_path)
    pip = ["pip", "--python", venv / "bin/python"]
    run_python(*pip, "install", "--no-compile", requirement, cwd=tmp_path)
    shutil.rmtree(source)

    attach_a_file_and_see_an_edit(start, claude, project, program=venv / "bin/cltree")
    # Only the plugin's hooks record a turn, and they must run the installed copy.
    (turn,) = json.loads(run(venv / "bin/cltree", "turns", "list", "--json", cwd=project))["turns"]
    assert [file["path"] for file in turn["files"]] == ["notes.md"]
    plugin = Path(run(venv / "bin/cltree", "plugin", cwd=project).strip())
    text = "".join(path.read_text() for path in plugin.rglob("*") if path.is_file())
    assert str(venv) in text
    assert str(CHECKOUT) not in text

    fresh = tmp_path / "fresh"
    fresh.mkdir()
    context = [venv / "bin/cltree", "context"]
    choices = ["--tools", "all", "--fragments", "prisma", "--allow-exec-adapters"]
    run(*context, "init", "--yes", *choices, cwd=fresh)
    run(*context, "doctor", cwd=fresh)
    assert "fragment=prisma@" in (fresh / "AGENTS.md").read_text()
    assert (fresh / ".claude/skills/load-context/SKILL.md").is_file()
