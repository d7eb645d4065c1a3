"""How cltree starts and ends, and what it leaves behind."""

import contextlib
import json
import os
import shlex
import signal
import sys

import psutil
import pytest

from tests.e2e.app import CTRL_Q, ENTER, IN_PANE
from tests.e2e.recorder import MOUSE, READY
from tests.needs import need_program

MODES_OF_A_FULL_SCREEN_CHILD = f"\x1b[?1049h{MOUSE}\x1b[?1004h\x1b[?1h\x1b[?25l\x1b[>1u\x1b[>4;2m"


def shell(script):
    return f"sh -c {shlex.quote(script)}"


@pytest.fixture
def busy_app(start, recorder):
    """cltree on a child that has changed many modes and has a child of its own."""
    app = start("--command", shell(f"sleep 600 & exec {recorder.command}"))
    app.wait_for_pane(READY)
    recorder.print(f"{MODES_OF_A_FULL_SCREEN_CHILD}modes set")
    app.wait_for_pane("modes set")
    app.wait_for_row("1.txt")
    assert len(app.processes()) >= 3
    assert {"mode 1049", "termios"} <= set(app.unrestored())
    return app


def wait_for_no_processes(app):
    app.wait_until(lambda: not app.processes(), lambda: f"the end of {app.processes()}")


def assert_clean_end(app):
    wait_for_no_processes(app)
    app.wait_until(lambda: not app.unrestored(), lambda: f"the reset of {app.unrestored()}")
    assert b"Traceback" not in app.output()


def test_the_child_runs_in_the_project_with_its_arguments(start, project):
    script = 'test "$PWD" = "$CLTREE_PROJECT" && cat a.py && printf "<%s>" "$0" "$@"'
    app = start("-p", "src", "--command", shell(script), "--", "--path", "a b", "--")
    assert app.wait_for_exit() == 0
    assert "text of the root's module\n<--path><a b><-->" in app.text()


def test_the_childs_status_and_last_screen_are_left_in_the_shell(start):
    app = start("--command", shell("echo first; read line; echo resume with $line; exit 7"))
    app.wait_for_pane("first")
    app.wait_for_row("1.txt")
    app.send("this" + ENTER)
    assert app.wait_for_exit() == 7
    assert app.text().strip() == "first\nthis\nresume with this"
    assert app.cursor() == (0, 3)
    assert_clean_end(app)


def test_a_child_that_ends_at_once_is_heard(start):
    app = start("--command", shell("echo no such option >&2; exit 3"))
    assert app.wait_for_exit() == 3
    assert app.text().strip() == "no such option"
    assert_clean_end(app)


def test_without_claude_the_pane_runs_a_shell_and_says_how_to_install_it(start):
    app = start("--", "--continue")
    app.wait_for_pane("npm install -g @anthropic-ai/claude-code")
    app.wait_for_status(IN_PANE)
    app.send("exit $((2 + 3))" + ENTER)
    assert app.wait_for_exit() == 5


def test_quit_leaves_nothing_behind(busy_app):
    busy_app.send(CTRL_Q)
    busy_app.wait_for_exit()
    assert_clean_end(busy_app)


def test_quit_ends_a_child_that_ignores_polite_signals(start):
    app = start("--command", shell("trap '' HUP INT TERM; echo stubborn; sleep 600; :"))
    app.wait_for_pane("stubborn")
    app.wait_for_status(IN_PANE)
    assert len(app.processes()) >= 2
    app.send(CTRL_Q)
    app.wait_for_exit()
    assert_clean_end(app)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT", "SIGKILL"])
def test_a_signal_leaves_nothing_behind(busy_app, name):
    os.kill(busy_app.pid(), signal.Signals[name])
    assert busy_app.wait_for_exit() == 128 + signal.Signals[name]
    assert_clean_end(busy_app)


def test_a_crash_of_the_child_leaves_nothing_behind(busy_app, recorder):
    os.kill(recorder.pid(), signal.SIGKILL)
    assert busy_app.wait_for_exit() == 128 + signal.SIGKILL
    assert_clean_end(busy_app)


def test_closing_the_window_leaves_no_process(busy_app):
    busy_app.hang_up()
    assert busy_app.wait_for_exit() != 0
    wait_for_no_processes(busy_app)


def test_a_crash_of_cltree_leaves_nothing_behind(start):
    fault = (
        "import sys; from cltree import cli; from cltree.app.main import CltreeApp;"
        "CltreeApp.run = None; sys.exit(cli.main())"
    )
    app = start("-c", fault, "--command", "sleep 300", program=sys.executable)
    assert app.wait_for_exit() == 1
    app.wait_until(lambda: not app.processes(), "every process to end")
    assert b"\x1b[?1049h" in app.output() and app.unrestored() == []


def end(app, ending):
    if ending == "hang-up":
        app.hang_up()
    elif ending == "kill -9":
        os.kill(app.pid(), signal.SIGKILL)
    else:
        app.send({"quit": CTRL_Q, "exit": "exit" + ENTER}[ending])
    app.wait_for_exit()


def commands(app):
    found = []
    for process in app.processes():
        with contextlib.suppress(psutil.Error):
            found.append(" ".join(process.cmdline()))
    return sorted(found)


@pytest.mark.parametrize("ending", ["quit", "hang-up", "kill -9", "exit"])
def test_what_detached_itself_lives_on(start, ending):
    need_program("setsid")
    app = start("--command", "bash --norc")
    app.wait_for_status(IN_PANE)
    app.send("nohup sleep 601 & setsid sleep 602; sleep 603 & disown" + ENTER)
    detached = ["sleep 601", "sleep 602", "sleep 603"]
    app.wait_until(lambda: {*detached} <= {*commands(app)}, "the jobs")
    end(app, ending)
    app.wait_until(lambda: commands(app) == detached, lambda: f"only these in {commands(app)}")


def test_nohup_outlives_a_child_that_is_ended_by_force(start):
    app = start("--command", shell("trap '' HUP; nohup sleep 601 & sleep 600; :"))
    app.wait_for_status(IN_PANE)
    app.wait_until(lambda: {"sleep 600", "sleep 601"} <= {*commands(app)}, "the jobs")
    end(app, "quit")
    app.wait_until(lambda: commands(app) == ["sleep 601"], lambda: f"one of {commands(app)}")


def exit_of_a_stand_in(start, tmp_path, answer, name="claude"):
    program = tmp_path / name
    program.write_text(f'#!/bin/sh\n[ "$*" = "agents --json" ] || exit 7\n{answer}\n')
    program.chmod(0o755)
    app = start("--command", str(program), columns=200)
    assert app.wait_for_exit() == 7
    assert_clean_end(app)
    return app.text().strip()


def listing(*rows):
    keys = ("id", "name", "cwd", "kind")
    table = [dict(zip(keys, map(str, row), strict=True)) for row in rows]
    return f"printf %s {shlex.quote(json.dumps([*table, None, {'id': 3}]))}"


def test_the_last_line_names_this_projects_conversations(start, project, tmp_path):
    answer = listing(
        ("a1", "red\x1b[31m\nline", project, "background"),
        ("b2", "in a worktree", project / ".claude/worktrees/w", "background"),
        ("c3", "a neighbour's", f"{project}2", "background"),
        ("d4", "another window's", project, "interactive"),
        ("; rm x", "no id", project, "background"),
    )
    assert exit_of_a_stand_in(start, tmp_path, answer) == (
        r'cltree: "red\x1b[31m\nline" (a1), "in a worktree" (b2) go on;'
        " return with: cltree -- attach ID"
    )


@pytest.mark.parametrize("answer", ["echo unknown option >&2", "echo {}", "echo x", "sleep 600"])
def test_a_claude_that_cannot_list_them_does_not_spoil_the_exit(start, tmp_path, answer):
    assert exit_of_a_stand_in(start, tmp_path, answer) == ""


def test_another_program_is_not_asked(start, tmp_path, project):
    exit_of_a_stand_in(start, tmp_path, "touch asked", name="other")
    assert not (project / "asked").exists()
