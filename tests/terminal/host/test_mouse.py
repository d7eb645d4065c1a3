import pytest

from cltree.terminal.emulator.terminal import Terminal
from cltree.terminal.host.mouse import Mouse, encode_mouse

EVENTS = {
    "press": Mouse(0, 1, 2),
    "release": Mouse(0, 1, 2, is_release=True),
    "wheel": Mouse(64, 1, 2),
    "drag": Mouse(32, 1, 2),
    "hover": Mouse(35, 1, 2),
}


def encode(event, numbers):
    terminal = Terminal(10, 5)
    terminal.feed(f"\x1b[?{numbers}h".encode())
    return encode_mouse(event, terminal.screen.mode, (10, 20))


@pytest.mark.parametrize(
    ("numbers", "reported"),
    [
        ("1006", ""),
        ("9", "press"),
        ("1000", "press release wheel"),
        ("1002", "press release wheel drag"),
        ("1003", "press release wheel drag hover"),
        ("1003;1000", "press release wheel"),
    ],
)
def test_each_mode_reports_its_own_events(numbers, reported):
    assert [name for name, event in EVENTS.items() if encode(event, numbers)] == reported.split()


@pytest.mark.parametrize(
    ("numbers", "event", "report"),
    [
        ("9", Mouse(18, 0, 1), b'\x1b[M"!"'),
        ("1000", Mouse(18, 0, 1), b'\x1b[M2!"'),
        ("1000", Mouse(18, 0, 1, True), b'\x1b[M3!"'),
        ("1000", Mouse(0, 222, 0), b"\x1b[M \xff!"),
        ("1000", Mouse(0, 223, 0), b""),
        ("1000;1005", Mouse(0, 223, 0), b"\x1b[M \xc4\x80!"),
        ("1000;1006", Mouse(2, 300, 0, True), b"\x1b[<2;301;1m"),
        ("1000;1015", Mouse(2, 300, 0, True), b"\x1b[35;301;1M"),
        ("1000;1016", Mouse(0, 2, 1), b"\x1b[<0;25;30M"),
    ],
)
def test_each_encoding(numbers, event, report):
    assert encode(event, numbers) == report
