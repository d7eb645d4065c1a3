import ctypes
import ctypes.util

import pytest

from cltree.settings.keymap import ACTIONS
from cltree.terminal.host.keys import decode_key
from cltree.terminal.host.layouts import us_key

BOUND = {key for action in ACTIONS for key in action.keys}
LETTER_ROWS = [*range(24, 36), *range(38, 49), *range(52, 62)]


@pytest.fixture(autouse=True)
def english(monkeypatch):
    monkeypatch.setenv("LC_ALL", "en_US.UTF-8")


def xkb_layout(name):
    """What each key types, with Shift and without, by the system's own keyboard data."""
    if not (library := ctypes.util.find_library("xkbcommon")):
        pytest.skip("libxkbcommon is not installed")
    xkb, pointer = ctypes.CDLL(library), ctypes.c_void_p
    xkb.xkb_context_new.restype = xkb.xkb_keymap_new_from_names.restype = pointer
    names = (ctypes.c_char_p * 5)(b"evdev", b"pc105", name.encode(), b"", b"")
    context = pointer(xkb.xkb_context_new(0))
    if not (context and (keymap := pointer(xkb.xkb_keymap_new_from_names(context, names, 0)))):
        pytest.skip("the XKB layouts are not installed")
    typed, symbols = {}, ctypes.POINTER(ctypes.c_uint32)()
    for code in LETTER_ROWS:
        for level in (0, 1):
            if xkb.xkb_keymap_key_get_syms_by_level(keymap, code, 0, level, ctypes.byref(symbols)):
                typed[code, level] = chr(xkb.xkb_keysym_to_utf32(symbols[0]))
    return typed


@pytest.mark.parametrize(
    ("layout", "locale"),
    [
        *((name, "en_US") for name in ("ru", "ua", "gr", "il", "ara", "th", "am", "ge", "in")),
        *(("by", "be_BY"), ("bg", "bg_BG"), ("ir", "fa_IR"), ("mk", "mk_MK"), ("rs", "sr_RS")),
    ],
)
def test_the_letters_on_bound_keys_are_where_xkb_has_them(monkeypatch, layout, locale):
    monkeypatch.setenv("LC_ALL", f"{locale}.UTF-8")
    us = xkb_layout("us")
    letters = {
        us[place]: typed
        for place, typed in xkb_layout(layout).items()
        if us[place] in BOUND and typed.isalpha() and not typed.isascii()
    }
    assert len(letters) > 15
    assert {key: us_key(typed) for key, typed in letters.items()} == {key: key for key in letters}


@pytest.mark.parametrize(("locale", "key"), [("sr_RS.UTF-8", "n"), ("ru_RU.UTF-8", "y"), ("", "y")])
def test_the_locale_tells_the_serbian_no_key_from_the_russian_yes_key(monkeypatch, locale, key):
    monkeypatch.delenv("LC_ALL")
    monkeypatch.delenv("LC_CTYPE", raising=False)
    monkeypatch.setenv("LANG", locale)
    assert us_key("н") == key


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
        ("ქწეაზმღ", "qweazmR"),
        ("ճփբջժքՍ", "qweazmR"),
        ("रकलबई", "jknyR"),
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
