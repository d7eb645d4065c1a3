"""Names, sizes and counts as safe text. Hooks import this; keep it light."""

import sys

_NAMED = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}
_UNSAFE = (
    *((0x00, 0x1F), (0x7F, 0x9F), (0xD800, 0xDFFF)),
    # These reorder or break the line around them.
    *((0x061C, 0x061C), (0x200E, 0x200F), (0x2028, 0x202E), (0x2066, 0x2069)),
    # A person cannot see these, but a model reads them: Unicode's default-ignorable and format
    # characters. The last range holds the tags and most variation selectors.
    *((0x00AD, 0x00AD), (0x034F, 0x034F), (0x115F, 0x1160), (0x17B4, 0x17B5), (0x180B, 0x180F)),
    *((0x200B, 0x200D), (0x2060, 0x206F), (0x3164, 0x3164), (0xFE00, 0xFE0F), (0xFEFF, 0xFEFF)),
    *((0xFFA0, 0xFFA0), (0xFFF0, 0xFFFB), (0x13430, 0x1343F), (0x1BCA0, 0x1BCA3)),
    *((0x1D173, 0x1D17A), (0xE0000, 0xE0FFF)),
)
_EMOJI = "\xa9\xae\u203c\u2049\u2122-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_IDEOGRAPH = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
# Arabic, Syriac, the Indic scripts, Myanmar, Khmer and Mongolian.
_JOINING = "\u0620-\u0dff\u1000-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18af\ufb50-\ufdff"
_FLAG_TAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"gb{region}\x7f")
    for region in ("eng", "sct", "wls")
)
# Where an invisible character shapes a visible neighbour. None of these allows a run.
_SHAPING = (
    f"(?<=[{_EMOJI}])(?:\ufe0f?\u200d(?=[{_EMOJI}])|[\ufe0e\ufe0f])",
    "(?<=[0-9#*])\ufe0f(?=\u20e3)",
    f"(?<=\U0001f3f4)(?:{_FLAG_TAGS})",
    f"(?<=[{_IDEOGRAPH}])[\ufe00-\ufe02\U000e0100-\U000e011f]",
    "(?<=[\u1820-\u18af])[\u180b-\u180f]",
    f"(?<=[{_JOINING}])[\u200c\u200d](?![\u200c\u200d])",
    f"(?<=\\w)[\u200c\u200d](?=[{_JOINING}])",
)
_ANY_UNSAFE = "[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in _UNSAFE) + "]"
_SHAPING_OR_UNSAFE = f"(?={_ANY_UNSAFE})(?:({'|'.join(_SHAPING)})|{_ANY_UNSAFE})"


def format_size(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("KB", 1e3)):
        if size >= scale:
            return f"{size / scale:.{1 if size < 10 * scale else 0}f} {unit}"
    return f"{size} B"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """Escape what could break, reorder or leave one line of a terminal, or hide text in it."""
    if text.isascii() and text.isprintable():
        return text
    import re

    if not re.search(_ANY_UNSAFE, text):  # Far quicker to compile than the whole pattern.
        return text
    return re.sub(_SHAPING_OR_UNSAFE, lambda found: found[1] or _escape(found[0]), text)


def printable_line(line: str) -> str:
    """A line of a file or a patch, whose tabs are layout and so stay."""
    return "\t".join(map(printable, line.split("\t")))


def _escape(character: str) -> str:
    code = ord(character)
    if 0xDC80 <= code <= 0xDCFF:  # Python's stand-in for a byte that is not UTF-8.
        return f"\\x{code - 0xDC00:02x}"
    if code > 0xFFFF:
        return f"\\U{code:08x}"
    return _NAMED.get(character) or (f"\\x{code:02x}" if code < 0x80 else f"\\u{code:04x}")


def tell(notice: str) -> None:
    """One line on standard error."""
    try:
        print(f"cltree: {printable(notice)}", file=sys.stderr, flush=True)
    except OSError:  # A command that a git hook started may outlive its terminal.
        return
