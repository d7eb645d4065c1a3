import os
import subprocess

import pytest

from cltree.cli import main
from tests.e2e.app import CLTREE


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("--tree-widht 20", "--tree-width"),
        ("trns list", "turns"),
        ("hub snyc", "sync"),
        ("context update --aply", "--apply"),
    ],
)
def test_a_slip_gets_a_suggestion(capsys, typed, meant):
    assert main(typed.split()) == 2
    assert f"did you mean {meant}?" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("cltree cont", "context"),
        ("cltree --tree", "--tree-width"),
        ("cltree hub pu", "pull"),
        ("cltree context init --sca", "--scaffold-docs"),
        ("cltree edit --rep", "--replace-all"),
        ("cltree context init --tools codex,cu", "codex,cursor"),
        ("cltree context init --fragments pri", "prisma"),
        ("cltree -p ", "folder/"),
        ("cltree read fi", "file"),
        ("cltree --tree-width ", ""),
    ],
)
def test_bash_completes(tmp_path, line, word):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    script = """eval "$(cltree completion bash)"; COMP_LINE=$1 COMP_POINT=${#1} COMP_TYPE=9
        _python_argcomplete cltree 2>/dev/null; echo "${COMPREPLY[@]}" """
    environment = os.environ | {"PATH": f"{CLTREE.parent}:{os.environ['PATH']}"}
    output = subprocess.check_output(
        ["bash", "-c", script, "bash", line], env=environment, cwd=tmp_path
    )
    assert output.decode().split() == word.split()


@pytest.mark.parametrize(
    ("typed", "hint"),
    [(".", "cltree -p ."), ("--continue", "after --"), ("-p . doctor", "cltree doctor ...")],
)
def test_a_likely_first_command_gets_a_hint(capsys, typed, hint):
    assert main(typed.split()) == 2
    assert hint in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "command"),
    [(".gitignore", "ls"), (".claude/settings.json", "context init --yes --allow-exec-adapters")],
)
def test_a_file_in_utf16_is_named(tmp_path, name, command):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}\n", encoding="utf-16")
    (tmp_path / "a").touch()
    result = subprocess.run([CLTREE, *command.split()], cwd=tmp_path, capture_output=True)
    assert name.encode() in result.stderr and b"save it as UTF-8" in result.stderr


def test_an_ignore_file_in_utf16_is_named_in_a_repository_too(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/c.log").touch()
    (tmp_path / "a/.gitignore").write_text("*.log\r\n", encoding="utf-16")
    result = subprocess.run([CLTREE, "ls"], cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr == "cltree: a/.gitignore is UTF-16; save it as UTF-8\n"


def test_a_saved_path_that_is_gone_is_blamed_on_the_settings(settings_file, capsys):
    settings_file.write_text('path = "gone"')
    assert main(["ls"]) == 1
    assert f"{settings_file}: path: cannot open gone" in capsys.readouterr().err
