from random import Random

import pyte
import pytest

from cltree.terminal.emulator import style
from cltree.terminal.emulator.terminal import Terminal
from cltree.terminal.emulator.widths import SAMPLES, Widths
from cltree.terminal.pane.painter import Painter
from tests.terminal.outputs import KITTY, TMUX, XTERM, any_output, own_style, pyte_style

COLUMNS, ROWS = 30, 8
TREE = [f"|{y}" for y in range(ROWS)]
BESIDE_THE_TREE = "\x1b[?7l" + "\r\n".join(f"\x1b[{COLUMNS + 1}G{each}" for each in TREE)
SCROLL = "\x1b[?69h"


def painter_for(has_side_margins):
    painter = Painter()
    painter.has_side_margins = has_side_margins
    return painter


def editing(random):
    """Long lines, scrolling both ways, and small changes, in styles that pyte has."""

    def words(count):
        renditions = ["0", "0", "0", "1", "4", "7", "31", "44", "38;5;208", "48;2;250;9;0"]
        texts = ["word ", "é─", "x", "   ", "a longer run", "漢字"]
        chosen = random.choices(texts, [9, 3, 9, 3, 9, 1], k=count)
        return "".join(f"\x1b[{random.choice(renditions)}m{text}" for text in chosen) + "\x1b[m"

    def piece():
        place = f"\x1b[{random.randint(1, ROWS)};{random.randint(1, COLUMNS)}H"
        change = f"\x1b[{random.randint(1, 3)}{random.choice('LMSTPX@K')}"
        return random.choice([f"\x1b[{ROWS}H\n{words(5)}", place + words(1), place + change])

    return "".join(piece() for _ in range(random.randint(1, 3))).encode()


def test_stock_pyte_ends_up_with_the_panes_screen():
    for seed in range(25):
        random, painter = Random(seed), Painter()
        pane, host = Terminal(COLUMNS, ROWS), pyte.Screen(COLUMNS + 2, ROWS)
        stream = pyte.Stream(host)
        stream.feed(BESIDE_THE_TREE)
        for _ in range(25):
            pane.feed(editing(random))
            stream.feed(painter.paint(rows := pane.frame().rows))
            for y, row in enumerate(rows):
                shown = [host.buffer[y][x] for x in range(COLUMNS + 2)]
                assert [cell.data for cell in shown] == [*row.cells, *TREE[y]], seed
                assert [*map(pyte_style, shown)] == [*map(own_style, [*row.styles, "", ""])], seed


@pytest.mark.parametrize("has_side_margins", [False, True])
def test_any_output_is_copied_and_the_tree_is_left_alone(has_side_margins):
    """pyte has no side margins, so cltree's emulator is the host."""
    scrolls = 0
    for seed in range(60):
        random, painter = Random(seed), painter_for(has_side_margins)
        pane, host = Terminal(COLUMNS, ROWS), Terminal(COLUMNS + 2, ROWS)
        host.feed(BESIDE_THE_TREE.encode())
        for step in range(40):
            pane.feed(any_output(random, 25) if step > 25 and step % 2 else editing(random))
            host.feed((output := painter.paint(rows := pane.frame().rows)).encode())
            scrolls += SCROLL in output
            for row, shown, tree in zip(rows, host.screen.rows, TREE, strict=True):
                assert (shown.cells[COLUMNS:], shown.styles[COLUMNS:]) == ([*tree], ["", ""]), seed
                if all(len(cell) < 2 and cell < "\U0001f000" for cell in row.cells):
                    assert shown.cells[:COLUMNS] == row.cells, seed
                    styles = [style.with_protection(each, "") for each in row.styles]
                    assert shown.styles[:COLUMNS] == styles, seed
    assert scrolls > 100 if has_side_margins else not scrolls


@pytest.mark.parametrize("text", ["مرحبا", "שלום 12!", "م" * COLUMNS, "a\u200f", "مرحبا 한"])
def test_right_to_left_text_is_closed_off_from_the_tree(text):
    pane, host = Terminal(COLUMNS, ROWS), Terminal(COLUMNS + 2, ROWS)
    pane.feed(text.encode())
    host.feed(Painter().paint(pane.frame().rows).encode())
    assert host.display()[0] == text + " " * (len(text) < COLUMNS) + "\u200e"


def test_an_open_override_does_not_reach_the_host():
    output = output_for("\x1b[Hx\u202ey\u2067z".encode())
    assert "z" in output and {"\u202e", "\u2067"}.isdisjoint(output)


@pytest.mark.parametrize("widths", [XTERM, KITTY, TMUX, Widths()])
@pytest.mark.parametrize("is_measured", [False, True])
def test_no_cluster_reaches_the_tree(widths, is_measured):
    for sample in SAMPLES.values():
        pane, host, painter = Terminal(COLUMNS, ROWS), Terminal(COLUMNS + 2, ROWS), Painter()
        host.screen.widths, painter.is_host_measured = widths, is_measured
        pane.screen.widths = widths if is_measured else Widths()
        pane.feed("\r\n".join("x" * (COLUMNS - gap) + sample for gap in range(1, 5)).encode())
        host.feed((BESIDE_THE_TREE + painter.paint(pane.frame().rows)).encode())
        assert ["".join(row.cells[COLUMNS:]) for row in host.screen.rows] == TREE, sample


def output_for(change, has_side_margins=False):
    pane, painter = Terminal(COLUMNS, ROWS), painter_for(has_side_margins)
    pane.feed("\r\n".join(letter * 25 for letter in "abcdefgh").encode())
    painter.paint(pane.frame().rows)
    pane.feed(change)
    return painter.paint(pane.frame().rows)


def test_only_the_changed_part_of_a_row_is_sent():
    assert output_for(b"\x1b[3;10H\x1b[31mX") == "\x1b[3;10H\x1b[0;31mX\x1b[0m"
    assert output_for(b"\x1b[3;10H\x1b[K") == "\x1b[3;10H\x1b[16X"
    assert output_for(b"\x1b[3;10Hccc") == ""


@pytest.mark.parametrize("change", [b"\r\nnew", b"\x1b[H\x1bMnew"])
def test_rows_that_moved_are_not_sent_again(change):
    assert "ddd" in output_for(change)
    output = output_for(change, has_side_margins=True)
    assert "new" in output and "ddd" not in output
