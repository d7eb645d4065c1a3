"""A cell's style, kept as a string so that it needs no table and compares at C speed.

The string holds SGR parameters in one fixed order, then the link and the protection, if there are
any. The default style is empty.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

Style = str
PLAIN: Style = ""
DEC_PROTECTED, ISO_PROTECTED = "dec", "iso"

_SEPARATOR = "\x1f"
_ORDER = (
    *("bold", "dim", "italic", "underline", "blink", "reverse", "hidden", "strike", "overline"),
    *("foreground", "background", "underline_colour"),
)
_SETS = {
    **{1: "bold", 2: "dim", 3: "italic", 4: "underline", 5: "blink", 6: "blink"},
    **{7: "reverse", 8: "hidden", 9: "strike", 21: "underline", 53: "overline"},
    **dict.fromkeys([*range(30, 38), *range(90, 98)], "foreground"),
    **dict.fromkeys([*range(40, 48), *range(100, 108)], "background"),
}
_CLEARS = {
    **{0: _ORDER, 22: ("bold", "dim"), 23: ("italic",), 24: ("underline",), 25: ("blink",)},
    **{27: ("reverse",), 28: ("hidden",), 29: ("strike",), 55: ("overline",)},
    **{39: ("foreground",), 49: ("background",), 59: ("underline_colour",)},
}
_COLOURS = {38: "foreground", 48: "background", 58: "underline_colour"}
_COLOUR_LENGTHS = {5: 1, 2: 3}


def attributes(style: Style) -> dict[str, str]:
    """The SGR parameters of each attribute that is on, such as ``{"foreground": "38;5;9"}``."""
    return dict(_changes(rendition(style))) if rendition(style) else {}


def rendition(style: Style) -> str:
    return style.partition(_SEPARATOR)[0]


def link(style: Style) -> str:
    """The parameters and address of the style's link, as OSC 8 has them."""
    return _parts(style)[1]


def protection(style: Style) -> str:
    return _parts(style)[2]


def with_link(style: Style, target: str) -> Style:
    return _join(rendition(style), target, protection(style))


def with_protection(style: Style, kind: str) -> Style:
    return _join(rendition(style), link(style), kind)


@lru_cache(maxsize=2048)
def apply_sgr(style: Style, parameters: str) -> Style:
    sgr, separator, rest = style.partition(_SEPARATOR)
    values = dict(_changes(sgr) + _changes(parameters) if sgr else _changes(parameters))
    names = _ORDER if len(values) > 1 else values
    return ";".join(filter(None, map(values.get, names))) + separator + rest


@lru_cache(maxsize=256)
def erased(style: Style) -> Style:
    """What erasing with this style leaves: its background alone."""
    return attributes(style).get("background", PLAIN)


def inverted(style: Style) -> Style:
    return apply_sgr(style, "27" if "reverse" in attributes(style) else "7")


@lru_cache(maxsize=1024)
def transition(old: Style, new: Style) -> str:
    """The escape sequences that take a terminal from one style to another."""
    result = ""
    if link(old) != link(new):
        result = f"\x1b]8;{link(new) or ';'}\x1b\\"
    if rendition(old) != rendition(new):
        values = attributes(new)
        # Apart and last, so that a terminal without these still gets the rest and an underline.
        extras = [values.pop("underline_colour", "")]
        if ":" in values.get("underline", ""):
            extras.append(values["underline"])
            values["underline"] = "4"
        for parameters in (";".join(["0", *values.values()]), *filter(None, extras)):
            result += f"\x1b[{parameters}m"
    return result


def _parts(style: Style) -> list[str]:
    return style.split(_SEPARATOR) if _SEPARATOR in style else [style, "", ""]


def _join(sgr: str, target: str, kind: str) -> Style:
    return _SEPARATOR.join((sgr, target, kind)) if target or kind else sgr


def _number(text: str) -> int:
    return int(text.lstrip("0")[:6] or 0)


@lru_cache(maxsize=1024)
def _changes(parameters: str) -> tuple[tuple[str, str], ...]:
    """Each attribute that these parameters set, with its new value; empty turns it off."""
    changes: dict[str, str] = {}
    groups = ([_number(part) for part in group.split(":")] for group in parameters.split(";"))
    for code, *details in groups:
        if code in _COLOURS:
            if colour := _colour(code, details, groups):
                changes[_COLOURS[code]] = colour
        elif code == 4 and details:
            if details[0] <= 5:
                changes["underline"] = {0: "", 1: "4"}.get(details[0], f"4:{details[0]}")
        elif code in _SETS:
            changes[_SETS[code]] = "4:2" if code == 21 else str(code)
        elif code in _CLEARS:
            changes.update(dict.fromkeys(_CLEARS[code], ""))
    return tuple(changes.items())


def _colour(code: int, details: list[int], following: Iterator[list[int]]) -> str:
    if details:
        space, *values = details
        if space == 2 and len(values) > 3:  # ITU T.416 puts a colour space first.
            values = values[1:4]
    else:
        space = next(following, [0])[0]
        values = [group[0] for group in islice(following, _COLOUR_LENGTHS.get(space, 0))]
    if len(values) != _COLOUR_LENGTHS.get(space) or max(values) > 255:
        return ""
    if code == 58:  # With colons, a terminal that lacks it cannot read the numbers as attributes.
        return ("58:2::" if space == 2 else "58:5:") + ":".join(map(str, values))
    return ";".join(map(str, (code, space, *values)))
