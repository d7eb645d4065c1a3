"""Several conversations, each in a worktree, under a stand-in for Claude and its supervisor."""

import contextlib
import json
import shlex
import statistics
import subprocess
import tempfile
from pathlib import Path

from benchmarks import workloads
from benchmarks.pane import READY, echo_times, tmux_running
from benchmarks.rig import CLTREE, OuterTerminal, Result, child_command, medians, percentile

F2, HOME, DOWN, ENTER = b"\x1bOQ", b"\x1b[H", b"\x1b[B", b"\r"
SWITCHES, STREAMS = 20, 8
STAND_IN = """#!/bin/sh
case $1 in
agents) exec cat "${{0%/*}}/list" ;;
attach) exec {play} "${{0%/*}}/$2" {frames} ;;
*) exec {echo} ;;
esac
"""


def last_row(number):
    return b"LAST-ROW-" + bytes([ord("a") + number]) * 8


def own_file(number):
    return chr(ord("a") + number) * 8 + ".py"


def write_screen(folder, number):
    """Full scrollback, and then a screen that no other conversation has."""
    screen = workloads.repaints(0.001, seed=number) + b"\x1b[40;1H" + last_row(number)
    path = folder / f"job{number}"
    path.write_bytes(b"\x1b]7501;state=working\a" + workloads.coloured(2) + b"\x1b[m" + screen)
    return path


@contextlib.contextmanager
def app_with(scratch, count, *, is_streaming):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    root, jobs = folder / "project", []
    git = ["git", "-C", root, "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    root.mkdir()
    for number in range(10):
        (root / f"file{number}.py").touch()
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *arguments], check=True)
    for number in range(count):
        name, worktree = f"job{number}", folder / f"worktree{number}"
        subprocess.run([*git, "worktree", "add", "-q", worktree], check=True)
        (worktree / own_file(number)).touch()
        write_screen(folder, number)
        job = {"id": name, "name": name, "cwd": str(worktree), "kind": "background"}
        jobs.append(job | {"sessionId": name, "status": "busy"})
    (folder / "list").write_text(json.dumps(jobs))
    (folder / "frames").write_bytes(b"\0".join(workloads.streamed_frames()))
    play, echo = (shlex.join(child_command(name)) for name in ("play", "echo"))
    frames = shlex.quote(str(folder / "frames")) * is_streaming
    (claude := folder / "claude").write_text(STAND_IN.format(play=play, echo=echo, frames=frames))
    claude.chmod(0o755)
    with OuterTerminal([CLTREE, "--command", claude], root, 171, 41) as terminal:
        terminal.wait_for(READY, b"in the background")
        terminal.drain(1.0)
        yield terminal


def open_list(terminal):
    terminal.send(F2)
    terminal.drain(0.1)
    terminal.send(b"T")
    terminal.wait_for(b"Conversations")
    terminal.drain(0.4)


def choose(terminal, place, marker):
    open_list(terminal)
    terminal.send(HOME + DOWN * place + ENTER)
    terminal.wait_for(marker)


def switches_in_cltree(scratch):
    """The list opens on the conversation that was shown before."""
    with app_with(scratch, 2, is_streaming=False) as terminal:
        for number in range(2):
            choose(terminal, number, last_row(number))
        terminal.drain(1.0)
        samples = []
        for number in [0, 1] * (SWITCHES // 2):
            open_list(terminal)
            sent = terminal.send(ENTER)
            times = terminal.times_of(last_row(number), own_file(number).encode())
            samples.append([(each - sent) * 1000 for each in times])
            terminal.drain(0.2)
        return medians(samples)


def switches_in_tmux(scratch):
    first, second = (child_command("play", write_screen(scratch, number)) for number in range(2))
    command, key = [*first, ";", "neww", *second], "bind -n Enter select-window -l\n"
    with tmux_running(scratch, command, scratch, key) as (terminal, _):
        terminal.wait_for(last_row(1))
        terminal.drain(2.0)
        samples = []
        for number in [0, 1] * (SWITCHES // 2):
            sent = terminal.send(ENTER)
            samples.append((terminal.wait_for(last_row(number)) - sent) * 1000)
            terminal.drain(0.2)
        return statistics.median(samples)


def switch(scratch):
    rounds = [[*switches_in_cltree(scratch), switches_in_tmux(scratch)] for _ in range(3)]
    pane, tree, peer = medians(rounds)
    yield Result("A switch, to the pane's last row", "ms", pane, peer, at_most=2)
    yield Result("A switch, to the other worktree's tree", "ms", tree)


def out_of_view(scratch):
    def measure():
        with app_with(scratch, STREAMS, is_streaming=True) as terminal:
            terminal.drain(3.0)  # Work at the start would flatter both figures.
            idle, alone = statistics.median(echo_times(terminal, 200)), terminal.megabytes()
            for number in range(STREAMS):
                choose(terminal, number, last_row(number))
            choose(terminal, STREAMS, READY)
            terminal.drain(2.0)
            times = echo_times(terminal, 400)
            each = (terminal.megabytes() - alone) / STREAMS
            return idle, statistics.median(times), percentile(times, 0.99), each

    idle, median, slow, each = medians([measure() for _ in range(3)])
    case = "Key to echo with eight streaming out of view"
    yield Result(f"{case}, p50", "ms", median, idle, at_most=2)
    yield Result(f"{case}, p99", "ms", slow, idle)
    yield Result("Memory for each of the eight", "MB", each, at_most=25)


MEASURES = [switch, out_of_view]
