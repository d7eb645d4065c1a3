"""In the tables, ^ stands for ESC, and | separates the rows of a 6x4 screen."""

import pytest

from cltree.terminal.emulator.terminal import Terminal

FULL = "abcdefghijklmnopqrstuvwx^[H"
BOX = FULL + "^[?69h^[2;5s^[2;3r"


def run(text, columns=6, rows=4):
    terminal = Terminal(columns, rows)
    terminal.feed(text.replace("^", "\x1b").encode())
    return terminal


def picture(terminal):
    return "|".join(terminal.display()).rstrip("|")


SCREENS = {
    "wrap": ("abcdefg", "abcdef|g"),
    "wrap waits for the next character": ("abcdef\r\ng", "abcdef|g"),
    "no wrap": ("^[?7labcdefgh", "abcdeh"),
    "backspace from a pending wrap": ("abcdef\bX", "abcdXf"),
    "reverse wrap": ("^[?45habcdefg\b\bX", "abcdeX|g"),
    "reverse wrap stops at a line's start": ("^[?45ha\r\n\bX", "a|X"),
    "extended reverse wrap": ("^[?1045ha\r\n\bX", "a    X"),
    "new line mode": ("^[20ha\nb", "a|b"),
    "next line": ("a^Eb", "a|b"),
    "moves stop at the edges": ("^[99B^[99CX^[99A^[99DY", "Y|||     X"),
    "zero means one": ("^[2;2H^[0A^[0DX", "X"),
    "surplus parameters": ("^[3;1H^[1;2;3;4Aok", "|ok"),
    "line and column moves": ("^[3d^[4`a^[1Fb^[2Ec^[2ad", "|b|   a|c  d"),
    "moves stop at margins": ("^[2;3r^[2;1H^[9Aa^[9Bb", "|a| b"),
    "origin mode": ("^[2;3r^[?6ha^[9;1Hb", "|a|b"),
    "origin mode with side margins": ("^[?69h^[3;4s^[?6habc", "  ab|  c"),
    "inverted margins are ignored": ("^[3;2Ha^[3;2rb", "|| ab"),
    "scroll in a region": (FULL + "^[2;3r^[3;1H\n", "abcdef|mnopqr||stuvwx"),
    "reverse index": (FULL + "^M", "|abcdef|ghijkl|mnopqr"),
    "no scroll below the region": (FULL + "^[1;2r^[4;1H\nX", "abcdef|ghijkl|mnopqr|Xtuvwx"),
    "scroll up": (FULL + "^[2S", "mnopqr|stuvwx"),
    "scroll down": (FULL + "^[3T", "|||abcdef"),
    "scroll left": (FULL + "^[4 @", "ef|kl|qr|wx"),
    "scroll right": (FULL + "^[5 A", "     a|     g|     m|     s"),
    "scroll in a box": (BOX + "^[S", "abcdef|gnopql|m    r|stuvwx"),
    "insert line in a box": (BOX + "^[2;2H^[L", "abcdef|g    l|mhijkr|stuvwx"),
    "insert column": (BOX + "^[2;3H^['}", "abcdef|gh ijl|mn opr|stuvwx"),
    "delete column": (BOX + "^[2;3H^['~", "abcdef|ghjk l|mnpq r|stuvwx"),
    "back index": (BOX + "^[2;2H^6", "abcdef|g hijl|m nopr|stuvwx"),
    "forward index": (BOX + "^[2;5H^9", "abcdef|gijk l|mopq r|stuvwx"),
    "insert lines": (FULL + "^[2;3H^[2LX", "abcdef|X||ghijkl"),
    "delete lines": (FULL + "^[2;3H^[2M", "abcdef|stuvwx"),
    "no line edits outside margins": (FULL + "^[2;3r^[M", "abcdef|ghijkl|mnopqr|stuvwx"),
    "insert characters": ("abcdef^[2G^[2@", "a  bcd"),
    "delete characters": ("abcdef^[2G^[2P", "adef"),
    "erase characters": ("abcdef^[2G^[2X", "a  def"),
    "insert mode": ("abcd\r^[4hXY", "XYabcd"),
    "erase to the end": (FULL + "^[2;3H^[J", "abcdef|gh"),
    "erase to the start": (FULL + "^[3;3H^[1J", "||   pqr|stuvwx"),
    "erase parts of lines": (FULL + "^[1;3H^[K^[B^[1K^[B^[2K", "ab|   jkl||stuvwx"),
    "erasing keeps the last column": ("abcdef^[Kg", "abcdef|g"),
    "repeat": ("ab^[5b", "abbbbb|b"),
    "no repeat after a move": ("abcde^[3D^[b", "abcde"),
    "no repeat after a rendition": ("a^[1m^[b", "a"),
    "no repeat of a repeat": ("a^[b^[b", "aa"),
    "xterm has no VPB": ("a\r\nb^[kc", "a|bc"),
    "xterm has no HPB": ("ab^[jc", "abc"),
    "scroll down by zero is mouse tracking": ("a^[0T", "a"),
    "scroll down by default": ("a^[T", "|a"),
    "erasing the line ends a pending wrap": ("abcdef^[2Kg", "     g"),
    "erasing the screen ends a pending wrap": ("abcdef^[1Jg", "     g"),
    "the alternate screen ends a pending wrap": ("abcdef^[?1049hg", "     g"),
    "no inserting outside the margins": ("abcdef^[4h^[?69h^[3;5sX", "Xbcdef"),
    "a tab stops at the margin from either side": ("^[?69h^[2;4s^[6G\tX", "   X"),
    "no scroll on a wrap beside the margins": ("a^[?69h^[1;3s^[4;6Hbc", "a|||c    b"),
    "repeat a wide character": ("한^[2b", "한한한"),
    "huge repeat": ("a^[65535b", "aaaaaa|aaaaaa|aaaaaa|aaaa"),
    "tab stops": ("^[3G^H\r\ta\tb", "  a  b"),
    "tab forward and back": ("^[2G^H^[4G^H\r^[2Ia^[2Zb", " b a"),
    "clear tab stops": ("^[3G^H^[3g\r\ta", "     a"),
    "saved cursor": ("^[2;2H^7^[Ha^8b^[s^[Hc^[ud", "c| bd"),
    "saved pending wrap": ("abcdef^7^[H^8g", "abcdef|g"),
    "restore with nothing saved": ("^[3;3H^8a", "a"),
    "line drawing": ("^(0lqk^(Bq", "┌─┐q"),
    "shift out": ("^)0q\x0eq\x0fq", "q─q"),
    "single shift": ("^*0^Nqq", "─q"),
    "British set": ("^(A#", "£"),
    "saved character set": ("^(0^7^(B^8q", "─"),
    "selective erase": ('a^[1"qb^["qc^[?2K', " b"),
    "plain erase ignores DEC protection": ('a^[1"qb^[2K', ""),
    "guarded area": ("a^Vb^Wc^[2J", " b"),
    "fill rectangle": ("^[42;2;2;3;3$x", "| **| **"),
    "erase rectangle": (FULL + "^[1;2;4;6$z", "a|g|m|s"),
    "copy rectangle": ("ab^[1;1;1;2;1;2;6;1$v", "ab|     a"),
    "alignment pattern": ("^[3;3H^#8x", "xEEEEE|EEEEEE|EEEEEE|EEEEEE"),
    "alternate screen": ("main^[?1049h^[Halt", "alt"),
    "back from the alternate screen": ("main^[?1049h^[Halt^[?1049l!", "main!"),
    "mode 47 keeps its text": ("^[?47ha^[?47l^[?47h", "a"),
    "mode 1047 clears on leaving": ("^[?1047ha^[?1047l^[?47h", ""),
    "soft reset": ("ab^[2;3r^[?6h^[4h^(0^[!p^[Hq", "qb"),
    "hard reset": ("ab^[?1049h^[2;3r^(0^cq", "q"),
    "saved mode": ("^[?7s^[?7l^[?7rabcdefg", "abcdef|g"),
    "wide character wraps whole": ("abcde한", "abcde|한"),
    "overwriting half a wide character": ("한글^[2GX", " X글"),
    "deleting half a wide character": ("a한b^[2G^[P", "a b"),
    "inserting pushes a wide character off": ("abcd한\r^[@", " abcd"),
    "combining mark": ("e\u0301x^[2GY", "e\u0301Y"),
    "combining mark in the last column": ("abcdee\u0301x", "abcdee\u0301|x"),
    "emoji joins after the cursor comes back": ("👩\u200d^[5Gé^[3G👧x", "👩\u200d👧x é"),
    "control inside a sequence": ("ab^[\b2Cc", "ab c"),
    "cancelled sequence": ("^[3\x18ok", "ok"),
    "private rendition": ("^[?4m ok", " ok"),
    "keyboard modes": ("^[<u^[>5u^[>4;2mok", "ok"),
    "strings": ("^Pabc^\\^_Gi=1^\\^Xa^\\^]1337;a\a^kname^\\ok", "ok"),
    "unknown sequences": ("^[?1;2$Y^ F^%Gok", "ok"),
}


@pytest.mark.parametrize(("text", "expected"), SCREENS.values(), ids=SCREENS)
def test_screen(text, expected):
    assert picture(run(text)) == expected


@pytest.mark.parametrize(
    ("cluster", "width"),
    [
        ("\u26a0\ufe0f", 2),
        ("👨\u200d👩\u200d👧", 2),
        ("👍🏽", 2),
        ("🇰🇷", 2),
        ("\u1112\u1161\u11ab", 2),
        ("1\ufe0f\u20e3", 2),
    ],
)
def test_cluster_takes_one_cell_and_keeps_the_text_after_it(cluster, width):
    terminal = run(f"{cluster}{cluster} after", columns=20)
    assert terminal.display()[0] == f"{cluster}{cluster} after"
    assert terminal.screen.rows[0].cells[width] == cluster
    assert terminal.cursor.x == 2 * width + len(" after")


def test_character_split_across_reads_is_drawn_once():
    terminal = Terminal(4, 1)
    for byte in "한".encode():
        terminal.feed(bytes([byte]))
    assert (terminal.display(), terminal.cursor.x) == (["한"], 2)


def test_invalid_utf8_is_replaced():
    terminal = Terminal(6, 1)
    terminal.feed(b"a\xffb\xe2\x94\x1b[mc")
    assert terminal.display() == ["a\ufffdb\ufffdc"]
