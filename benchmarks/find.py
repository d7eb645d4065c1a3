"""The content search on a monorepo, beside the bare search program."""

import shutil
import statistics
import subprocess
import sys
import time

from benchmarks.pane import echo_times
from benchmarks.repositories import ROOT_FILE, monorepo
from benchmarks.rig import Result, alternate
from benchmarks.tree import (
    ERASE_ALL,
    FOCUS_TREE,
    compare_echo,
    indexed,
    milliseconds_to_settle,
    wait_until_idle,
)

QUERIES = {"a common word": "handler", "text in one file, the tree's last": f"# {ROOT_FILE}"}


def milliseconds_to_first_output(root, text):
    if not shutil.which("rg"):
        sys.exit("The benchmarks compare with ripgrep, which is not installed.")
    argv = ["rg", "--no-config", "--hidden", "--line-buffered", "-g!.git", "-Fine", text, "."]
    started = time.perf_counter()
    with subprocess.Popen(argv, cwd=root, stdout=subprocess.PIPE) as program:
        if not program.stdout.read(1):
            sys.exit(f"ripgrep did not find {text}")
        ended = time.perf_counter()
        program.kill()
    return (ended - started) * 1000


def milliseconds_to_hits(terminal, text, keys=b""):
    """The query is pasted, so that it starts one search. The footer comes with the first hits."""
    sent = terminal.send(keys + f"\x1b[200~{text}\x1b[201~".encode())
    return (terminal.wait_for(b" hit") - sent) * 1000


def first_hits(scratch):
    root = monorepo(scratch)
    with indexed(scratch, root) as terminal:
        milliseconds_to_settle(terminal, FOCUS_TREE)
        common = QUERIES["a common word"]
        first = milliseconds_to_hits(terminal, common, b"F")
        wait_until_idle(terminal)

        def search(text):
            milliseconds_to_settle(terminal, ERASE_ALL)
            took = milliseconds_to_hits(terminal, text)
            terminal.drain(1)
            return took

        for name, text in QUERIES.items():
            own, peer = alternate(
                5, lambda t=text: search(t), lambda t=text: milliseconds_to_first_output(root, t)
            )
            yield Result(f"First hits of {name}", "ms", own, peer, at_most=1.5)
    peer = milliseconds_to_first_output(root, common)
    yield Result("`F` and a common word, sent together", "ms", first, peer, at_most=1.5)


def million_hits(scratch):
    root = scratch / "hits"
    root.mkdir()
    (root / "0-long.txt").write_bytes(b"hay\x1b[2J" * 1_500_000)
    (root / "0-binary").write_bytes(b"\0hay\n" * 100_000)
    for number in range(1000):
        (root / f"{number}.txt").write_text("hay\n" * 1000)
    with indexed(scratch, root) as terminal:
        idle, busy = statistics.median(echo_times(terminal, 100)), []
        for _ in range(10):  # The pane has keys only once the search is left.
            milliseconds_to_hits(terminal, "hay", FOCUS_TREE + b"F")
            terminal.send(FOCUS_TREE)
            terminal.wait_for(b"quit")
            busy += echo_times(terminal, 10)
        milliseconds_to_hits(terminal, "hay", FOCUS_TREE + b"F")
        wait_until_idle(terminal)
        used = terminal.megabytes()
    yield from compare_echo("on leaving a million hits", busy, idle)
    yield Result("Memory with a million hits and a 10 MB line", "MB", used)


MEASURES = [first_hits, million_hits]
