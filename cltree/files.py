"""File names as safe text. Hooks import this module, so it imports nothing."""

_NAMED = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_UNSAFE = (
    (0x00, 0x1F),
    (0x7F, 0x9F),
    (0x061C, 0x061C),  # This and the next three reorder or break the line around them.
    (0x200E, 0x200F),
    (0x2028, 0x202E),
    (0x2066, 0x2069),
    (0xD800, 0xDFFF),
)


def printable(text: str) -> str:
    """Spell out whatever could break, reorder or escape from one line of a terminal."""
    return text if text.isprintable() else "".join(map(_spell, text))


def _spell(character: str) -> str:
    code = ord(character)
    if not any(first <= code <= last for first, last in _UNSAFE):
        return character
    if 0xDC80 <= code <= 0xDCFF:  # Python's stand-in for a byte that is not UTF-8.
        return f"\\x{code - 0xDC00:02x}"
    return _NAMED.get(character) or (f"\\x{code:02x}" if code < 0x80 else f"\\u{code:04x}")
