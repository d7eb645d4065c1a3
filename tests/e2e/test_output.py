"""What the child prints, well formed or not, and real programs."""

import shlex
import subprocess
from random import Random

import pytest

from tests.e2e.app import CLTREE, CTRL_Q, ENTER, ESCAPE, IN_PANE
from tests.needs import need_program

CLUSTERS = [
    "⚠\ufe0f",
    "👩\u200d👩\u200d👧",
    "🇰🇷",
    "🇰",
    "👍🏽",
    "\u1112\u1161\u11ab",
    "1\ufe0f\u20e3",
]
CLUSTERS += ["e\u0301", "🏳\ufe0f\u200d🌈", "कि", "\U0001fae8", "☰", "\xad"]


def test_odd_sequences_are_survived_and_the_last_write_is_painted(start_recording, recorder):
    app = start_recording()
    recorder.print("\x1b[?4m ok\x1b[?6n\x1b[1;2;3;4A\n")
    recorder.print(" ⚠\ufe0f after")
    app.wait_for_pane(" ok ⚠\ufe0f")
    app.wait_for_pane("after")
    recorder.expect(app, b"\x1b[?2;4R")


def test_no_half_drawn_frame_is_shown(start_recording, recorder):
    app = start_recording()
    recorder.print("\x1b[?2026h\x1b[2J")
    for _ in range(19):
        recorder.print("\x1b[Hhalf drawn" * 385)
    recorder.print("\x1b[H\x1b[2Jwhole\x1b[?2026l")
    app.wait_for_pane("whole")
    assert b"half drawn" not in app.output()


def test_a_frame_that_never_ends_is_shown_at_last(start_recording, recorder):
    app = start_recording()
    recorder.print("\x1b[?2026hunfinished")
    app.wait_for_pane("unfinished")


@pytest.mark.parametrize(
    "flood",
    [b"\x1b[6n\x1b]11;?\a\x1b[?u\x1b[>q\x1b[c" * 5000, Random(0).randbytes(300_000)],
    ids=["queries", "random bytes"],
)
def test_a_flood_is_survived(start_recording, recorder, home, flood):
    app = start_recording()
    recorder.print(flood + b"\x18\x1bcsurvived")
    app.wait_for_pane("survived")
    app.wait_for_row("notes.md")
    app.focus_tree()
    app.send(CTRL_Q)
    assert app.wait_for_exit() == 0
    assert not app.unrestored()
    assert not [log.read_text() for log in home.rglob("cltree.log") if log.stat().st_size]


def test_clusters_leave_the_border_straight_in_tmux(start, recorder, tmp_path):
    tmux = [need_program("tmux"), "-u", "-f", "/dev/null", "-S", "../tmux"]
    command = shlex.join([str(CLTREE), "--command", recorder.command])
    app = start(*tmux[1:], "new", command, ";", "set", "status", "off", program=tmux[0])

    def ask(*arguments):
        options = {"cwd": tmp_path / "project", "capture_output": True, "text": True}
        return subprocess.run([*tmux, *arguments], **options).stdout

    def column_of_border(row):
        """By tmux's own count, as its copy mode finds it."""
        ask("copy-mode", ";", "send", "-X", "top-line", ";", "send", "-X", "start-of-line")
        ask("send", "-N", str(row), "-X", "cursor-down", ";", "send", "-X", "start-of-line")
        ask("send", "-X", "jump-forward", border)
        return int(ask("display", "-p", "#{copy_cursor_x}"))

    try:
        app.wait_for_status(IN_PANE)
        app.wait_for_row("notes.md")
        edge, border = app.tree_column(), app.tree()[1][0]
        rows = [f"{each} a{each}{each}b\x1b[{edge - 2}Gc{each}\x1b[K" for each in CLUSTERS]
        rows += [f"{each * 3}{'x' * edge}" for each in CLUSTERS]
        recorder.print("\x1b[?7l" + "\r\n".join(rows) + "\r\nthe end")
        app.wait_until(lambda: "the end" in ask("capture-pane", "-p"), "the end")
        columns = {text: column_of_border(row) for row, text in enumerate(rows, 1)}
        assert {text: x for text, x in columns.items() if x != edge} == {}
        assert "⚠\ufe0f" in ask("capture-pane", "-p")
    finally:
        ask("kill-server")


def test_vim_edits_a_file(start, project):
    app = start("--command", f"{need_program('vim')} --clean -n notes.md")
    app.wait_for_pane("first draft")
    app.send(f"A, 한글{ESCAPE}")
    app.wait_for_pane("first draft, 한글")
    app.wait_until(lambda: "INSERT" not in app.pane(), "normal mode")
    app.send(f":set mouse=a | echo 'mouse' 'on'{ENTER}")
    app.wait_for_pane("mouse on")
    app.click(6, 0)
    app.send(f"rD:wq{ENTER}")
    assert app.wait_for_exit() == 0
    assert (project / "notes.md").read_text() == "first Draft, 한글\n"
    assert not app.unrestored()


def test_less_pages_and_searches(start, project):
    (project / "long").write_text("".join(f"line {number:03}\n" for number in range(200)))
    app = start("--command", f"{need_program('less')} long", env={"LESS": ""})
    app.wait_for_pane("line 027")
    app.send(f"/line 150{ENTER}")
    app.wait_for_pane("line 177")
    app.send("\x1bOA")
    app.wait_until(lambda: app.pane().startswith("line 149\nline 150"), "a line up")
    app.send("q")
    assert app.wait_for_exit() == 0


def test_htop_takes_function_keys_and_clicks(start):
    app = start("--command", f"{need_program('htop')} --readonly")
    app.wait_for_pane("F10Quit")
    app.send("\x1bOR")
    app.wait_for_pane("Search:")
    app.send(ENTER)
    app.click(*app.wait_for("Quit"))
    assert app.wait_for_exit() == 0
    assert not app.unrestored()
