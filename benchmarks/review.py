"""The review, beside lazygit and git diff. Its files are Python's own library."""

import shutil
import statistics
import sys
import sysconfig
from pathlib import Path

from benchmarks.hooks import hook
from benchmarks.pane import echo_times
from benchmarks.repositories import git
from benchmarks.rig import (
    CLTREE,
    OuterTerminal,
    Result,
    alternate,
    child_command,
    milliseconds_to_run,
)
from benchmarks.tree import FOCUS_TREE, compare_echo, echo_times_while_busy, wait_until_idle

STEPS, PAUSE_SECONDS = 60, 0.25
_LAZYGIT = "disableStartupPopups: true\ngui:\n  showFileTree: false\ngit:\n  autoFetch: false\n"


def marker(number):
    """Neighbours differ in every cell, as lazygit paints only the cells that change."""
    letters = ("abcdefghij", "klmnopqrst")[number % 2]
    return "".join(letters[int(digit)] for digit in f"9{number:04}9").encode()


def changed_project(scratch, count):
    """One turn has added a line at the top of each file, and changed one further down."""
    root = scratch.resolve() / f"review-{count}"
    library = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    texts = [path.read_bytes().splitlines(keepends=True)[:400] for path in library]
    root.mkdir()
    for number in range(count):
        lines = [f"# {number}\n".encode(), *texts[number % len(texts)]]
        (root / f"file{number:04}.py").write_bytes(b"".join(lines))
    git(root, "init", "-q")
    git(root, "add", ".")
    git(root, "-c", "user.name=a", "-c", "user.email=a@example.invalid", "commit", "-qm", "Start")
    call = {
        "tool_name": "Bash",
        "tool_input": {"command": "ruff format ."},
        "takes_snapshots": True,
    }
    hook(root, "UserPromptSubmit", takes_snapshots=True, prompt="tidy up")()
    hook(root, "PreToolUse", **call)()
    for number in range(count):
        lines = (path := root / f"file{number:04}.py").read_bytes().splitlines(keepends=True)
        at = max(at for at, line in enumerate(lines[: len(lines) // 2 + 1]) if line.strip())
        lines[at] = lines[at].rstrip() + b"  # changed\n"
        path.write_bytes(b"".join([marker(number) + b"\n", *lines]))
    hook(root, "PostToolUse", **call)()
    hook(root, "Stop", takes_snapshots=True)()
    return root


def in_cltree(root):
    command = " ".join(child_command("echo"))
    terminal = OuterTerminal([CLTREE, "--command", command], root, 171, 41)
    terminal.wait_for(b"unreviewed")
    wait_until_idle(terminal)
    return terminal


def milliseconds_a_step(terminal, key, first):
    samples = []
    for number in range(first, first + STEPS // 3):
        terminal.drain(PAUSE_SECONDS)
        sent = terminal.send(key)
        samples.append((terminal.wait_for(marker(number)) - sent) * 1000)
    return statistics.median(samples)


def next_file(scratch):
    if not shutil.which("lazygit"):
        sys.exit("The benchmarks compare with lazygit, which is not installed.")
    root, settings = changed_project(scratch, 300), scratch / "lazygit.yml"
    settings.write_text(_LAZYGIT)
    with (
        in_cltree(root) as own,
        OuterTerminal(["lazygit", "--use-config-file", settings], root, 171, 41) as peer,
    ):
        peer.wait_for(marker(0))
        own.send(FOCUS_TREE + b"R")
        own.wait_for(marker(0))
        firsts = (iter(range(1, STEPS, STEPS // 3)) for _ in range(2))
        ours, theirs = firsts
        figures = alternate(
            3,
            lambda: milliseconds_a_step(own, b"n", next(ours)),
            lambda: milliseconds_a_step(peer, b"j", next(theirs)),
        )
    yield Result("The next file's diff, among 300", "ms", *figures, at_most=1)


def many_files(scratch):
    root = changed_project(scratch, 5000)

    def open_review():
        with in_cltree(root) as terminal:
            sent = terminal.send(FOCUS_TREE + b"R")
            return (terminal.wait_for(marker(0), b"5,000 reviewed") - sent) * 1000

    stat = lambda: milliseconds_to_run(["git", "diff", "--stat"], cwd=root)  # noqa: E731
    yield Result("`R` with 5,000 changed files", "ms", *alternate(3, open_review, stat), at_most=2)
    with in_cltree(root) as terminal:
        idle, busy = statistics.median(echo_times(terminal, 200)), []
        for _ in range(5):
            terminal.send(FOCUS_TREE + b"R" + FOCUS_TREE)  # The reading goes on unseen.
            terminal.drain(0.02)
            busy += echo_times_while_busy(terminal)
    yield from compare_echo("while they are listed", busy, idle)


MEASURES = [next_file, many_files]
