"""Seeded random output, and what a terminal holds after it."""

from pyte import graphics

from cltree.terminal.emulator import style
from cltree.terminal.emulator.terminal import Terminal
from cltree.terminal.emulator.widths import Widths

# As xterm 379, kitty 0.26.5 and tmux 3.3a answer. VTE 0.70 answers as xterm does.
XTERM = Widths(1, 2, 4, 4, 3, 1, 2, 3, 2, 1, 1)
KITTY = Widths(2, 1, 4, 2, 1, 2, 1, 2, 4, 0, 1)
TMUX = XTERM._replace(joined_emoji=2)
TEXTS = [
    *("a", "word ", "a longer run of text", " ", "한", "漢字かな", "é", "e\u0301", "─│", "q"),
    *("⚠\ufe0f", "👩\u200d👧", "\u200d", "🇰🇷", "🇰", "👍🏽", "\u1112\u1161\u11ab"),
]
RENDITIONS = ["", "0", "1", "2;3", "4:3", "7", "22", "31", "39", "44", "49", "38;5;9", "48;2;1;2;3"]
RENDITIONS += ["38;2;9;8;7", "38;5;300", "1;92"]
CONTROLS = ["\r", "\n", "\r\n", "\b", "\t", "\a", "\x0b", "\x0e", "\x0f", "\x18", "\x00", "\x85"]
ESCAPES = [*"678DEHMNVW9c=", "(0", "(B", ")0", "#8", "", "[", "]", "P", "\\", "\x1b"]
FINALS = [*"@ABCDEFGHIJKLMPSTXZ`abdefgnrsu", " @", " A", "'}", "'~", '"q', "!p", "$v", "$x", "$z"]
MODES = ["4", "20", *(f"?{n}" for n in (3, 6, 7, 25, 45, 47, 69, 1045, 1047, 1049, 2026))]
STRINGS = [
    *("]0;title\a", "]8;;https://example.com\x1b\\", "]8;;\a", "P$qm\x1b\\", "_Gi=1\x1b\\"),
    *("Ptmux;\x1b\x1b]9;hi\x1b\x1b\\\x1b\\", "[?2J", "[?1K", "[>5u", "[<u", "[?6n"),
    *(
        f"]2;{'long ' * 99}\a",
        f"Ptmux;\x1b\x1b]9;{'long ' * 49}\x1b\x1b\\\x1b\\",
        f"[{'1;' * 200}C",
    ),
]


def any_output(random, pieces=60):
    def numbers():
        values = ["", 0, 1, 2, 3, 5, 9, 42, 70000]
        return ";".join(str(random.choice(values)) for _ in range(random.choice([0, 1, 1, 2, 7])))

    makers = [
        *[lambda: random.choice(TEXTS)] * 5,
        *[lambda: random.choice(CONTROLS)] * 2,
        *[lambda: f"\x1b[{numbers()}{random.choice(FINALS)}"] * 3,
        lambda: f"\x1b[{random.choice(RENDITIONS)}m",
        lambda: f"\x1b[{random.choice(MODES)}{random.choice('hhl')}",
        lambda: "\x1b" + random.choice(ESCAPES + STRINGS),
    ]
    return "".join(random.choice(makers)() for _ in range(pieces)).encode()


def scrolling_output(random, lines):
    """The kind of output that goes to scrollback without being drawn."""
    pieces = [*TEXTS, *(f"\x1b[{each}m" for each in RENDITIONS), "\t", "\r", "\n", "\x1b[K", "\b"]
    return "".join(
        "".join(random.choices(pieces, k=random.randrange(9))) + "\r\n" for _ in range(lines)
    ).encode()


def row_output(random):
    """One row with its words placed by column, as Claude Code draws it."""
    moves = [f"\x1b[{number}{final}" for number in ("", 0, 2, 5, 11, 99) for final in "BCGG"]
    pieces = [*TEXTS[:10], "x" * 11, *moves, *(f"\x1b[{each}m" for each in RENDITIONS)]
    pieces += [*["\x1b[K", "\x1b[0K"] * 3, "\x1b[1K", "\x1b[2;3G", "👧"]
    start = random.choice(
        ["\r", "\r\n", "\r\x1b[1B", "\r\x1b[0C\x1b[0B", "\r\x1b[2C\x1b[3B", "\r\x1b[11C\x1b[1B"]
    )
    return (start + "".join(random.choices(pieces, k=random.randrange(7)))).encode()


def scrollback(terminal):
    history = terminal.screen.history
    return [history.packed(age).unpack() for age in range(history.reach(1 << 30), 0, -1)]


def contents(terminal: Terminal):
    screen = terminal.screen
    rows = [(row.cells, row.styles, row.wrapped) for row in scrollback(terminal) + screen.rows]
    cursor = (screen.cursor.x, screen.cursor.y, screen.wrap_pending)
    messages = [(type(message), message[0]) for message in terminal.take_messages()]
    return rows, cursor, screen.pen, screen.mode, messages


def check_invariants(terminal):
    screen = terminal.screen
    assert 0 <= screen.cursor.x < screen.columns and 0 <= screen.cursor.y < screen.lines
    assert len(screen.rows) == screen.lines
    for row in scrollback(terminal) + screen.rows:
        assert len(row.cells) == len(row.styles) == screen.columns
        assert row.cells[0] and all(a or b for a, b in zip(row.cells, row.cells[1:], strict=False))


def pyte_style(character):
    flags = ("bold", "italics", "underscore", "reverse", "strikethrough")
    return (character.fg, character.bg, *(getattr(character, flag) for flag in flags))


def own_style(cell_style):
    def colour(parameters, names):
        first, *rest = map(int, parameters.split(";"))
        if not rest:
            return names[first]
        return graphics.FG_BG_256[rest[1]] if rest[0] == 5 else bytes(rest[1:]).hex()

    values = style.attributes(cell_style)
    return (
        colour(values.get("foreground", "39"), graphics.FG_ANSI | graphics.FG_AIXTERM),
        colour(values.get("background", "49"), graphics.BG_ANSI),
        *(name in values for name in ("bold", "italic", "underline", "reverse", "strike")),
    )
