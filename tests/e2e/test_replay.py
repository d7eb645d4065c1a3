"""`--record` and `cltree replay`."""

import os
import subprocess

import pytest

from tests.e2e.app import CLTREE, CTRL_Q


def replay(*arguments, **options):
    return subprocess.run([CLTREE, "replay", *arguments], capture_output=True, **options)


def test_a_recording_replays_to_the_panes_screen(start_recording, recorder, tmp_path):
    path = tmp_path / "recording"
    app = start_recording("--record", path)
    recorder.print("\x1b[31m한글 " * 50 + "\x1b[9;9Hthe end")
    app.wait_for_pane("the end")
    pane, size = app.pane(), "{}x{}".format(*recorder.sizes()[-1])
    app.send(CTRL_Q)
    assert app.wait_for_exit() == 0
    assert f"--size {size}" in app.text()
    assert path.stat().st_mode & 0o077 == 0
    result = replay("--size", size, path, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert [line.rstrip() for line in result.stdout.decode().splitlines()] == pane.split("\n")
    assert b"cltree.terminal" in result.stderr and b"textual" not in result.stderr


def test_recording_overwrites_nothing(start, recorder, project):
    app = start("--command", recorder.command, "--record", "notes.md")
    assert app.wait_for_exit() == 1
    assert "notes.md: it exists" in app.text()
    assert (project / "notes.md").read_text() == "first draft\n"


def test_replay_reads_standard_input_with_broken_bytes():
    result = replay("--size", "4x2", "-", input=b"a\xff\r\nb\x1b]0;never ends")
    assert [line.rstrip() for line in result.stdout.decode().splitlines()] == ["a\ufffd", "b"]


@pytest.mark.parametrize(
    ("size", "name", "status", "cause"),
    [
        ("80x24", "absent\x1b[2J", 1, "No such file"),
        ("80x24", ".", 1, "Is a directory"),
        ("0x0", "-", 2, "like 80x24"),
        ("9999x9999", "-", 2, "like 80x24"),
    ],
)
def test_bad_input_to_replay(tmp_path, size, name, status, cause):
    result = replay("--size", size, name, cwd=tmp_path, text=True)
    assert (result.returncode, result.stdout) == (status, "")
    assert cause in result.stderr and "\x1b" not in result.stderr


def test_replay_says_why_it_cannot_write():
    with open(os.devnull, "rb") as read_only:
        command = [CLTREE, "replay", "--size", "4x2", os.devnull]
        result = subprocess.run(command, stdout=read_only, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert "cannot write the screen" in result.stderr and "Traceback" not in result.stderr
