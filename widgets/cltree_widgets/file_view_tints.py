"""The backgrounds of added and removed lines, mixed from the terminal's own colours."""

from __future__ import annotations

from typing import NamedTuple

Rgb = tuple[int, int, int]
_RED, _GREEN = (220, 50, 47), (40, 170, 70)
_LINE, _WORD = 28, 72
"""How far each lies from the background, so that pale and vivid palettes come out alike."""


class Tints(NamedTuple):
    """Each is `#rrggbb`."""

    added: str
    added_word: str
    removed: str
    removed_word: str


def tints_for(background: Rgb | None, red: Rgb | None, green: Rgb | None) -> Tints | None:
    """None without the background, as any guess could hide the text."""
    if not background:
        return None
    colours = (green or _GREEN, red or _RED)
    return Tints(*(_mix(background, colour, far) for colour in colours for far in (_LINE, _WORD)))


def _mix(background: Rgb, colour: Rgb, distance: int) -> str:
    steps = [to - start for start, to in zip(background, colour, strict=True)]
    share = min(distance / max(*map(abs, steps), 1), 0.5)
    mixed = (round(start + step * share) for start, step in zip(background, steps, strict=True))
    return "#" + bytes(mixed).hex()
