from random import Random

import pytest

from cltree.terminal.emulator.terminal import Terminal
from cltree.terminal.emulator.widths import SAMPLES, Widths
from tests.terminal.outputs import KITTY, TMUX, XTERM, any_output, check_invariants, contents

# Columns by cursor report, in xterm 379, kitty 0.26.5 and tmux 3.3a; then by Unicode.
MEASURED = {
    "1\ufe0f\u20e3": (1, 2, 1, 2),
    "a\ufe0f": (1, 1, 1, 1),
    "👨\u200d👩\u200d👧": (6, 6, 2, 2),
    "🏳\ufe0f\u200d🌈": (3, 4, 1, 2),
    "❤\ufe0f\u200d🔥": (3, 4, 1, 2),
    "🇰🇷": (2, 2, 2, 2),
    "किताब": (5, 3, 5, 5),
    "स्ते": (2, 2, 2, 2),
    "கொ": (2, 1, 2, 2),
    "مرحبا": (5, 5, 5, 5),
    "กำ": (2, 2, 2, 2),
}
ALL = [XTERM, KITTY, TMUX, Widths()]


def run(text, widths, columns=30, rows=3):
    terminal = Terminal(columns, rows)
    terminal.screen.widths = widths
    terminal.feed(text.encode())
    return terminal


@pytest.mark.parametrize("text", MEASURED)
def test_the_samples_predict_other_text(text):
    assert tuple(run(text, widths).cursor.x for widths in ALL) == MEASURED[text]


@pytest.mark.parametrize("widths", [*ALL, Widths(spacing_mark=1, conjunct=1)])
def test_the_pane_measures_as_its_host_did(widths):
    measured = {name: run(text, widths).cursor.x for name, text in SAMPLES.items()}
    assert measured == widths._asdict()


@pytest.mark.parametrize(("widths", "blanks"), [(KITTY, 16), (XTERM, 14)])
def test_a_column_after_devanagari(widths, blanks):
    assert run("किताब\x1b[20G|", widths).display()[0] == f"किताब{' ' * blanks}|"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("abc⚠\ufe0fx", ["abc", "⚠\ufe0fx"]),
        ("ab⚠\ufe0fx", ["ab⚠\ufe0f", "x"]),
        ("ab⌚\ufe0ex", ["ab⌚\ufe0ex", ""]),
        ("ab\r\x1b[4h⚠\ufe0f", ["⚠\ufe0fab", ""]),
    ],
)
def test_a_cluster_that_changes_width_makes_room(text, rows):
    assert run(text, Widths(), columns=4, rows=2).display() == rows


def test_lines_sent_straight_to_scrollback_have_the_hosts_widths():
    terminal = run("किताब\x1b[6G|\r\n" * 500, KITTY)
    terminal.feed("किताब\x1b[6G|\r\n".encode() * 500)
    assert terminal.screen.history.total < 900
    assert {"".join(cells).rstrip() for cells, *_ in contents(terminal)[0]} == {"किताब  |", ""}


def test_any_answers_keep_the_grid_whole_however_the_bytes_are_split():
    for seed in range(150):
        random = Random(seed)
        widths = Widths(*(random.choice([0, 1, 1, 2, 2, 4, 99]) for _ in SAMPLES))
        texts = [*SAMPLES.values(), *MEASURED]
        data = b"".join(any_output(random, 2) + random.choice(texts).encode() for _ in range(20))
        whole, split = run("", widths, 7), run("", widths, 7)
        whole.feed(data)
        for byte in data:
            split.feed(bytes([byte]))
        check_invariants(whole)
        assert contents(split) == contents(whole), seed


@pytest.mark.parametrize(("host", "reply"), [(0, 0), (1, 3), (2, 4), (3, 3)])
def test_grapheme_mode_is_the_hosts_and_cannot_be_switched(host, reply):
    (question,) = run("\x1b[?2027h\x1b[?2027$p", Widths()).take_messages()
    assert question.rewrite(f"\x1b[?2027;{host}$y") == f"\x1b[?2027;{reply}$y"
