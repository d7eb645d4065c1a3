"""The program in the pane: child.py echo | print FILE | time FIFO [FILE] | play FILE [FRAMES]."""

import itertools
import os
import signal
import sys
import termios
import time
import tty


def show(data):
    view = memoryview(data)
    while view:
        view = view[os.write(1, view[: 1 << 16]) :]


def read(path):
    with open(path, "rb") as file:
        return file.read()


def echo():
    while key := os.read(0, 64):
        show(b"\r> " + key)


def print_on_each_key(path):
    data, count = read(path), 0
    while os.read(0, 1):
        count += 1
        show(data)
        show(b"\x1b[m\r\n" + b"THE-END-%d." % count * 3)  # One may be painted in two pieces.


def time_each_key(fifo, flood=None):
    if flood and not os.fork():
        signal.alarm(120)
        data = read(flood)
        while True:
            show(data)
    with open(fifo, "w", buffering=1) as times:
        while os.read(0, 1):
            print(time.perf_counter(), file=times)


def play(path, frames=None):
    """Print a file and then, if there are frames, 30 of those a second."""
    show(read(path))
    for frame in itertools.cycle(read(frames).split(b"\0") if frames else []):
        time.sleep(1 / 30)
        show(frame)
    echo()


tty.setraw(0, termios.TCSANOW)
show(b"CHILD-READY\r\n")
programs = {"echo": echo, "print": print_on_each_key, "time": time_each_key, "play": play}
programs[sys.argv[1]](*sys.argv[2:])
