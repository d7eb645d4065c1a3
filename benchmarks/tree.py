"""The tree on a monorepo, beside git, fzf, watchfiles, and cltree itself on a small project."""

import contextlib
import os
import random
import shutil
import statistics
import subprocess
import sys
import time

import psutil

from benchmarks import repositories
from benchmarks.pane import echo_times, in_cltree, milliseconds_to_first_paint, small_project
from benchmarks.repositories import MAIN_BRANCH, OTHER_BRANCH, ROOT_FILE, git, monorepo
from benchmarks.rig import CLTREE, OuterTerminal, Result, alternate, milliseconds_to_run, percentile
from cltree.workspace.tree.client import IndexClient
from cltree.workspace.tree.model import View

FRAME_MILLISECONDS = 1000 / 60
FOCUS_TREE, ERASE_ALL = b"\x1bOQ", b"\x15"
TREE_MARK = b"\x1b[33m ~"
GIT_LIST = ["git", "ls-files", "-co", "--exclude-standard"]
QUERIES = ("readme", "cart handler", "srcview", "icon_123")
MOVER = r"""
import os, sys
if "agents" not in sys.argv:
    print("\x1b]7501;state=idle\a", flush=True)
    while True:
        os.chdir(input())
"""
BARE_WATCHER = """
import sys, time, watchfiles
for changes in watchfiles.watch(
    sys.argv[1], watch_filter=None, recursive=False, debounce=50, step=10,
    rust_timeout=200, yield_on_timeout=True,
):
    print(time.perf_counter() if changes else "", flush=True)
"""


def busy_seconds(terminal):
    """Processor time of everything that the app has started, git included."""
    total = 0.0
    for process in terminal.own_processes()[0].children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def wait_until_idle(terminal):
    while True:
        before = busy_seconds(terminal)
        terminal.drain(1.0)
        if busy_seconds(terminal) - before < 0.1:
            return


@contextlib.contextmanager
def indexed(scratch, root):
    with in_cltree(scratch, "echo", root=root, settle=0) as terminal:
        wait_until_idle(terminal)
        yield terminal


def milliseconds_to_settle(terminal, key):
    """From a key to the last byte that it has painted."""
    sent = terminal.send(key)
    return (terminal.wait_for_silence(0.25) - sent) * 1000


def compare_first_paint(scratch, root, name):
    own, peer = alternate(
        11,
        lambda: milliseconds_to_first_paint(root, ROOT_FILE.encode()),
        lambda: milliseconds_to_first_paint(small_project(scratch), b"file9.py"),
    )
    return Result(name, "ms", own, peer, at_most=1.2)


def first_paint(scratch):
    yield compare_first_paint(scratch, monorepo(scratch), "First paint, with the root's rows")


def milliseconds_to_follow(scratch, root, worktree):
    """A stand-in for Claude moves with no hook, as at a /cd, which is the slowest to be seen."""
    program = scratch / "claude"
    program.write_text(f"#!{sys.executable}\n{MOVER}")
    program.chmod(0o755)
    with OuterTerminal([CLTREE, "--command", str(program)], root, 171, 41) as terminal:
        terminal.wait_for(b"quit", b"idle")
        terminal.drain(2 + random.uniform(0, 0.2))
        sent = terminal.send(f"{worktree}\r".encode())
        return (terminal.wait_for(b"only-in-the-worktree") - sent) * 1000


def follow(scratch):
    root = monorepo(scratch)
    worktree = root / ".claude/worktrees/bench"
    git(root, "worktree", "add", "-qf", "--detach", str(worktree))
    try:
        (worktree / "only-in-the-worktree").touch()
        os.sync()
        own, peer = alternate(
            7,
            lambda: milliseconds_to_follow(scratch, root, worktree),
            lambda: milliseconds_to_first_paint(root, ROOT_FILE.encode()),
        )
    finally:
        shutil.rmtree(root / ".claude")
        git(root, "worktree", "prune")
    yield Result("Following into a new worktree, to its root's rows", "ms", own, peer, at_most=2)


def ls(scratch):
    root = monorepo(scratch)
    own, peer = alternate(
        11,
        lambda: milliseconds_to_run([CLTREE, "ls", "-a"], cwd=root),
        lambda: milliseconds_to_run(GIT_LIST, cwd=root),
    )
    yield Result("`cltree ls -a`", "ms", own, peer, at_most=2.5)


def milliseconds_in_fzf(listed, query):
    if not shutil.which("fzf"):
        sys.exit("The benchmarks compare with fzf, which is not installed.")
    with open(listed) as names:
        return milliseconds_to_run(["fzf", "--filter", query], stdin=names)


def listed_files(scratch):
    path = scratch / "listed"
    path.write_bytes(git(monorepo(scratch), *GIT_LIST[1:]))
    return path


def search(scratch):
    listed, own, peer = listed_files(scratch), [], []
    with indexed(scratch, monorepo(scratch)) as terminal:
        milliseconds_to_settle(terminal, FOCUS_TREE)
        sent = terminal.send(b"/z")
        first = (terminal.wait_for(b"found") - sent) * 1000
        terminal.drain(0.3)
        for query in QUERIES:
            milliseconds_to_settle(terminal, ERASE_ALL)
            for length, letter in enumerate(query, 1):
                own.append(milliseconds_to_settle(terminal, letter.encode()))
                peer.append(milliseconds_in_fzf(listed, query[:length]))
    yield Result("A search key, p50", "ms", *map(statistics.median, (own, peer)), at_most=0.166)
    yield Result("A search key, the slowest", "ms", max(own), max(peer), at_most=1)
    first_peer = statistics.median(milliseconds_in_fzf(listed, "z") for _ in range(5))
    yield Result("The first `/` and a key, sent together", "ms", first, first_peer, at_most=1)


def big_folder(scratch):
    listed = listed_files(scratch)
    with indexed(scratch, monorepo(scratch)) as terminal:
        milliseconds_to_settle(terminal, FOCUS_TREE + b"j")

        def open_and_close():
            sent = terminal.send(b"l")
            painted = terminal.wait_for(b"icon_00000", b"icon_00030")
            milliseconds_to_settle(terminal, b"h")
            return (painted - sent) * 1000

        own, peer = alternate(
            11, open_and_close, lambda: milliseconds_in_fzf(listed, f"{repositories.BIG_FOLDER}/")
        )
    yield Result("Opening the folder of 20,000", "ms", own, peer, at_most=1)


def milliseconds_after_a_write(folder, wait):
    path = folder / "fresh.txt"
    written = time.perf_counter()
    path.write_text("text")
    try:
        return (wait() - written) * 1000
    finally:
        path.unlink()


def milliseconds_in_bare_watcher(folder):
    command = [sys.executable, "-c", BARE_WATCHER, folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:

        def next_event():
            return next(float(line) for line in watcher.stdout if line.strip())

        samples = []
        for _ in range(15):
            while watcher.stdout.readline().strip():  # A blank line: it is watching, and quiet.
                pass
            samples.append(milliseconds_after_a_write(folder, next_event))
        watcher.terminate()
    return statistics.median(samples)


def marks(scratch):
    root, pause = monorepo(scratch), random.Random(0)
    peer = milliseconds_in_bare_watcher(root)
    target = round(2 + FRAME_MILLISECONDS / peer, 2)
    with indexed(scratch, root) as terminal:
        for name, count, quiet in (("", 20, 0.3), (", after 6 quiet seconds", 5, 6)):
            samples = []
            for _ in range(count):
                terminal.drain(quiet + pause.uniform(0, 0.1))
                samples.append(
                    milliseconds_after_a_write(root, lambda: terminal.wait_for(b"fresh.txt"))
                )
            own = statistics.median(samples)
            yield Result(f"A write to its mark{name}", "ms", own, peer, at_most=target)


def changed_list(scratch):
    root, pause = monorepo(scratch), random.Random(0)
    path, marked, listed = root / ROOT_FILE, [], []
    original = path.read_bytes()
    with indexed(scratch, root) as terminal:
        try:
            for count in range(11, 31):
                terminal.drain(1 + pause.uniform(0, 0.1))
                written = time.perf_counter()
                path.write_bytes(original + b"more\n" * count)
                mark, row = terminal.times_of(TREE_MARK, f"+{count}".encode())
                marked.append((mark - written) * 1000)
                listed.append((row - written) * 1000)
                path.write_bytes(original)
        finally:
            path.write_bytes(original)
    medians = map(statistics.median, (listed, marked))
    yield Result("A write to its row in the list, with its counts", "ms", *medians, at_most=2)


def many_changes(scratch):
    root = monorepo(scratch)
    git(root, "checkout", "-q", OTHER_BRANCH, "--", ".")
    try:
        yield compare_first_paint(scratch, root, "20,000 changed files: first paint")
        with in_cltree(scratch, "echo", root=root, settle=0) as terminal:
            busy = echo_times_while_busy(terminal)
            wait_until_idle(terminal)
            painted, idle = terminal.drain(10), statistics.median(echo_times(terminal, 200))
        yield from compare_echo("while 20,000 changed files are listed", busy, idle)
        yield Result("20,000 changed files: idle output", "bytes", painted, at_most=0)
    finally:
        git(root, "checkout", "-qf", MAIN_BRANCH)


def echo_times_while_busy(terminal, is_running=lambda: False):
    """Only keys typed while there is work count, so that idle ones cannot flatter the figures."""
    times, idle_batches = [], 0
    while idle_batches < 8:
        before, batch = busy_seconds(terminal), echo_times(terminal, 10)
        if is_running() or busy_seconds(terminal) - before > 0.035:
            times, idle_batches = times + batch, 0
        else:
            idle_batches += 1
    return times


def compare_echo(name, times, idle):
    for label, share, target in (("p50", 0.5, 2), ("p99", 0.99, 20)):
        own = percentile(times, share)
        yield Result(f"Key to echo {name}, {label}", "ms", own, idle, at_most=target)


def echo_while_indexing(scratch):
    busy, idle = [], []
    for _ in range(3):
        with in_cltree(scratch, "echo", root=monorepo(scratch), settle=0) as terminal:
            busy += echo_times_while_busy(terminal)
            idle += echo_times(terminal, 100)
    yield from compare_echo("while indexing", busy, statistics.median(idle))


def echo_during_checkout(scratch):
    root, busy = monorepo(scratch), []
    try:
        with indexed(scratch, root) as terminal:
            idle = statistics.median(echo_times(terminal, 200))
            for branch in (OTHER_BRANCH, MAIN_BRANCH):
                with subprocess.Popen(["git", "checkout", "-qf", branch], cwd=root) as checkout:
                    busy += echo_times_while_busy(terminal, lambda c=checkout: c.poll() is None)
                if checkout.returncode:
                    sys.exit("git checkout failed")
    finally:
        git(root, "checkout", "-qf", MAIN_BRANCH)
    yield from compare_echo("during a 20,000-file checkout", busy, idle)


def megabytes_after_a_search(terminal):
    terminal.send(FOCUS_TREE + b"/cart")
    terminal.wait_for(b"found")
    wait_until_idle(terminal)
    return terminal.megabytes()


def memory(scratch):
    with indexed(scratch, monorepo(scratch)) as terminal:
        used = megabytes_after_a_search(terminal)
    yield Result("Memory, after a search", "MB", used, at_most=150)


def seconds_to_index(root):
    workspace, started = IndexClient(root, View()), time.perf_counter()
    workspace.start()
    try:
        if not workspace.wait(600, indexed=True) or workspace.limitation:
            sys.exit(f"Indexing fell short: {workspace.limitation or 'it took too long'}")
        return time.perf_counter() - started
    finally:
        workspace.stop()


def million(scratch):
    root = repositories.million(scratch)
    os.sync()  # Writing out a new repository would fall on the first figures.
    yield compare_first_paint(scratch, root, "1,000,000 files: first paint")
    with indexed(scratch, small_project(scratch)) as terminal:
        small = statistics.median(echo_times(terminal, 300))
    with indexed(scratch, root) as terminal:
        large = statistics.median(echo_times(terminal, 300))
        used = megabytes_after_a_search(terminal)
    yield Result("1,000,000 files: idle key to echo, p50", "ms", large, small, at_most=1.2)
    own, peer = alternate(
        3, lambda: seconds_to_index(root), lambda: seconds_to_index(monorepo(scratch))
    )
    yield Result("1,000,000 files: indexing", "s", own, peer, at_most=12)
    yield Result("1,000,000 files: memory, after a search", "MB", used, at_most=600)


MEASURES = [
    first_paint,
    follow,
    ls,
    search,
    big_folder,
    marks,
    changed_list,
    many_changes,
    echo_while_indexing,
    echo_during_checkout,
    memory,
    million,
]
