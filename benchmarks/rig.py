"""An outer terminal that only drains, and the table of results."""

import contextlib
import os
import select
import statistics
import subprocess
import sys
import sysconfig
import termios
import time
from pathlib import Path
from typing import NamedTuple

import psutil
from ptyprocess import PtyProcess

CLTREE = str(Path(sysconfig.get_path("scripts")) / "cltree")
TIMEOUT_SECONDS = 300


class Result(NamedTuple):
    """The target bounds the ratio to the peer or, without a peer, the figure itself."""

    measure: str
    unit: str
    own: float
    peer: float | None = None
    at_most: float | None = None
    at_least: float | None = None

    def row(self):
        value = self.own / self.peer if self.peer else self.own
        if self.at_most is not None:
            target, is_met = f"≤ {self.at_most:g}", value <= self.at_most
        elif self.at_least is not None:
            target, is_met = f"≥ {self.at_least:g}", value >= self.at_least
        else:
            target, is_met = "", None
        cells = [
            self.measure,
            self._figure(self.own),
            self._figure(self.peer) if self.peer else "",
            f"{value:.2f}" if self.peer else "",
            f"{target} {self.unit}" if target and not self.peer else target,
            {True: "yes", False: "**no**", None: ""}[is_met],
        ]
        return f"| {' | '.join(cells)} |"

    def _figure(self, value):
        return f"{value:.{'3g' if value < 100 else '0f'}} {self.unit}"


class OuterTerminal:
    def __init__(self, argv, cwd, columns, rows):
        self.started = time.perf_counter()
        self._process = PtyProcess.spawn(list(map(str, argv)), cwd=cwd, dimensions=(rows, columns))
        self._fd, self.pid = self._process.fd, self._process.pid
        attributes = termios.tcgetattr(self._fd)
        attributes[3] &= ~termios.ECHO
        termios.tcsetattr(self._fd, termios.TCSANOW, attributes)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.terminate(force=False)
        with contextlib.suppress(OSError):
            self.drain(0.3)
        self._process.close(force=True)

    def fileno(self):
        return self._fd

    def read(self):
        return os.read(self._fd, 1 << 16)

    def send(self, data):
        """Returns the time just before sending."""
        sent = time.perf_counter()
        os.write(self._fd, data)
        return sent

    def wait_for(self, *markers):
        """Drain until every marker has been painted, and return that time."""
        return max(self.times_of(*markers), default=time.perf_counter())

    def times_of(self, *markers):
        times, tail = {}, b""
        while missing := set(markers) - times.keys():
            if not select.select([self._fd], [], [], TIMEOUT_SECONDS)[0]:
                raise TimeoutError(f"{missing} never came")
            seen = tail + os.read(self._fd, 1 << 16)
            times |= {marker: time.perf_counter() for marker in missing if marker in seen}
            tail = seen[-64:]
        return [times[marker] for marker in markers]

    def wait_for_silence(self, seconds):
        """Drain until something is painted and then nothing is. Returns the last byte's time."""
        last = self.wait_for(b"")
        while select.select([self._fd], [], [], seconds)[0]:
            os.read(self._fd, 1 << 16)
            last = time.perf_counter()
        return last

    def drain(self, seconds, until_readable=None):
        """Returns the number of bytes painted."""
        sources = [self._fd] if until_readable is None else [self._fd, until_readable]
        count, deadline = 0, time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            ready = select.select(sources, [], [], left)[0]
            if until_readable in ready:
                break
            if ready:
                count += len(os.read(self._fd, 1 << 16))
        return count

    def own_processes(self):
        """cltree, its leader and its worker, but not the child."""
        app = psutil.Process(self._process.pid)
        return [app, *app.children()]

    def megabytes(self):
        """Proportional set size where the system has it, so that shared pages count once."""
        usages = []
        for process in self.own_processes():
            with contextlib.suppress(psutil.NoSuchProcess):  # Some workers last for one job.
                usages.append(process.memory_full_info())
        return sum(getattr(usage, "pss", usage.rss) for usage in usages) / 1e6


def percentile(values, share):
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def alternate(rounds, *measures):
    """The median of each measure, taken in turn so that noise falls on all alike."""
    return medians([[measure() for measure in measures] for _ in range(rounds)])


def medians(samples):
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def milliseconds_to_run(argv, **options):
    started = time.perf_counter()
    subprocess.run(argv, stdout=subprocess.DEVNULL, check=True, **options)
    return (time.perf_counter() - started) * 1000


def child_command(*arguments):
    return [sys.executable, "-IS", str(Path(__file__).with_name("child.py")), *map(str, arguments)]
