"""The user's terminal: runs a command in a real PTY, types into it and reads its screen."""

import base64
import contextlib
import os
import re
import select
import signal
import subprocess
import sys
import termios
import threading
import time
from pathlib import Path

import psutil
import pytest
from wcwidth import wcswidth

from cltree.terminal.emulator.replies import Question, Reply
from cltree.terminal.emulator.terminal import Terminal

TIMEOUT_SECONDS = 40
POLL_SECONDS = 0.01
MODES_ON_AT_FIRST = {7, 25}


class Host:
    """Positions are (column, row), counted from 0.

    `answers` gives the reply to queries, such as for a colour, that a plain terminal ignores.
    """

    def __init__(self, argv, *, cwd, columns=120, rows=30, env=None, answers=None):
        self.answers = answers or {}
        self.is_mute = False
        self.columns, self.rows = columns, rows
        self._terminal = Terminal(columns, rows)
        self._lock = threading.Lock()
        self._output = bytearray()
        self._unsent = bytearray()
        self._reports = bytearray()
        self._seen = set()
        self._is_closing = self._is_hung_up = False
        self._master, self._slave = os.openpty()
        self._report_reader, report_writer = os.pipe()
        self._wake_reader, self._wake_writer = os.pipe()
        os.set_blocking(self._master, False)
        termios.tcsetwinsize(self._slave, (rows, columns))
        self._first_termios = termios.tcgetattr(self._slave)
        shell = Path(__file__).with_name("job_shell.py")
        self._shell = subprocess.Popen(
            [sys.executable, "-IS", shell, str(report_writer), *argv],
            cwd=cwd,
            env={**os.environ, "TERM": "xterm-256color", "LANG": "C.UTF-8", **(env or {})},
            stdin=self._slave,
            stdout=self._slave,
            stderr=self._slave,
            pass_fds=[report_writer],
            start_new_session=True,
        )
        os.close(report_writer)
        self._thread = threading.Thread(target=self._pump, daemon=True)
        self._thread.start()

    def send(self, data):
        """Type text or bytes."""
        with self._lock:
            self._unsent += data.encode() if isinstance(data, str) else data
        os.write(self._wake_writer, b".")

    def click(self, column, row, *, button=0, times=1):
        report = f"\x1b[<{button};{column + 1};{row + 1}"
        self.send(f"{report}M{report}m" * times)

    def drag(self, start, end, *, button=0):
        first, last = (f"{column + 1};{row + 1}" for column, row in (start, end))
        self.send(f"\x1b[<{button};{first}M\x1b[<{button + 32};{last}M\x1b[<{button};{last}m")

    def wheel(self, column, row, *, up, times=1):
        self.send(f"\x1b[<{64 if up else 65};{column + 1};{row + 1}M" * times)

    def resize(self, columns, rows):
        with self._lock:
            self.columns, self.rows = columns, rows
            self._terminal.resize(columns, rows)
            termios.tcsetwinsize(self._master, (rows, columns))

    def hang_up(self):
        """Close the window."""
        self._is_closing = self._is_hung_up = True
        os.write(self._wake_writer, b".")
        self._thread.join()
        os.close(self._master)

    def lines(self):
        """As a terminal shows them: a read may end in the middle of a synchronised frame."""
        with self._lock:
            return [row.text() for row in self._terminal.frame().rows]

    def text(self):
        return "\n".join(line.rstrip() for line in self.lines())

    def output(self):
        """Every byte that the terminal has been sent."""
        with self._lock:
            return bytes(self._output)

    def cursor(self):
        """The cursor's position, or None while it is hidden."""
        with self._lock:
            cursor = self._terminal.cursor
            return None if cursor.hidden else (cursor.x, cursor.y)

    def screen(self, read):
        """What `read` finds in the terminal's state, such as a mode."""
        with self._lock:
            return read(self._terminal.screen)

    def copied(self):
        """Each text that was put on the clipboard."""
        writes = re.findall(rb"\x1b\]52;c;([\w+/=]*)\a", self.output())
        return [base64.b64decode(write).decode() for write in writes]

    def find(self, text):
        """The position of the first `text` on the screen, or None."""
        for row, line in enumerate(self.lines()):
            if text in line:
                return wcswidth(line[: line.index(text)]), row
        return None

    def wait_until(self, condition, what="a condition"):
        """Return the first true result of `condition()`, or fail with a picture of the screen."""
        __tracebackhide__ = True
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (result := condition()):
            if time.monotonic() > deadline:
                what = what() if callable(what) else what
                status = self._reported("status")
                pytest.fail(f"Gave up waiting for {what}. Exit status: {status}\n{self.text()}")
            time.sleep(POLL_SECONDS)
        return result

    def wait_for(self, text):
        """Wait for text on the screen, and return its position."""
        __tracebackhide__ = True
        return self.wait_until(lambda: self.find(text), repr(text))

    def wait_for_exit(self):
        """The exit status as a shell shows it, once the last output is on the screen."""
        __tracebackhide__ = True
        if self._is_hung_up:
            self.wait_until(self._has_ended_unseen, "the exit")
        else:
            self.wait_until(lambda: self._reported("status") is not None, "the exit")
        return self._reported("status")

    def wait_for_stop(self):
        self.wait_until(lambda: self._reported("stopped"), "the job to stop")

    def foreground(self):
        self._shell.send_signal(signal.SIGUSR1)

    def pid(self):
        return self.wait_until(lambda: self._reported("pid"), "the start")

    def processes(self):
        """The command and its living descendants. Outside Linux, orphans count once seen here."""
        self._seen.update(psutil.Process(self._shell.pid).children(recursive=True))
        return [process for process in self._seen if _is_alive(process)]

    def unrestored(self):
        """What is not as the command found it, read from the bytes and not from the emulator."""
        output = self.output()
        modes = set(MODES_ON_AT_FIRST)
        for numbers, letter in re.findall(rb"\x1b\[\?([\d;]+)([hl])", output):
            change = modes.update if letter == b"h" else modes.difference_update
            change(map(int, numbers.split(b";")))
        faults = [f"mode {number}" for number in sorted(modes ^ MODES_ON_AT_FIRST)]
        pushed = 0
        for sign, count in re.findall(rb"\x1b\[([<>])(\d*)u", output):
            pushed = pushed + 1 if sign == b">" else max(0, pushed - int(count or 1))
        if pushed:
            faults.append("kitty keyboard flags")
        if re.findall(rb"\x1b\[>4;?(\d*)m", output)[-1:] in ([b"1"], [b"2"]):
            faults.append("modifyOtherKeys")
        if termios.tcgetattr(self._slave) != self._first_termios:
            faults.append("termios")
        return faults

    def close(self):
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self._shell.kill()
        if not self._is_hung_up:
            self.hang_up()
        self._shell.wait()
        for descriptor in (self._slave, self._report_reader, self._wake_reader, self._wake_writer):
            os.close(descriptor)

    def _reported(self, name):
        match = re.search(rf"{name} (\d+)\n", self._reports.decode())
        return int(match[1]) if match else None

    def _has_ended_unseen(self):
        if select.select([self._report_reader], [], [], 0)[0]:
            self._reports += os.read(self._report_reader, 4096)
        return self._reported("status") is not None

    def _pump(self):
        sources = [self._master, self._wake_reader, self._report_reader]
        while not self._is_closing:
            ready, writable, _ = select.select(sources, [self._master] if self._unsent else [], [])
            if self._wake_reader in ready:
                os.read(self._wake_reader, 4096)
            if writable:
                with self._lock, contextlib.suppress(BlockingIOError):
                    del self._unsent[: os.write(self._master, self._unsent[:4096])]
            self._read_output()
            if self._report_reader in ready:
                report = os.read(self._report_reader, 4096)
                while self._read_output():  # What was written before an exit shows before it.
                    pass
                self._reports += report
                if not report:
                    sources.remove(self._report_reader)

    def _read_output(self):
        try:
            data = os.read(self._master, 65536)
        except OSError:
            return False
        with self._lock:
            self._output += data
            self._terminal.feed(data)
            for message in self._terminal.take_messages():
                if isinstance(message, Question):
                    message = Reply(self.answers.get(message.query, message.fallback))
                if isinstance(message, Reply) and not self.is_mute:
                    self._unsent += message.text.encode()
        return bool(data)


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
