"""The pane while the viewer opens a huge file, beside the same pane at rest."""

import statistics

from benchmarks import workloads
from benchmarks.pane import echo_times
from benchmarks.rig import Result
from benchmarks.tree import FOCUS_TREE, compare_echo, echo_times_while_busy, indexed

ROUNDS = 3
FIRST_WORDS = b"the-first-words "


def huge_files(scratch):
    text = workloads.plain(10)
    for name, data in (
        ("a 100 MB log", text * 10),
        ("a 10 MB one-line bundle", text.replace(b"\r\n", b";")),
    ):
        root = scratch / name
        root.mkdir()
        (root / "huge.js").write_bytes(FIRST_WORDS + data)
        opening, busy, idle = [], [], []
        for _ in range(ROUNDS):
            with indexed(scratch, root) as terminal:
                sent = terminal.send(FOCUS_TREE + b"Gp")
                opening.append((terminal.wait_for(b"words") - sent) * 1000)
            with indexed(scratch, root) as terminal:
                idle += echo_times(terminal, 100)
                terminal.send(FOCUS_TREE + b"Gp" + FOCUS_TREE)  # The reading goes on unseen.
                terminal.drain(0.05)
                busy += echo_times_while_busy(terminal)
        yield Result(f"Opening {name}", "ms", statistics.median(opening))
        yield from compare_echo(f"while {name} opens", busy, statistics.median(idle))


MEASURES = [huge_files]
