import pytest

from cltree.terminal.host.keys import decode_key


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        ("ㅂㅈㄷㅁㅋㅡㄲ", "qweazmR"),
        ("йцуфяьКхії", "qweazmR[s]"),
        ("ςεαζμΡΣ", "weazmRS"),
        ("קשזצ", "eazm"),
        ("ضصثشئة؟", "qweazm?"),
        ("ๆไำฟผทฑ", "qweazmR"),
        ("たていちつもタﾀ・", "qweazmqq/"),
        ("ｑＲ？／", "qR?/"),
    ],
)
def test_a_letter_keeps_its_text_and_has_the_position_of_its_key(typed, keys):
    decoded = [decode_key(each.encode()) for each in typed]
    assert [(key.text, key.position) for key in decoded] == list(zip(typed, keys, strict=True))


@pytest.mark.parametrize("sequence", ["j", "é", "어", "漢", "\x1b[233::119u"])
def test_latin_letters_and_composed_text_have_no_other_position(sequence):
    assert decode_key(sequence.encode()).position == ""


def test_the_base_layout_key_gives_the_position_in_any_script():
    assert decode_key(b"\x1b[4335::106u").position == "j"
    assert decode_key(b"\x1b[1088:1056:114;2u").position == "R"


@pytest.mark.parametrize(
    ("sequence", "name"),
    [
        ("\x1b[12610;5u", "ctrl+q"),
        ("\x1b[27;5;1081~", "ctrl+q"),
        ("\x1b[47::113;5u", "ctrl+q"),
        ("\x1b[59::113;5u", "ctrl+q"),
        ("\x1b[97::113;5u", "ctrl+a"),
        ("\x1b[47;5u", "ctrl+/"),
        ("\x1bй", "alt+q"),
    ],
)
def test_a_key_with_a_modifier_is_named_by_its_position(sequence, name):
    assert decode_key(sequence.encode()).name == name
