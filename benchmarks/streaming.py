"""The pinned Claude Code, offline, streaming a long reply: in cltree, in tmux, and bare."""

import contextlib
import re
import select
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import workloads
from benchmarks.pane import small_project, tmux_running
from benchmarks.rig import CLTREE, OuterTerminal, Result, medians
from tests.real_claude import RealClaude

LAST_WORD = b"ZZZZZZ"
_QUERY = re.compile(rb"\x1b\[(?:0?c|>0?q|\?\d+\$p)")
_PLAIN = {b"\x1b[c": b"\x1b[?62;22c", b"\x1b[0c": b"\x1b[?62;22c"}
_MODERN = {
    **_PLAIN,
    **dict.fromkeys([b"\x1b[>q", b"\x1b[>0q"], b"\x1bP>|ghostty 1.2.0\x1b\\"),
    **{b"\x1b[?%d$p" % mode: b"\x1b[?%d;2$y" % mode for mode in (69, 2026)},
}
HOSTS = {"with margins": _MODERN, "without": _PLAIN}


def output(terminal, answers, *, until=b"", then=0.0):
    """Answer queries up to a marker, and for some seconds more. Returns what was painted."""
    seen, deadline = b"", time.perf_counter() + 60
    while (left := deadline - time.perf_counter()) > 0:
        if until is not None and until in seen:
            until, deadline = None, time.perf_counter() + then
        elif select.select([terminal], [], [], left)[0]:
            seen += (data := terminal.read())
            for query in _QUERY.findall(data):
                terminal.send(answers.get(query, b""))
    if until is not None:
        raise TimeoutError(f"{until} never came")
    return seen


@contextlib.contextmanager
def in_cltree(scratch, program):
    with OuterTerminal([CLTREE, "--command", program], small_project(scratch), 171, 41) as terminal:
        yield terminal, terminal.own_processes


@contextlib.contextmanager
def in_tmux(scratch, program):
    with tmux_running(scratch, [program], small_project(scratch)) as (terminal, server):
        yield terminal, lambda: [psutil.Process(terminal.pid), psutil.Process(server())]


@contextlib.contextmanager
def bare(scratch, program):
    with OuterTerminal([program], small_project(scratch), 120, 40) as terminal:
        yield terminal, list


def busy_milliseconds(processes):
    """From the scheduler, as the usual count is in ticks of 10 ms."""
    threads = [path for each in processes for path in Path(f"/proc/{each.pid}/task").iterdir()]
    return sum(int((path / "schedstat").read_text().split()[0]) for path in threads) / 1e6


def cost(scratch, host, renderer, answers):
    """Processor time and kilobytes painted, from Enter to the reply's last word."""
    claude = RealClaude(Path(tempfile.mkdtemp(dir=scratch)))
    reply = {"text": f"{workloads.reply()}{LAST_WORD.decode()}\n", "delay": 0.02}
    claude.prepare([reply], renderer=renderer)
    with host(scratch, claude.program) as (terminal, processes):
        output(terminal, answers, until="❯".encode(), then=1.5)
        terminal.send(b"go")
        output(terminal, answers, then=0.5)
        before = busy_milliseconds(processes())
        terminal.send(b"\r")
        painted = output(terminal, answers, until=LAST_WORD)
        return busy_milliseconds(processes()) - before, len(painted) / 1e3


def reply(scratch):
    for renderer in ("fullscreen", "classic"):
        for name, answers in HOSTS.items():
            hosts = (in_cltree, in_tmux, bare)
            rounds = [[cost(scratch, host, renderer, answers) for host in hosts] for _ in range(3)]
            own, tmux, alone = map(medians, zip(*rounds, strict=True))
            case = f"{renderer}, {name}"
            yield Result(f"Processor time: {case}", "ms", own[0], tmux[0], at_most=1.5)
            yield Result(f"Bytes sent: {case}", "KB", own[1], alone[1], at_most=1.2)


MEASURES = [reply]
