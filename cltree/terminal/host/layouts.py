"""Where a character of a non-Latin layout lies, as the US key in that place."""

from __future__ import annotations

import os
from functools import cache
from unicodedata import normalize

_LETTERS = "qwertyuiopasdfghjklzxcvbnm"
_WIDE_AND_NARROW_FORMS = range(0xFF01, 0xFFA0)
_KATAKANA, _TO_HIRAGANA = range(0x30A1, 0x30F7), -0x60
_SHIFTED = str.maketrans(_LETTERS + "[];',./\\`-=", _LETTERS.upper() + '{}:"<>?|~_+')


def _both_cases(keys: str, characters: str) -> tuple[str, str]:
    return keys + keys.translate(_SHIFTED), characters + characters.upper()


_ROWS = (  # Each is the US keys, and what they type. An ASCII character always stands for itself.
    # Korean, two-set
    (_LETTERS, "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ"),
    ("QWERTOP\\", "ㅃㅉㄸㄲㅆㅒㅖ₩"),
    # Russian, and where Ukrainian and Belarusian differ
    _both_cases(_LETTERS + "[];',.`s]'\\o", "йцукенгшщзфывапролдячсмитьхъжэбюёіїєґў"),
    # Armenian
    _both_cases(_LETTERS + "[];',./-=", "ճփբսմուկըթջվգեանիտհժդչյզլքծցպրխշռէղ"),
    # Georgian
    (_LETTERS + "WRTSJZC", "ქწერტყუიოპასდფგჰჯკლზხცვბნმჭღთშჟძჩ"),
    # Devanagari, InScript
    ("yuiophjklcvbnm[;'/", "बहगदजपरकतमनवलसडचटय"),
    ("qwertasdfg", "\u094c\u0948\u093e\u0940\u0942\u094b\u0947\u094d\u093f\u0941"),
    ("zx]\\=X?", "\u0946\u0902\u093c\u0949\u0943\u0901\u095f"),
    ('QWERTYUIOPASDFGHJKLZCVBNM{}:"<>|+', "औऐआईऊभङघधझओएअइउफऱखथऎणऩऴळशढञछठष।ऑऋ"),
    # Greek
    (_LETTERS, ";ςερτυθιοπασδφγηξκλζχψωβνμ"),
    (_LETTERS.upper(), ":΅ΕΡΤΥΘΙΟΠΑΣΔΦΓΗΞΚΛΖΧΨΩΒΝΜ"),
    # Hebrew, where Shift types Latin capitals
    (_LETTERS[2:] + ";,.", "קראטוןםפשדגכעיחלךזסבהנמצףתץ"),
    # Arabic, and the letters that only Persian has
    (_LETTERS + "[];',./`d;", "ضصثقفغعهخحشسيبلاتنمئءؤرﻻىةجدكطوزظذیک"),
    ("]'mC", "چگپژ"),
    ("QWERASX~", "\u064e\u064b\u064f\u064c\u0650\u064d\u0652\u0651"),
    ("TYUPGHJKBN?", "ﻹإ‘؛ﻷأـ،ﻵآ؟"),
    # Thai, Kedmanee
    ("qwertiopasdfgklzxcvm[]\\;',./-=", "ๆไำพะรนยฟหกดเาสผปแอทบลฃวงมใฝขช"),
    ("yuhjbn", "\u0e31\u0e35\u0e49\u0e48\u0e34\u0e37"),
    ("QERTIOPASDFGKLCV{|:<>?@+", "๐ฎฑธณฯญฤฆฏโฌษศฉฮฐฅซฒฬฦ๑๙"),
    ("YUHJBN", "\u0e4d\u0e4a\u0e47\u0e4b\u0e3a\u0e4c"),
    # Japanese: the JIS kana layout, and an input method's punctuation
    (_LETTERS + ";',./-", "たていすかんなにらせちとしはきくまのりつさそひこみもれけねるめほ"),
    (",./[]-", "、。・「」ー"),
)
# These have Russian or Arabic letters on other keys, and a terminal does not say which is in use.
_ROWS_BY_LANGUAGE = {
    "be": [_both_cases("b", "і")],
    "bg": [_both_cases(_LETTERS[1:] + "[;',./", "уеишщксдзьяаожгтнвюйъэфхпцмчрлб"), ("QA", "ыѝ")],
    "fa": [
        ("zxcbnASDFGHJZM", "ظطزذدؤئيإأآةكء"),
        ("QWERTYUI", "\u0652\u064c\u064d\u064b\u064f\u0650\u064e\u0651"),
        ('KL"&_', "»«؛،ـ"),
    ],
    "mk": [_both_cases(_LETTERS + "[];'\\", "љњертѕуиопасдфгхјклзџцвбнмшѓчќж")],
    "sr": [_both_cases(_LETTERS + "[];'", "љњертзуиопасдфгхјклжџцвбнмшђчћ")],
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
    locale = os.getenv("LC_ALL") or os.getenv("LC_CTYPE") or os.getenv("LANG", "")
    return _us_keys(locale.partition("_")[0]).get(character, "")


@cache
def _us_keys(language: str) -> dict[str, str]:
    return {
        typed: key
        for keys, characters in (*_ROWS, *_ROWS_BY_LANGUAGE.get(language, ()))
        for key, typed in zip(keys, characters, strict=True)
        if not typed.isascii()
    }
