"""Characters that pass for punctuation or a space, as input methods and web pages supply them."""

import unicodedata

_SYNTAX = frozenset(" :=-,#[]{}\"'")
_CURLY_QUOTES = "‘’“”"


def hint(text: str, first_line: int, last_line: int) -> str:
    """What to add to a parser's complaint: the last such character in these lines, if any."""
    lines = text.split("\n")[:last_line]
    for number in range(len(lines), first_line - 1, -1):
        for character in lines[number - 1].partition("#")[0]:
            if _is_look_alike(character):
                name = unicodedata.name(character, "character").lower()
                return f"; line {number} has a {name} (U+{ord(character):04X})"
    return ""


def has_stray_space(name: str) -> bool:
    """Whether a space, or something invisible, stands at either end."""
    return any(end.isspace() or _is_invisible(end) for end in name[:1] + name[-1:])


def _is_look_alike(character: str) -> bool:
    return not character.isascii() and (
        character in _CURLY_QUOTES
        or _is_invisible(character)
        or unicodedata.normalize("NFKC", character) in _SYNTAX
    )


def _is_invisible(character: str) -> bool:
    return unicodedata.category(character) == "Cf"
