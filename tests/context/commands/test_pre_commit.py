"""The checks in git's pre-commit hook, with real commits."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cltree.context.commands import prompts
from tests.context.running import contents, context, install, put

HOOK = ".git/hooks/pre-commit"
BAD, GOOD = "a = fresh\n", "a = 1\n"
OWN = "echo ran >>own.log\n"


def git(folder, *arguments, check=True):
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    command = ["git", *identity, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=check)


def commit(folder, name, text):
    """What the hook objected to; nothing if the commit was made."""
    put(folder, name, text)
    git(folder, "add", f":(literal){name}")
    done = git(folder, "commit", "-m", "Change", check=False)
    return done.stdout + done.stderr if done.returncode else ""


def assert_guards(folder, name="new.py"):
    assert "`fresh`" in commit(folder, name, BAD)
    assert commit(folder, name, GOOD) == ""


@pytest.fixture
def project(tmp_path, monkeypatch):
    tools = tmp_path / "bin"  # Has ruff, and no cltree.
    tools.mkdir()
    (tools / "ruff").symlink_to(Path(sys.executable).with_name("ruff"))
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
    root = tmp_path / "my shop"
    git(tmp_path, "init", "-q", root)
    install(root, "--fragments", "python-uv")
    put(root, "old.py", "a = old\n" + "b = 1\n" * 9)
    git(root, "add", ".")
    git(root, "commit", "-m", "Start")
    return root


def test_only_the_flag_or_a_yes_installs_it(project, monkeypatch):
    assert not (project / HOOK).exists()
    context(project, "init", "--pre-commit", "--dry-run")
    assert not (project / HOOK).exists()
    json.loads(context(project, "init", "--yes", "--pre-commit", "--json"))
    assert_guards(project)
    context(project, "pre-commit", "--remove")
    monkeypatch.setattr(prompts, "can_ask", lambda: True)
    for answer in (False, True):
        monkeypatch.setattr(prompts, "confirm", lambda *_, answer=answer, **__: answer)
        context(project, "init", "--fragments", "base")
        assert (project / HOOK).exists() == answer


def test_outside_a_repository_the_flag_changes_nothing(tmp_path):
    assert "git" in context(tmp_path, "init", "--yes", "--pre-commit", status=1)
    assert contents(tmp_path) == {}


@pytest.mark.parametrize(
    ("hooks", "own", "mode"),
    [
        (".git/hooks", None, 0),
        (".git/hooks", f"#!/bin/bash\n{OWN}exit 0", 0o700),
        (".git/hooks", OWN, 0o755),
        (".git/hooks", f"#!/bin/sh\n{OWN}", 0o644),
        (".git/hooks", "#!/usr/bin/env python3\nopen('own.log', 'a').write('ran\\n')\n", 0o755),
        ("our hooks", f"#!/bin/sh\n{OWN}", 0o755),
        ("../everyone's", f"#!/bin/sh\n{OWN}", 0o755),
    ],
)
def test_it_chains_once_and_removal_leaves_what_was_there(project, hooks, own, mode):
    if hooks != ".git/hooks":
        git(project, "config", "core.hooksPath", hooks)
    if own:
        put(project, f"{hooks}/pre-commit", own, mode)
    before = contents(project / hooks)
    context(project, "pre-commit")
    installed = contents(project / hooks)
    assert "already" in context(project, "pre-commit")
    assert contents(project / hooks) == installed
    assert_guards(project)
    assert (project / "own.log").exists() == bool(mode & 0o100)
    context(project, "pre-commit", "--remove")
    assert contents(project / hooks) == before
    assert not own or (project / hooks / "pre-commit").stat().st_mode & 0o777 == mode
    assert commit(project, "new.py", BAD) == ""


def test_a_linked_hook_keeps_its_target_and_its_veto(project):
    target = put(project, "tools/hook", "#!/bin/sh\necho vetoed; exit 1\n", 0o755)
    (project / HOOK).symlink_to("../../tools/hook")
    context(project, "pre-commit")
    assert "vetoed" in commit(project, "new.py", GOOD)
    assert "cltree" not in target.read_text()
    context(project, "pre-commit", "--remove")
    assert os.readlink(project / HOOK) == "../../tools/hook"
    (project / ".git/hooks/pre-push").symlink_to(target)
    assert "needs its name" in context(project, "pre-commit", status=1)


def test_a_shared_hooks_folder_runs_no_other_repositorys_script(project):
    hooks, other = project.parent / "hooks", project.parent / "other"
    git(project, "config", "core.hooksPath", hooks)
    context(project, "pre-commit")
    git(project.parent, "init", "-q", other)
    git(other, "config", "core.hooksPath", hooks)
    assert commit(other, ".cltree/hooks/pre-commit", "exit 1\n") == ""
    assert_guards(project)


@pytest.mark.parametrize(
    ("setup", "config", "text"),
    [
        ("husky", ".husky/pre-commit", OWN),
        (
            "pre-commit install",
            ".pre-commit-config.yaml",
            "repos:\n- repo: local\n  hooks:\n"
            "  - {id: a, name: a, language: system, entry: touch own.log}\n",
        ),
        ("lefthook install", "lefthook.yml", "pre-commit:\n  jobs:\n    - run: touch own.log\n"),
    ],
)
def test_a_hook_manager_runs_both(project, setup, config, text):
    if not shutil.which(program := setup.split()[0]):
        pytest.skip(f"{program} is not installed")
    commit(project, config, text)
    subprocess.run(setup.split(), cwd=project, check=True)
    context(project, "pre-commit")
    subprocess.run(setup.split(), cwd=project, check=True)  # It rewrites its hooks.
    assert_guards(project)
    assert (project / "own.log").exists()
    context(project, "pre-commit", "--remove")
    assert (project / config).read_text() == text
    assert commit(project, "new.py", BAD) == ""


@pytest.mark.parametrize(
    "text",
    [
        "# Ours.\npre-push:\n  commands:\n    a: {run: a}\n",
        "\ufeffpre-commit:  # Ours.\r\n\r\n    commands:\r\n        a:\r\n            run: a\r\n",
        "pre-commit:\r  commands:\r    a: {run: a}\r",
        "pre-commit:\r\n  commands:\n    a: {run: a}",
        "pre-commit:\n  parallel: true\npre-push:\n  commands:\n    a: {run: a}\n",
    ],
)
def test_lefthooks_settings_come_back_byte_for_byte(project, text):
    (config := project / "lefthook.yml").write_bytes(text.encode())
    context(project, "pre-commit")
    assert "already" in context(project, "pre-commit")
    assert config.read_text().count(".cltree/hooks/pre-commit") == 2
    context(project, "pre-commit", "--remove")
    assert config.read_bytes() == text.encode()


def test_settings_that_take_no_line_are_left_alone(project):
    config = put(project, "lefthook.yml", text := "pre-commit: {commands: {a: {run: a}}}\n")
    assert "add a pre-commit command" in context(project, "pre-commit", status=1)
    assert config.read_text() == text


def test_what_is_staged_is_judged_and_nothing_is_changed(project):
    context(project, "pre-commit")
    for staged, working, is_refused in ((BAD, GOOD, True), (GOOD, BAD, False)):
        put(project, "src/a.py", staged)
        git(project, "add", "src")
        file = put(project, "src/a.py", working)
        assert bool(git(project, "commit", "-m", "Part", check=False).returncode) == is_refused
        assert (file.read_text(), git(project, "show", ":src/a.py").stdout) == (working, staged)
    assert "`fresh`" in git(project, "commit", "-am", "All", check=False).stderr
    git(project, "add", "src")
    shutil.rmtree(project / "src")
    assert "`fresh`" in git(project, "commit", "-m", "Gone", check=False).stderr


@pytest.mark.parametrize("name", ["-x $(touch ran) \"é\" 'a' \\n *.py", "a\nb/ c\t.py"])
def test_a_name_stays_text(project, name):
    context(project, "pre-commit")
    assert_guards(project, name)
    assert not list(project.rglob("ran"))


def test_old_faults_pass_when_edited_renamed_or_merged(project):
    commit(project, "side.py", "import os\n")
    git(project, "checkout", "-b", "side")
    commit(project, "side.py", "a = theirs\n")
    git(project, "checkout", "-")
    context(project, "pre-commit")
    git(project, "mv", "old.py", "moved.py")
    assert commit(project, "moved.py", "c = 1\n" + (project / "moved.py").read_text()) == ""
    git(project, "merge", "--no-commit", "side")
    report = commit(project, "side.py", "a = theirs\nb = fresh\n")
    assert "`fresh`" in report and "`theirs`" not in report
    assert commit(project, "side.py", "a = theirs\n") == ""


def test_a_project_in_a_folder_of_a_linked_worktree(project):
    install(project / "it's api", "--fragments", "fastapi")
    git(project, "add", ".")
    git(project, "commit", "-m", "Api")
    git(project, "worktree", "add", linked := project.parent / "linked")
    context(linked / "it's api", "pre-commit")
    blocking = "import time\nasync def a():\n    time.sleep(1)\n"
    for folder in (linked, project):
        assert commit(folder, "outside.py", blocking) == ""
        assert "ASYNC251" in commit(folder, "it's api/a.py", blocking)
