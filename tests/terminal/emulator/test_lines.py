import re

from cltree.terminal.emulator.lines import Lines, Place
from cltree.terminal.emulator.terminal import Terminal


def test_matches_are_found_both_ways_across_wraps_and_scrollback():
    terminal = Terminal(5, 2)
    terminal.feed("e\u0301 a한글 x\r\n한글한글\r\nend".encode())
    lines, pattern = Lines(terminal), re.compile("한글")
    spans = [((0, 3), (1, 1)), ((2, 0), (2, 3)), ((3, 0), (3, 3))]
    for backwards, origin in ((False, Place(0, 0)), (True, Place(9, 0))):
        found = []
        while span := lines.find(pattern, origin, backwards=backwards):
            found.append(span)
            origin = span[0]
        assert found == (spans[::-1] if backwards else spans)
    assert lines.text(lines.word_at(Place(1, 1))) == "a한글"
