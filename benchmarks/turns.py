"""Snapshots of a monorepo, beside git status."""

import os
import shutil
import time
from pathlib import Path

from benchmarks.hooks import hook
from benchmarks.repositories import git, monorepo
from benchmarks.rig import Result, alternate, milliseconds_to_run
from cltree.turns.history import History
from cltree.turns.prune import prune
from cltree.turns.recording.recorder import record
from cltree.turns.records import open_records
from cltree.workspace.checkout import Checkout

ROUNDS = 9
CHANGED_FILES = 10


def megabytes_in(folder):
    return sum(path.stat().st_blocks for path in Path(folder).rglob("*")) * 512 / 1e6


def megabytes_stored(root):
    return megabytes_in(Checkout(root).repository.state_folder)


def snapshots(scratch):
    # A copy, as this changes files.
    root = (scratch / "turns").resolve()
    git(scratch, "clone", "-q", monorepo(scratch), root)
    (root / "node_modules").mkdir()  # Neither git nor cltree looks inside an ignored folder.
    time.sleep(2)  # Git reads a file again while it is as new as the index.
    git(root, "status")
    try:
        yield from measure(root)
    finally:
        shutil.rmtree(root)


def measure(root):
    started = time.perf_counter()
    record(Checkout(root), starting_run="bench")
    yield Result("First snapshot", "s", time.perf_counter() - started)
    prune(Checkout(root))
    yield Result("The store after it", "MB", megabytes_stored(root))

    prompt = hook(root, "UserPromptSubmit", takes_snapshots=True, prompt="go on")
    paths = os.fsdecode(git(root, "ls-files", "-z", "services")).split("\0")[::1000][:CHANGED_FILES]

    def status():
        return milliseconds_to_run(["git", "--no-optional-locks", "-C", root, "status"])

    def change_files():
        for path in paths:
            (root / path).write_text(f"{path} {time.time_ns()}\n")

    def prompt_after_changes():
        change_files()
        return prompt_alone()

    def prompt_alone():
        """The hook of a large project returns first, so this waits for its snapshot too."""
        record_end()
        started = time.perf_counter()
        prompt()
        while not has_snapshot():
            if time.perf_counter() - started > 60:
                raise SystemExit("a prompt's snapshot never came")
            time.sleep(0.01)
        return (time.perf_counter() - started) * 1000

    def has_snapshot():
        with open_records(Checkout(root)) as records:
            return not records.turns("ended IS NULL AND snapshot IS NULL")

    def record_end():
        """Ends the turn without a snapshot, so that the prompt is the first to see any change."""
        with open_records(Checkout(root), writes=True) as records:
            for entry in records.turns("ended IS NULL"):
                records.update(entry.number, ended=entry.started)

    for name, run in (
        ("nothing changed", prompt_alone),
        (f"{CHANGED_FILES} files changed", prompt_after_changes),
    ):
        size, figures = megabytes_stored(root), alternate(ROUNDS, run, status)
        yield Result(f"A prompt's snapshot, {name}", "ms", *figures, at_most=2)
        yield Result(f"Growth a turn, {name}", "KB", (megabytes_stored(root) - size) * 1e3 / ROUNDS)

    def call(command, work=lambda: None):
        fields = {"tool_name": "Bash", "tool_input": {"command": command}}
        fields |= {"tool_use_id": os.urandom(8).hex(), "takes_snapshots": True}
        took = hook(root, "PreToolUse", **fields)()
        work()
        took += hook(root, "PostToolUse", **fields)()
        return took + hook(root, "PostToolBatch", takes_snapshots=True)()

    def add_file():
        (root / f"{paths[0]}.{time.time_ns()}").write_text("new\n")

    for name, run in (
        ("only reads", lambda: call("grep -c a README.md")),
        ("may write, and does not", lambda: call("make test")),
        (f"changes {CHANGED_FILES} files", lambda: call("make format", change_files)),
        ("adds a file", lambda: call("make generate", add_file)),
    ):
        yield Result(f"A shell call that {name}", "ms", *alternate(ROUNDS, run, status), at_most=3)
    if not all(turn.is_complete for turn in History(Checkout(root)).turns()):
        raise SystemExit("a prompt went ahead without its snapshot")


def worktree(scratch):
    root = (scratch / "with-worktree").resolve()
    inner = root / ".claude/worktrees/bench"
    git(scratch, "clone", "-q", monorepo(scratch), root)
    try:
        record(Checkout(root), starting_run="bench")
        prune(Checkout(root))
        objects = Checkout(root).repository.store.folder
        before = megabytes_in(objects), megabytes_stored(root)
        git(root, "worktree", "add", "-q", "--detach", inner)
        (inner / "only-in-the-worktree").write_text("text")
        started = time.perf_counter()
        record(Checkout(inner), starting_run="bench")
        yield Result("A new worktree's first snapshot", "s", time.perf_counter() - started)
        growth = megabytes_in(objects) - before[0], megabytes_stored(root) - before[1]
        yield Result("Growth for it: the object store", "MB", growth[0], before[0], at_most=0.1)
        yield Result("Growth for it: all state, with its index", "MB", growth[1], before[1])
    finally:
        shutil.rmtree(root)


MEASURES = [snapshots, worktree]
