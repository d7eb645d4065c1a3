import tracemalloc
from random import Random

import pytest

from cltree.terminal.emulator.terminal import Terminal
from tests.terminal.outputs import scrollback


def everything(terminal):
    return [row.text() for row in scrollback(terminal)] + terminal.display()


def numbered(count):
    return "".join(f"line {number}\r\n" for number in range(count)).encode()


@pytest.mark.parametrize("read_size", [100, 60_000])
def test_the_last_ten_thousand_lines_are_kept(read_size):
    terminal, data = Terminal(12, 3), numbered(25_000)
    for start in range(0, len(data), read_size):
        terminal.feed(data[start : start + read_size])
    assert everything(terminal) == [f"line {n}" for n in range(14_998, 25_000)] + [""]


def test_erasing_saved_lines_leaves_the_screen():
    terminal = Terminal(12, 3)
    terminal.feed(numbered(2000) + b"\x1b[3J")
    assert everything(terminal) == ["line 1998", "line 1999", ""]


@pytest.mark.parametrize("start", [b"\x1b[?1049h", b"\x1b[2;3r\x1b[3H"])
def test_lines_that_leave_the_alternate_screen_or_a_lower_region_are_not_kept(start):
    terminal = Terminal(12, 3)
    terminal.feed(start + numbered(2000))
    assert scrollback(terminal) == []


def test_lines_reflow_on_the_screen_and_in_scrollback():
    terminal = Terminal(10, 3)
    terminal.feed("\x1b[31m0123456789abc\x1b[m\r\n한글한글한글\r\nshort\r\n$ ".encode())
    terminal.resize(5, 3)
    assert everything(terminal) == ["01234", "56789", "abc", "한글", "한글", "한글", "short", "$"]
    assert scrollback(terminal)[2].styles[:3] == ["31"] * 3
    terminal.resize(20, 4)
    assert everything(terminal) == ["0123456789abc", "한글한글한글", "short", "$"]
    assert (terminal.cursor.x, terminal.cursor.y) == (2, 3)


def test_the_main_screen_reflows_behind_the_alternate_one():
    terminal = Terminal(10, 3)
    terminal.feed(b"0123456789ab\x1b[?1049hvim")
    terminal.resize(20, 3)
    terminal.feed(b"\x1b[?1049lc")
    assert terminal.display() == ["0123456789abc", "", ""]


def test_any_resizes_give_the_rows_that_the_last_size_would_have():
    for seed in range(60):
        random = Random(seed)
        words = ["a", "word ", "한", "글자", "e\u0301"]
        lines = ["".join(random.choices(words, k=random.randrange(12))) + "." for _ in range(30)]
        data, resized = "\r\n".join(lines).encode(), Terminal(random.randint(2, 30), 4)
        resized.feed(data)
        for _ in range(4):
            size = (random.randint(2, 30), random.randint(1, 8))
            resized.resize(*size)
        direct = Terminal(*size)
        direct.feed(data)
        for terminal in (resized, direct):
            terminal.feed(b"end")
        assert everything(resized) == everything(direct), seed


ENDLESS = {
    "OSC": (b"\x1b]52;c;", lambda n: b"A" * 60_000),
    "DCS": (b"\x1bPtmux;", lambda n: b"\x1b\x1b".ljust(100) * 600),
    "parameters": (b"\x1b[", lambda n: b"1;" * 30_000),
    "marks": (b"a", lambda n: "\u0301".encode() * 300),
    "keyboard flags": (b"", lambda n: b"\x1b[>1u" * 300),
    "colours": (b"", lambda n: b"".join(b"\x1b[38;2;%d;%d;0mx" % (n, m) for m in range(150))),
    # So many that the caches' tables have reached their full size before the last third.
    "links": (b"", lambda n: b"".join(b"\x1b]8;;http://%d/%d\ax" % (n, m) for m in range(600))),
}


@pytest.mark.parametrize(("start", "more"), ENDLESS.values(), ids=ENDLESS)
def test_endless_output_causes_no_growth(start, more):
    terminal, peaks = Terminal(20, 3, scrollback=10), []
    terminal.feed(start)
    tracemalloc.start()
    try:
        for third in (range(60), range(60, 120), range(120, 180)):
            tracemalloc.reset_peak()
            for number in third:
                terminal.feed(more(number))
            peaks.append(tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()
    assert peaks[2] < max(peaks[:2]) * 1.2 + 10_000
    terminal.feed(b"\x18\x1bcok")
    assert terminal.display()[0] == "ok"
    assert terminal.take_messages() == []


def test_repeated_rows_of_erasures_are_not_kept():
    terminal = Terminal(200, 3)
    tracemalloc.start()
    try:
        for number in range(20):
            terminal.feed((b"\r%d" % number + b"\x1b[K" * 300) * 3)
        assert tracemalloc.get_traced_memory()[0] < 1_000_000
    finally:
        tracemalloc.stop()
