"""Where a character of a non-Latin layout lies, as the US key in that place."""

from __future__ import annotations

from unicodedata import normalize

_LETTERS = "qwertyuiopasdfghjklzxcvbnm"
_WIDE_AND_NARROW_FORMS = range(0xFF01, 0xFFA0)
_KATAKANA, _TO_HIRAGANA = range(0x30A1, 0x30F7), -0x60
_ROWS = (  # Each is the US keys, and what they type. An ASCII character always stands for itself.
    # Korean, two-set
    (_LETTERS, "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ"),
    ("QWERTOP\\", "ㅃㅉㄸㄲㅆㅒㅖ₩"),
    # Russian, and where Ukrainian and Belarusian differ
    (_LETTERS + "[];',.`s]'o", "йцукенгшщзфывапролдячсмитьхъжэбюёіїєў"),
    (_LETTERS.upper() + '{}:"<>~S}"O', "ЙЦУКЕНГШЩЗФЫВАПРОЛДЯЧСМИТЬХЪЖЭБЮЁІЇЄЎ"),
    # Greek
    (_LETTERS, ";ςερτυθιοπασδφγηξκλζχψωβνμ"),
    (_LETTERS.upper(), ":΅ΕΡΤΥΘΙΟΠΑΣΔΦΓΗΞΚΛΖΧΨΩΒΝΜ"),
    # Hebrew, where Shift types Latin capitals
    (_LETTERS[2:] + ";,.", "קראטוןםפשדגכעיחלךזסבהנמצףתץ"),
    # Arabic, and two letters that Persian codes differently
    (_LETTERS + "[];',./`d;", "ضصثقفغعهخحشسيبلاتنمئءؤرﻻىةجدكطوزظذیک"),
    ("QWERASX", "\u064e\u064b\u064f\u064c\u0650\u064d\u0652"),
    ("TYUPGHJKBN?", "ﻹإ‘؛ﻷأـ،ﻵآ؟"),
    # Thai, Kedmanee
    ("qwertiopasdfgklzxcvm[]\\;',./-=", "ๆไำพะรนยฟหกดเาสผปแอทบลฃวงมใฝขช"),
    ("yuhjbn", "\u0e31\u0e35\u0e49\u0e48\u0e34\u0e37"),
    ("QERTIOPASDFGKLCV{|:<>?@+", "๐ฎฑธณฯญฤฆฏโฌษศฉฮฐฅซฒฬฦ๑๙"),
    ("YUHJBN", "\u0e4d\u0e4a\u0e47\u0e4b\u0e3a\u0e4c"),
    # Japanese: the JIS kana layout, and an input method's punctuation
    (_LETTERS + ";:,./-", "たていすかんなにらせちとしはきくまのりつさそひこみもれけねるめほ"),
    (",./[]-", "、。・「」ー"),
)
_US_KEYS = {
    typed: key
    for keys, characters in _ROWS
    for key, typed in zip(keys, characters, strict=True)
    if not typed.isascii()
}
PUNCTUATION_ON_LETTER_KEYS = frozenset({("/", "q"), ("'", "w"), (";", "q")})
"""In Hebrew and Greek. Only the base-layout key of kitty's protocol tells these apart."""


def us_key(character: str) -> str:
    """The character of the US key in the same place, or nothing if that is not known."""
    if ord(character) in _WIDE_AND_NARROW_FORMS:
        character = normalize("NFKC", character)[0]
        if character.isascii():
            return character
    if ord(character) in _KATAKANA:
        character = chr(ord(character) + _TO_HIRAGANA)
    return _US_KEYS.get(character, "")
