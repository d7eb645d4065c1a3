import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cltree.core.wording import printable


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


def tags(text):
    return "".join(chr(0xE0000 + ord(letter)) for letter in text)


@pytest.mark.parametrize(
    "text",
    [
        "\u2764\ufe0f\u200d🔥.md",
        "👩🏽\u200d\u2695\ufe0f 1\ufe0f\u20e3 \u2139\ufe0f",
        f"🏴{tags('gbsct')}\U000e007f.png",
        "نامه\u200cها PDF\u200cها",
        "क्\u200dष അവന്\u200d.txt",
        "葛\U000e0100城",
    ],
)
def test_emoji_sequences_and_joiners_in_words_are_unchanged(text):
    assert printable(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"a{tags('rm')}.md", r"a\U000e0072\U000e006d.md"),
        (f"🏴{tags('rm')}\U000e007f", r"🏴\U000e0072\U000e006d\U000e007f"),
        ("a\u200bb\u2060\ufeff\xad", r"a\u200bb\u2060\ufeff\u00ad"),
        ("a\u200db\u200cc", r"a\u200db\u200cc"),
        ("ه\u200c\u200d\u200cه", r"ه\u200c\u200d\u200cه"),
        ("😀\ufe0f\ufe0f\U000e0162", "😀\ufe0f" + r"\ufe0f\U000e0162"),
        ("a\ufe0fb\U000e0100", r"a\ufe0fb\U000e0100"),
        ("a\u3164\u034f\U0001d173", r"a\u3164\u034f\U0001d173"),
    ],
)
def test_invisible_characters_are_escaped(text, shown):
    assert printable(text) == shown
    assert printable(shown) == shown
