"""The ways in which terminals differ on how wide text is."""

from __future__ import annotations

from typing import NamedTuple


class Widths(NamedTuple):
    """How many columns a terminal gives each of ``SAMPLES``. The defaults follow Unicode."""

    emoji_selector: int = 2
    text_selector: int = 1
    joined_emoji: int = 2
    skin_tone: int = 2
    narrow_skin_tone: int = 2
    flag_half: int = 2
    spacing_mark: int = 2
    conjunct: int = 2
    jamo: int = 2
    soft_hyphen: int = 1
    trigram: int = 2

    @property
    def joins_conjuncts(self) -> bool:
        return self.conjunct <= self.spacing_mark


SAMPLES = {
    "emoji_selector": "\u26a0\ufe0f",
    "text_selector": "\u231a\ufe0e",
    "joined_emoji": "\U0001f469\u200d\U0001f467",
    "skin_tone": "\U0001f44d\U0001f3fd",
    "narrow_skin_tone": "\u261d\U0001f3fd",
    "flag_half": "\U0001f1f0",
    "spacing_mark": "\u0915\u093f",
    "conjunct": "\u0915\u094d\u0937\u093f",
    "jamo": "\u1112\u1161\u11ab",
    "soft_hyphen": "\xad",
    "trigram": "\u2630",
}
