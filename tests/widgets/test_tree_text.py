import pytest

from cltree_widgets.tree_text import PLAIN, escape, shorten_phrase

SUBJECT = "+1 −0 against the start of turn 1"


@pytest.mark.parametrize(
    ("text", "width", "expected"),
    [
        (SUBJECT, 33, SUBJECT),
        (SUBJECT, 32, "+1 −0 against … start of turn 1"),
        (SUBJECT, 20, "+1 −0 … of turn 1"),
        (SUBJECT, 14, "+1 −0 … turn 1"),
        (SUBJECT, 0, ""),
        ("4 lines selected · column 16 · L297-300", 30, "4 lines … 16 · L297-300"),
        ("JavaScript", 7, "Jav…ipt"),
    ],
)
def test_a_phrase_loses_whole_words(text, width, expected):
    assert "".join(letter for letter, _ in shorten_phrase(escape(text, PLAIN), width)) == expected
