import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cltree.files import printable


@pytest.mark.parametrize("text", ["a b.txt", "[red]메모", "a\\b", "👩\u200d💻", "a\u00a0b", ""])
def test_ordinary_text_is_unchanged(text):
    assert printable(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\nb\tc\r", r"a\nb\tc\r"),
        ("\x1b[31m\x7f", r"\x1b[31m\x7f"),
        ("\x9b", r"\u009b"),
        ("a\u202etxt\u2066\u2028", r"a\u202etxt\u2066\u2028"),
        (os.fsdecode(b"caf\xe9"), r"caf\xe9"),
        ("\ud800", r"\ud800"),
    ],
)
def test_unsafe_characters_are_spelled_out(text, shown):
    assert printable(text) == shown


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_becomes_one_line_of_utf8(text):
    shown = printable(text)
    assert len(shown.splitlines()) <= 1
    assert all(byte >= 0x20 for byte in shown.encode())
