import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cltree.core.text import BOM, TextFile, decode, decode_unicode

MARKS = [(BOM + "a").encode(name)[:-1] for name in ("utf-8", "utf-16-le", "utf-32-be")]
STARTS = ["", '<meta charset="iso-8859-1">', "# coding: cp1252\n", "GIF89a", "+/v8", "\x1b$B"]


@pytest.mark.parametrize("name", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_the_mark_and_the_byte_order_are_kept(name):
    data = f"{BOM}é 😀\n".encode(name)
    file = TextFile(data)
    assert file.text == decode(data) == decode_unicode(data) == "é 😀\n"
    assert file.encode("메") == f"{BOM}메".encode(name)


@pytest.mark.parametrize("text", ["café", "é", "€", "5 €\n", "“hi”", "Größe\n", "a\n£ – ½\n"])
def test_western_text_is_read(text):
    assert TextFile(text.encode("cp1252")).text == text


@settings(deadline=None, derandomize=True)
@given(
    st.sampled_from(STARTS), st.text(st.characters(codec="utf-8", exclude_characters="\0" + BOM))
)
def test_utf_8_is_never_misread_and_ascii_takes_it(start, rest):
    file = TextFile((start + rest).encode())
    assert (file.text, file.encode("메")) == (start + rest, "메".encode())


@pytest.mark.parametrize("stray", [b"\xff", b"\xe9", "한".encode()[:2]])
@pytest.mark.parametrize("text", ["café Größe\n", "한국어 메모\n", "a “quoted” word\n"])
def test_a_stray_byte_does_not_garble_utf_8(text, stray):
    assert decode(text.encode() + stray) == text + "\ufffd"


@pytest.mark.parametrize("name", ["utf-8", "latin-1"])
def test_a_late_letter_decides(name):
    assert TextFile(b"plain\n" * 500_000 + "café\n".encode(name)).text.endswith("café\n")


@settings(deadline=None, derandomize=True)
@given(st.sampled_from([b"", *MARKS]), st.binary())
def test_any_bytes_are_written_back_as_they_were(start, rest):
    file = TextFile(start + rest)
    assert file.encode(file.text) == start + rest


def test_what_hooks_read_needs_no_chardet(tmp_path):
    (tmp_path / "a").write_text("depth = 1 # é", encoding="utf-16")
    code = (
        "import sys; from cltree.settings.file import read_table;"
        "from cltree.claude.guard.checks import _searchable_text;"
        "print(read_table('a'), len(_searchable_text('a')), 'chardet' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert output == "{'depth': 1} 13 False\n"
