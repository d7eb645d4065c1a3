import os
import subprocess

import pytest

from cltree.claude.launch import plan_launch
from cltree.core.errors import CltreeError, UsageError
from cltree.core.state import state_dir


def make_program(path, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text('#!/bin/sh\necho ran "$@"\n')
    path.chmod(mode)
    return path


def test_default_is_the_claude_on_path_under_its_own_name(tmp_path, monkeypatch):
    (tmp_path / "claude").symlink_to(make_program(tmp_path / "versions/2.1"))
    monkeypatch.setenv("PATH", str(tmp_path))
    launch = plan_launch(tmp_path, None, ["--continue"])
    assert launch.argv == [str(tmp_path / "claude"), "--continue"]
    assert (launch.name, launch.is_claude, launch.banner) == ("claude", True, "")


@pytest.mark.parametrize("shell", ["fish", "gone", None])
def test_without_claude_a_shell_runs_without_the_arguments(tmp_path, monkeypatch, shell):
    fish = make_program(tmp_path / "fish")
    monkeypatch.setenv("SHELL", str(tmp_path / shell) if shell else "")
    launch = plan_launch(tmp_path, None, ["--continue"])
    assert launch.argv == [str(fish) if shell == "fish" else "/bin/sh"]
    assert not launch.is_claude
    assert "npm install -g @anthropic-ai/claude-code" in launch.banner


@pytest.mark.parametrize("program", ["'./my bin/tool'", "tool"])
def test_a_relative_program_still_runs_from_the_root(tmp_path, monkeypatch, program):
    make_program(tmp_path / "my bin/tool")
    (tmp_path / "root").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "my bin")
    launch = plan_launch(tmp_path / "root", f"{program} '$HOME;' *", ["last"])
    assert subprocess.check_output(launch.argv, cwd=tmp_path / "root") == b"ran $HOME; * last\n"


@pytest.mark.parametrize(
    ("command", "error", "cause"),
    [
        (" ", UsageError, "empty"),
        ("''", UsageError, "empty"),
        ("sh -c 'oops", UsageError, "no closing quotation"),
        ("claude", CltreeError, "cannot start claude: command not found"),
        ("./gone", CltreeError, "no such file"),
        ("./plain", CltreeError, "plain is not executable"),
        ("./", CltreeError, "it is a folder"),
        ("'a\nb'", CltreeError, r"a\\nb"),
    ],
)
def test_a_command_that_cannot_start_is_refused(tmp_path, monkeypatch, command, error, cause):
    make_program(tmp_path / "plain", mode=0o644)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=cause):
        plan_launch(tmp_path, command, [])


def test_a_broken_claude_is_reported_rather_than_called_missing(tmp_path, monkeypatch):
    make_program(tmp_path / "claude", mode=0o644)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CltreeError, match="claude is not executable"):
        plan_launch(tmp_path, None, [])


def test_the_child_gets_the_users_environment_and_its_run(tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm-kitty")
    expected = dict(os.environ)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("LINES", "50")
    launch = plan_launch(tmp_path, "sh", [])
    assert launch.env == expected | {
        "PWD": str(tmp_path),
        "CLTREE_PROJECT": str(tmp_path),
        "CLTREE_STATE_DIR": state_dir(),
        "CLTREE_RUN": launch.run_id,
    }
    assert launch.run_id != plan_launch(tmp_path, "sh", []).run_id


@pytest.mark.parametrize("term", ["", "dumb"])
def test_a_useless_term_is_replaced(tmp_path, monkeypatch, term):
    monkeypatch.setenv("TERM", term)
    assert plan_launch(tmp_path, "sh", []).env["TERM"] == "xterm-256color"
