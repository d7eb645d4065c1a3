import pytest
from hypothesis import given
from hypothesis import strategies as st

from cltree.terminal.host.input import Focus, HostReply, InputDecoder, Paste
from cltree.terminal.host.keys import Key, decode_key
from cltree.terminal.host.mouse import Mouse

SPELLINGS = {
    "f1": ["\x1bOP", "\x1b[P", "\x1b[11~", "\x1b[[A", "\x1b[1;129P"],
    "f2": ["\x1bOQ", "\x1b[Q", "\x1b[12~", "\x1b[[B", "\x1b[1;1:1Q"],
    "ctrl+q": ["\x11", "\x1b[113;5u", "\x1b[27;5;113~", "\x1b[113;69u", "\x1b[1081::113;5u"],
    "ctrl+\\": ["\x1c", "\x1b[92;5u", "\x1b[27;5;92~"],
    "ctrl+shift+q": ["\x1b[113:81;6u", "\x1b[27;6;81~"],
    "ctrl+space": ["\0", "\x1b[32;5u"],
    "shift+enter": ["\x1b[13;2u", "\x1b[27;2;13~"],
    "alt+enter": ["\x1b\r"],
    "alt+b": ["\x1bb", "\x1b[98;3u"],
    "shift+tab": ["\x1b[Z", "\x1b[9;2u"],
    "escape": ["\x1b", "\x1b[27u"],
    "up": ["\x1b[A", "\x1bOA"],
    "G": ["G", "\x1b[103;2u", "\x1b[27;2;71~"],
    "?": ["?", "\x1b[47:63;2u"],
    "한": ["한"],
    "": ["\x1b[57441;2u", "\x1b[99~", "\x1b[9999999u"],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_key_has_one_name_in_every_encoding(name):
    for spelling in SPELLINGS[name]:
        (key,) = InputDecoder().feed(spelling.encode())
        assert (key.name, key.raw) == (name, spelling.encode())


def test_release_is_told_from_a_press():
    assert decode_key(b"\x1b[113;5:3u").is_release
    assert not decode_key(b"\x1b[113;5:2u").is_release


def test_every_kind_of_input_survives_any_cut():
    data = (
        "한\x1b[<0;5;6M\x1b[I\x1b]11;rgb:0/0/0\x1b\\\x1b[200~\x11\x1b[31m\x1b[201~\x1bOQ".encode()
    )
    expected = [
        decode_key("한".encode()),
        Mouse(0, 4, 5),
        Focus(True),
        HostReply("\x1b]11;rgb:0/0/0\x1b\\"),
        Paste(b"\x11\x1b[31m"),
        decode_key(b"\x1bOQ"),
    ]
    for cut in range(1, len(data)):
        decoder = InputDecoder()
        assert decoder.feed(data[:cut]) + decoder.feed(data[cut:]) == expected
        assert decoder.timeout is None


@pytest.mark.parametrize("key", [b"\x1b[", b"\x1bO", b"\x1b]", b"\x1bP"])
def test_alt_key_that_starts_like_a_sequence_arrives_after_a_pause(key):
    decoder = InputDecoder()
    assert decoder.feed(key) == []
    assert decoder.timeout
    assert [token.raw for token in decoder.flush()] == [key]


def test_paste_that_never_ends_is_delivered():
    decoder = InputDecoder()
    assert decoder.feed(b"\x1b[200~abc") == []
    assert decoder.flush() == [Paste(b"abc")]
    assert decoder.feed(b"d") == [decode_key(b"d")]


PIECES = st.sampled_from(
    [b"\x1b", b"[", b"]", b"1;", b"P", b"u", b"\xed\x95", b"\x9c", b"\xff", b"\0"]
)


@given(st.lists(st.lists(PIECES, min_size=1).map(b"".join)))
def test_no_byte_of_a_key_is_lost(reads):
    decoder = InputDecoder()
    tokens = [token for data in reads for token in decoder.feed(data)] + decoder.flush()
    assert all(isinstance(token, Key) for token in tokens)
    assert b"".join(token.raw for token in tokens) == b"".join(reads)
