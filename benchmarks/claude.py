"""What the real Claude Code pays for the hooks, offline and with a model that answers at once."""

import os
import shutil
import sys
import time

from benchmarks.repositories import git, monorepo
from benchmarks.rig import CLTREE, OuterTerminal, Result, alternate, milliseconds_to_run
from benchmarks.tree import wait_until_idle
from tests.real_claude import RealClaude

ROUNDS, TRIPLES = int(os.environ.get("BENCH_ROUNDS", 3)), 20


def tool(name, **arguments):
    return {"tools": [{"name": name, "input": arguments}]}


def sixty_calls(root):
    """A third of the commands only read, a third write a file, and a third might write any."""
    commands = ("grep -n value {0}", "sed -i s/second/third/ {0}", "./work/check.sh {0}")
    calls = []
    for number in range(TRIPLES):
        path = str(root / f"work/file{number}.py")
        calls += [tool("Read", file_path=path)]
        calls += [tool("Edit", file_path=path, old_string="first", new_string="second")]
        calls += [tool("Bash", command=commands[number % 3].format(f"work/file{number}.py"))]
    return calls


def with_work(root):
    (root / "work").mkdir(exist_ok=True)
    for number in range(TRIPLES):
        (root / f"work/file{number}.py").write_text("value = 'first'\n" + "other = 0\n" * 200)
    (root / "work/check.sh").write_text('#!/bin/sh\ntest -s "$1"\n')
    (root / "work/check.sh").chmod(0o755)
    return root


class Session:
    def __init__(self, scratch, root, replies, *options):
        folder = scratch / f"claude-{time.time_ns()}"
        folder.mkdir()
        self.claude = RealClaude(folder)
        self.claude.prepare(["Warm.", *replies], permission_mode="acceptEdits")
        argv = [CLTREE, "--command", self.claude.program, *options, "--", "--allowedTools", "Bash"]
        self.terminal = OuterTerminal(argv, root, 171, 41)
        self.terminal.wait_for(b"idle")
        wait_until_idle(self.terminal)
        self.seconds_to(b"Warm.")

    def seconds_to(self, reply):
        self.terminal.send(b"go on")
        self.terminal.drain(0.3)
        sent = self.terminal.send(b"\r")
        took = self.terminal.wait_for(reply) - sent
        wait_until_idle(self.terminal)
        return took


def compare_calls(scratch, root, name, target):
    def seconds(option):
        session = Session(scratch, with_work(root), [*sixty_calls(root), "Finished."], option)
        with session.terminal:
            took = session.seconds_to(b"Finished.")
        if any(is_error for _, is_error in session.claude.tool_results()):
            sys.exit(f"A call failed: {session.claude.tool_results()}")
        return took

    figures = alternate(ROUNDS, lambda: seconds("--hooks"), lambda: seconds("--no-hooks"))
    return Result(f"60 tool calls, {name}", "s", *figures, at_most=target)


def small(scratch):
    (root := scratch.resolve() / "calls").mkdir()
    git(with_work(root), "init", "-q")
    git(root, "add", ".")
    git(root, "-c", "user.name=a", "-c", "user.email=a@example.invalid", "commit", "-qm", "Start")
    yield compare_calls(scratch, root, "a small project", 1.5)


def large(scratch):
    root = monorepo(scratch).resolve()
    try:
        yield compare_calls(scratch, root, "100,000 files", 2)
    finally:
        shutil.rmtree(root / "work")


def prompt(scratch):
    """The wait is what a prompt takes to be answered, less the same with no hooks."""
    root, replies = monorepo(scratch).resolve(), [f"Reply{letter * 3}." for letter in "abcdefg"]
    sessions = [Session(scratch, root, replies, each) for each in ("--hooks", "--no-hooks")]
    waiting = [iter(replies), iter(replies)]

    def milliseconds(which):
        (with_work(root) / "work/file0.py").write_text(str(time.time_ns()))
        wait_until_idle(sessions[which].terminal)
        return sessions[which].seconds_to(next(waiting[which]).encode()[-4:]) * 1000

    def status():
        return milliseconds_to_run(["git", "--no-optional-locks", "-C", root, "status"])

    try:
        with sessions[0].terminal, sessions[1].terminal:
            own, bare, peer = alternate(7, lambda: milliseconds(0), lambda: milliseconds(1), status)
    finally:
        shutil.rmtree(root / "work")
    yield Result("A prompt's wait on 100,000 files", "ms", own - bare, peer, at_most=0.5)


MEASURES = [small, large, prompt]
