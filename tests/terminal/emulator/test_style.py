import pytest

from cltree.terminal.emulator import style
from cltree.terminal.emulator.terminal import Terminal
from cltree.terminal.pane.encoding import styled_text


def row_after(text):
    terminal = Terminal(4, 2)
    terminal.feed(text.encode())
    return terminal.screen.rows[0]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ("31;104", {"foreground": "31", "background": "104"}),
        ("38;5;208;1", {"foreground": "38;5;208", "bold": "1"}),
        ("48;2;1;2;3;3", {"background": "48;2;1;2;3", "italic": "3"}),
        ("38:2::1:2:3", {"foreground": "38;2;1;2;3"}),
        ("38:2:1:2:3;7", {"foreground": "38;2;1;2;3", "reverse": "7"}),
        ("2;9;53", {"dim": "2", "strike": "9", "overline": "53"}),
        ("1;2;22;4", {"underline": "4"}),
        ("4:3;58;5;9", {"underline": "4:3", "underline_colour": "58:5:9"}),
        ("21;58:2::1:2:3", {"underline": "4:2", "underline_colour": "58:2::1:2:3"}),
        ("4:3;4:0;58;5;9;59", {}),
        ("31;1;;32", {"foreground": "32"}),
        ("31;38;5;256", {"foreground": "31"}),
        ("1;38;2;1", {"bold": "1"}),
    ],
)
def test_rendition_is_stored_and_painted(parameters, expected):
    row = row_after(f"\x1b[{parameters}mx")
    assert style.attributes(row.styles[0]) == expected
    assert row_after(styled_text(row)) == row


def test_modify_other_keys_is_not_an_underline():
    assert row_after("\x1b[>4;2mx").styles[0] == style.PLAIN


@pytest.mark.parametrize("erase", ["\x1b[K", "\x1b[2J", "\x1b[9X", "\x1b[L", "\x1b[9@", "\n\n\n"])
def test_erasing_leaves_the_background_and_nothing_else(erase):
    assert row_after(f"\x1b[1;4;31;42m{erase}").styles == ["42"] * 4


def test_link_outlasts_a_reset_of_the_rendition_and_is_painted():
    row = row_after("\x1b]8;id=1;https://example.com\aa\x1b[0mb\x1b]8;;\ac")
    assert [style.link(cell) for cell in row.styles[:3]] == ["id=1;https://example.com"] * 2 + [""]
    assert row_after(styled_text(row)) == row


def test_saved_cursor_holds_the_style():
    assert row_after("\x1b[31m\x1b7\x1b[0m\x1b8x").styles[0] == "31"
