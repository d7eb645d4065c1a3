import pytest

from cltree.terminal.emulator.terminal import Terminal

BEGIN, END = b"\x1b[?2026h", b"\x1b[?2026l"


def shown(terminal):
    return [row.text() for row in terminal.frame().rows]


@pytest.mark.parametrize("read_size", [1, 7, 30, 1000])
def test_only_whole_frames_are_shown(read_size):
    terminal = Terminal(8, 2)
    data = b"".join(BEGIN + b"\x1b[2J\x1b[Htop %d\r\nend %d" % (n, n) + END for n in range(5))
    whole = [["", ""], *([f"top {n}", f"end {n}"] for n in range(5))]
    for start in range(0, len(data), read_size):
        terminal.feed(data[start : start + read_size])
        assert shown(terminal) in whole
    assert shown(terminal) == whole[-1]


def test_a_frame_is_shown_though_the_next_began_in_the_same_read():
    terminal = Terminal(8, 1)
    terminal.feed(BEGIN + b"one" + END + BEGIN + b"\rtw")
    assert shown(terminal) == ["one"]
    terminal.abandon_frame()
    assert shown(terminal) == ["twe"]


def test_queries_are_answered_within_a_frame():
    terminal = Terminal(8, 1)
    terminal.feed(BEGIN + b"ab\x1b[6n")
    assert terminal.take_replies() == b"\x1b[1;3R"


def test_the_last_whole_frame_of_a_long_read_is_shown():
    terminal = Terminal(8, 1)
    frames = b"".join(BEGIN + b"\r%d" % number + END for number in range(3000))
    terminal.feed(frames + BEGIN + b"\rpart" * 5000)
    assert shown(terminal) == ["2999"]


def test_a_frame_whose_start_is_cut_in_two_keeps_the_one_before():
    for cut in range(1, len(BEGIN)):
        terminal = Terminal(20, 2)
        terminal.feed(BEGIN + b"whole" + END + BEGIN[:cut])
        terminal.feed(BEGIN[cut:] + b"\rhalf")
        assert terminal.frame().rows[0].text() == "whole"
