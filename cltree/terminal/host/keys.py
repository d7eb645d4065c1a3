"""Names a key in any encoding: legacy, modifyOtherKeys or the kitty keyboard protocol."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple
from unicodedata import category

from cltree.terminal.host.layouts import PUNCTUATION_ON_LETTER_KEYS, us_key

_SHIFT, _ALT, _CTRL, _SUPER, _CAPS_LOCK, _NUM_LOCK = 1, 2, 4, 8, 64, 128
_MODIFIERS = (("ctrl", _CTRL), ("alt", _ALT), ("shift", _SHIFT), ("super", _SUPER))
_RELEASE = 3
_LAST_LATIN = 0x24F
_FIRST_KITTY_FUNCTION, _LAST_KITTY_FUNCTION = 57344, 63743
_KITTY_MODIFIER_KEYS = range(57441, 57455)
_CODES = {9: "tab", 13: "enter", 27: "escape", 32: "space", 127: "backspace", 57414: "enter"}
_LETTERS = {
    **{"A": "up", "B": "down", "C": "right", "D": "left", "H": "home", "F": "end", "M": "enter"},
    **{"P": "f1", "Q": "f2", "R": "f3", "S": "f4"},
}
_TILDES = {
    **{1: "home", 2: "insert", 3: "delete", 4: "end", 5: "pageup", 6: "pagedown"},
    **{7: "home", 8: "end"},
    **{
        code: f"f{number}"
        for number, code in enumerate((11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24), 1)
    },
}
_SEQUENCE = re.compile(r"\x1b[\[O]([0-9:;]{0,64})([A-Z~u])")
_LINUX_CONSOLE_FUNCTION = re.compile(r"\x1b\[\[([A-E])")


class Key(NamedTuple):
    raw: bytes
    name: str
    """As ``cltree.settings.keymap`` spells it; empty if it is not known."""
    text: str = ""
    is_release: bool = False
    is_modifier: bool = False
    """Shift, Ctrl or the like on its own, which only the kitty protocol reports."""
    position: str = ""
    """For a character of a non-Latin layout, the name of the US key in its place."""


@lru_cache(maxsize=512)
def decode_key(raw: bytes) -> Key:
    sequence = raw.decode("utf-8", "ignore")
    if len(sequence) == 1:
        return _legacy(raw, sequence, 0)
    if len(sequence) == 2 and sequence[0] == "\x1b":
        return _legacy(raw, sequence[1], _ALT)
    if match := _LINUX_CONSOLE_FUNCTION.fullmatch(sequence):
        return Key(raw, f"f{'ABCDE'.index(match[1]) + 1}")
    if not (match := _SEQUENCE.fullmatch(sequence)):
        return Key(raw, "")
    first, second, third, *_ = (
        [int(number or 0) for number in f"{group}::".split(":")]
        for group in f"{match[1]};;".split(";")
    )
    modifiers, final = max(second[0] - 1, 0), match[2]
    if final == "u":
        key = _character(raw, *first[:3], modifiers=modifiers)
    elif final == "~" and first[0] == 27:
        key = _character(raw, third[0], third[0], modifiers=modifiers)
    elif final == "Z":
        key = _named(raw, "tab", modifiers | _SHIFT)
    else:
        name = _TILDES.get(first[0]) if final == "~" else _LETTERS.get(final)
        key = _named(raw, name or "", modifiers)
    return key._replace(is_release=second[1] == _RELEASE)


def _legacy(raw: bytes, character: str, modifiers: int) -> Key:
    code = ord(character)
    if code < 32 and code not in _CODES:
        code, modifiers = ord(chr(code + 64).lower()) if code else 32, modifiers | _CTRL
    return _character(raw, code, modifiers=modifiers)


def _character(raw: bytes, code: int, shifted: int = 0, base: int = 0, *, modifiers: int) -> Key:
    if code in _CODES:
        key = _named(raw, _CODES[code], modifiers)
        return key._replace(text=" ") if key.name == "space" else key
    if _FIRST_KITTY_FUNCTION <= code <= _LAST_KITTY_FUNCTION or max(code, shifted, base) > 0x10FFFF:
        return Key(raw, "", is_modifier=code in _KITTY_MODIFIER_KEYS)
    text = chr(code)
    if modifiers & _CTRL:  # On a Cyrillic or Korean layout, the key where Q is stays Ctrl+Q.
        has_moved = code > 127 or (text, chr(base)) in PUNCTUATION_ON_LETTER_KEYS
        name = chr(base) if base and has_moved else us_key(text) or text
        return _named(raw, name.lower(), modifiers)
    if modifiers & _SHIFT:
        text = chr(shifted) if shifted else text.upper()
    position = us_key(text[0])
    if code > _LAST_LATIN and chr(base).isascii() and chr(base).isalpha():
        position = chr(base).upper() if modifiers & _SHIFT else chr(base)
    if modifiers & (_ALT | _SUPER):
        return _named(raw, position or text, modifiers & ~_SHIFT)
    key = _named(raw, text, modifiers & ~_SHIFT)
    # Japanese has a space of its own, and Persian a non-joiner.
    is_text = text.isprintable() or category(text[0]) in ("Zs", "Cf")
    return key._replace(text=text, position=position) if key.name and is_text else key


def _named(raw: bytes, name: str, modifiers: int) -> Key:
    if not name or modifiers & ~(_SHIFT | _ALT | _CTRL | _SUPER | _CAPS_LOCK | _NUM_LOCK):
        return Key(raw, "")
    return Key(raw, "+".join([*(word for word, bit in _MODIFIERS if modifiers & bit), name]))
