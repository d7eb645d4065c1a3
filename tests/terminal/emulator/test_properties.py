from random import Random

import pyte
import pytest

from cltree.terminal.emulator.terminal import Terminal
from tests.terminal.outputs import (
    any_output,
    check_invariants,
    contents,
    own_style,
    pyte_style,
    row_output,
    scrolling_output,
)


def feed_in_pieces(terminal, data, random, longest):
    while data:
        cut = random.randint(1, longest)
        terminal.feed(data[:cut])
        data = data[cut:]


def test_screen_is_the_same_however_the_bytes_are_split():
    for seed in range(400):
        random = Random(seed)
        data, whole, split = any_output(random), Terminal(11, 5), Terminal(11, 5)
        whole.feed(data)
        feed_in_pieces(split, data, random, random.choice([1, 3, 20]))
        assert contents(split) == contents(whole), data


def test_lines_sent_straight_to_scrollback_are_as_if_drawn():
    deferring = 0
    for seed in range(40):
        random = Random(seed)
        limit = random.choice([0, 50, 10_000])
        whole, split = Terminal(11, 5, limit), Terminal(11, 5, limit)
        for data in (b"\r\n" * 5, *(scrolling_output(random, 250) + any_output(random, 3),) * 2):
            whole.feed(data)
            feed_in_pieces(split, data, random, 200)
        deferring += whole.screen.history.total < split.screen.history.total
        assert contents(split) == contents(whole), seed
    assert deferring > 30


def test_no_output_or_resize_raises_or_breaks_the_grid():
    for seed in range(300):
        random, terminal = Random(seed), Terminal(9, 4, scrollback=20)
        for _ in range(4):
            terminal.feed(any_output(random) + random.randbytes(20))
            check_invariants(terminal)
            terminal.resize(random.randint(1, 14), random.randint(1, 7))
            check_invariants(terminal)


def test_the_moves_that_start_a_row_are_the_same_taken_together():
    for seed in range(300):
        random, whole, split = Random(seed), Terminal(11, 5), Terminal(11, 5)
        data = b"".join(any_output(random, 3) + row_output(random) for _ in range(8))
        whole.feed(data)
        feed_in_pieces(split, data, random, 1)
        assert contents(split) == contents(whole), data


@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_stock_pyte_where_that_is_right(seed):
    """pyte errs on a pending wrap, on erased cells' style, and keeps a cell past the edge."""
    random = Random(seed)
    renditions = ["0", "1", "3", "4", "7", "9", "22", "24", "27", "31", "92", "44", "39", "49"]
    renditions += ["38;5;208", "48;5;17", "38;2;1;2;3", "48;2;250;9;0"]
    for _ in range(60):
        own, stock = Terminal(12, 5), pyte.Screen(12, 5)
        stream = pyte.ByteStream(stock)
        for _ in range(50):
            number = random.randint(1, 6)
            piece = random.choice(
                [
                    *("text", "é─", "a run that wraps round", "\r", "\r\n", "\b", "\t", "\x1bM"),
                    f"\x1b[{random.choice(renditions)}m",
                    f"\x1b[{random.choice(renditions)}m",
                    f"\x1b[{number}{random.choice('ABCDEFGd')}",
                    f"\x1b[{number};{random.randint(1, 14)}H",
                    f"\x1b[0m\x1b[{number}{random.choice('@PX')}",
                    f"\x1b[0m\x1b[{number % 3}{random.choice('JK')}",
                ]
            ).encode()
            for data in (piece, b"\r"):
                own.feed(data)
                stream.feed(data)
                stock.buffer[stock.cursor.y].pop(stock.columns, None)
                if not own.screen.wrap_pending:
                    break
            assert (own.cursor.x, own.cursor.y) == (stock.cursor.x, stock.cursor.y)
        assert own.screen.display == stock.display
        for y, row in enumerate(own.screen.rows):
            for x, cell in enumerate(row.cells):
                if cell != " ":
                    assert own_style(row.styles[x]) == pyte_style(stock.buffer[y][x])
