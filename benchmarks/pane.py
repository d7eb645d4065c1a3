"""The pane beside tmux. Both have a 120x40 pane and 10,000 lines of scrollback."""

import contextlib
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import time

from benchmarks import workloads
from benchmarks.rig import (
    CLTREE,
    OuterTerminal,
    Result,
    alternate,
    child_command,
    milliseconds_to_run,
)

TMUX_SETTINGS = """
set -s escape-time 0
set -g history-limit 10000
set -g status-interval 0
set -as terminal-features ',*:RGB'
"""
READY = b"CHILD-READY"
KEYS = ("é".encode(), "ü".encode())


def small_project(scratch):
    root = scratch / "small"
    if not root.exists():
        subprocess.run(["git", "init", "-q", root], check=True)
        for number in range(10):
            (root / f"file{number}.py").touch()
    return root


@contextlib.contextmanager
def in_cltree(scratch, *arguments, root=None, settle=1.0):
    argv = [CLTREE, "--command", shlex.join(child_command(*arguments))]
    with OuterTerminal(argv, root or small_project(scratch), 171, 41) as terminal:
        terminal.wait_for(b"quit", *[READY] * (len(arguments) < 3))
        terminal.drain(settle)
        yield terminal


@contextlib.contextmanager
def tmux_running(scratch, command, folder, settings=""):
    """Yields the outer terminal, and a function that gives the server's process id."""
    if not shutil.which("tmux"):
        sys.exit("The benchmarks compare with tmux, which is not installed.")
    (scratch / "tmux.conf").write_text(TMUX_SETTINGS + settings)
    tmux = ["tmux", "-u", "-S", scratch / "tmux.socket", "-f", scratch / "tmux.conf"]
    with OuterTerminal([*tmux, "new", *command], folder, 120, 41) as terminal:
        try:
            yield terminal, lambda: int(subprocess.check_output([*tmux, "display", "-p", "#{pid}"]))
        finally:
            subprocess.run([*tmux, "kill-server"], check=True)


@contextlib.contextmanager
def in_tmux(scratch, *arguments):
    with tmux_running(scratch, child_command(*arguments), scratch) as (terminal, _):
        terminal.wait_for(*[READY] * (len(arguments) < 3))
        terminal.drain(1.0)
        yield terminal


def workload(scratch, make, megabytes):
    path = scratch / f"{make.__name__}-{megabytes}"
    if not path.exists():
        path.write_bytes(make(megabytes))
    return path


def seconds_to_print(terminal, count=1):
    sent = terminal.send(b".")
    return terminal.wait_for(b"THE-END-%d." % count) - sent


def echo_times(terminal, count):
    times = []
    for number in range(count):
        key = KEYS[number % 2]
        sent = terminal.send(key)
        times.append((terminal.wait_for(key) - sent) * 1000)
        terminal.drain(0.01)
    return times


def throughput(scratch):
    for name, make, target in (
        ("CJK text", workloads.cjk, 1),
        ("plain text", workloads.plain, 0.5),
        ("Claude-style repaints", workloads.repaints, 0.8),
        ("repaints in which no line comes twice", workloads.unique_repaints, 0.8),
        ("a colour change on every word", workloads.coloured, 0.3),
    ):
        path = workload(scratch, make, 10)

        def speed(host, path=path):
            with host(scratch, "print", path) as terminal:
                return path.stat().st_size / 1e6 / seconds_to_print(terminal)

        own, peer = alternate(3, lambda: speed(in_cltree), lambda: speed(in_tmux))
        yield Result(f"Throughput: {name}", "MB/s", own, peer, at_least=target)


def echo(scratch):
    def median(host):
        with host(scratch, "echo") as terminal:
            return statistics.median(echo_times(terminal, 100))

    own, peer = alternate(3, lambda: median(in_cltree), lambda: median(in_tmux))
    yield Result("Key to echo, p50", "ms", own, peer, at_most=5)


def delivery(scratch):
    fifo, pause = scratch / "times", random.Random(0)
    os.mkfifo(fifo)
    times = os.open(fifo, os.O_RDWR)

    def median(host, key, *flood):
        samples = []
        with host(scratch, "time", fifo, *flood) as terminal:
            for _ in range(40):
                terminal.drain(pause.uniform(0.02, 0.04))
                sent = terminal.send(key)
                terminal.drain(30, until_readable=times)
                samples.append((float(os.read(times, 64)) - sent) * 1000)
        return statistics.median(samples)

    for name, *case in (
        ("Esc", b"\x1b"),
        ("Ctrl+C during a flood of text", b"\x03", workload(scratch, workloads.plain, 10)),
        ("Ctrl+C during a flood of repaints", b"\x03", workload(scratch, workloads.repaints, 10)),
    ):
        own, peer = alternate(
            3, lambda c=case: median(in_cltree, *c), lambda c=case: median(in_tmux, *c)
        )
        yield Result(f"{name} to the child, p50", "ms", own, peer, at_most=5)


def milliseconds_to_first_paint(root, row):
    with OuterTerminal([CLTREE, "--command", "sh -c 'echo READY; cat'"], root, 171, 41) as terminal:
        return (terminal.wait_for(b"READY", b"quit", row) - terminal.started) * 1000


def first_paint(scratch):
    own, peer = alternate(
        15,
        lambda: milliseconds_to_first_paint(small_project(scratch), b"file9.py"),
        lambda: milliseconds_to_run([sys.executable, "-c", "import textual.app"]),
    )
    yield Result("First paint of pane, tree and status line", "ms", own, peer, at_most=1.5)


def memory(scratch):
    with in_cltree(scratch, "print", workload(scratch, workloads.coloured, 10)) as terminal:
        seconds_to_print(terminal)
        full = terminal.megabytes()
        for count in range(2, 12):
            seconds_to_print(terminal, count)
        later = terminal.megabytes()
    yield Result("Memory with full scrollback", "MB", full, at_most=80)
    yield Result("Memory after ten times the output", "MB", later, full, at_most=1.05)


def idle(scratch):
    with in_cltree(scratch, "echo", settle=8) as terminal:
        processes = terminal.own_processes()

        def busy_seconds():
            return sum(sum(process.cpu_times()[:2]) for process in processes)

        before, started = busy_seconds(), time.perf_counter()
        painted = terminal.drain(20)
        share = (busy_seconds() - before) / (time.perf_counter() - started)
    yield Result("Idle processor use", "%", share * 100, at_most=1)
    yield Result("Idle output", "bytes", painted, at_most=0)


MEASURES = [throughput, echo, delivery, first_paint, memory, idle]
