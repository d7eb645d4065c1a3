"""Cuts what the host sends into keys, pastes, mouse events and replies, losing no byte."""

from __future__ import annotations

import re
from typing import NamedTuple

from cltree.terminal.host.keys import Key, decode_key
from cltree.terminal.host.mouse import MOTION, NO_BUTTON, WHEEL, Mouse

PASTE_START, PASTE_END = b"\x1b[200~", b"\x1b[201~"

_CHARACTER = rb"""
    [\xc2-\xdf][\x80-\xbf] | [\xe0-\xef][\x80-\xbf]{2} | [\xf0-\xf4][\x80-\xbf]{3} | [^\x1b]"""
_STRING_START = rb"(?: \][0-9]+; | P[>01][|$+] )"
_TOKEN = re.compile(
    rb"""
      \x1b\[< (?P<code>\d{1,3}) ; (?P<x>-?\d{1,5}) ; (?P<y>-?\d{1,5}) (?P<final>[Mm])
    | \x1b\[M (?P<legacy_mouse>[ -\xff]{3})
    | \x1b\[ (?P<focus>[IO])
    | (?P<reply> \x1b %s [^\x07\x1b]* (?:\x07|\x1b\\)
                | \x1b\[ (?: [?>][0-9;]* (?:\$y|[cmnu]) | 6;\d+;\d+t | 2;\d+R ) )
    | \x1b\[\[[A-E] | \x1b\[ [0-?]*[ -/]*[@-~] | \x1bO \d?[@-~]
    | \x1b? (?:%s) | \x1b"""
    % (_STRING_START, _CHARACTER),
    re.VERBOSE,
)
_UNFINISHED = re.compile(
    rb"""(?: \x1b (?: \[ [0-?]{0,64}[ -/]? | \[\[ | \[M [ -\xff]{0,2} | O | \][0-9]{0,8} | P[>01]?
                    | %s [^\x07\x1b]{0,4096} \x1b? )?
           | \x1b? (?: [\xc2-\xdf] | [\xe0-\xef][\x80-\xbf]? | [\xf0-\xf4][\x80-\xbf]{0,2} )
         )\Z"""
    % _STRING_START,
    re.VERBOSE,
)


class Paste(NamedTuple):
    data: bytes


class Focus(NamedTuple):
    is_gained: bool


class HostReply(NamedTuple):
    """The host's answer to a query, or its notice of a change of theme."""

    text: str


Input = Key | Paste | Mouse | Focus | HostReply


class InputDecoder:
    def __init__(self) -> None:
        self._held = b""
        self._paste: bytearray | None = None

    @property
    def is_mid_token(self) -> bool:
        return bool(self._held) or self._paste is not None

    @property
    def timeout(self) -> float | None:
        """Seconds to wait for the rest of what is held, before ``flush``."""
        if self._paste is not None:
            return 5.0
        if not self._held:
            return None
        # Two bytes may be a whole key, such as Alt+[; more can only be a sequence cut short.
        return 0.025 if len(self._held) <= 2 else 0.5

    def feed(self, data: bytes) -> list[Input]:
        # Esc on its own goes at once. At the end of a longer read it is more likely a cut.
        is_escape_key = data == b"\x1b" and not self._held
        data, self._held = self._held + data, b""
        return self._decode(data, may_hold=not is_escape_key)

    def flush(self) -> list[Input]:
        data, self._held = self._held, b""
        return self._decode(data if self._paste is None else PASTE_END, may_hold=False)

    def _decode(self, data: bytes, *, may_hold: bool) -> list[Input]:
        tokens: list[Input] = []
        position = 0
        while position < len(data):
            if self._paste is not None:
                searched = max(len(self._paste) - len(PASTE_END), 0)
                self._paste += data[position:]
                if (end := self._paste.find(PASTE_END, searched)) < 0:
                    break
                tokens.append(Paste(bytes(self._paste[:end])))
                data, position, self._paste = bytes(self._paste[end + len(PASTE_END) :]), 0, None
            elif may_hold and _UNFINISHED.match(data, position):
                self._held = data[position:]
                break
            elif match := _TOKEN.match(data, position):
                position = match.end()
                if match[0] == PASTE_START:
                    self._paste = bytearray()
                else:
                    tokens.append(_token(match))
        return tokens


def _token(match: re.Match[bytes]) -> Input:
    if match.lastgroup is None:
        return decode_key(match[0])
    if match["final"]:
        x, y = (max(int(match[name]) - 1, 0) for name in "xy")
        return Mouse(int(match["code"]), x, y, match["final"] == b"m")
    if match["legacy_mouse"]:
        code, x, y = (byte - 32 for byte in match["legacy_mouse"])
        is_release = code & (WHEEL | MOTION | NO_BUTTON) == NO_BUTTON
        code -= NO_BUTTON * is_release
        return Mouse(code, max(x - 1, 0), max(y - 1, 0), is_release)
    if match["focus"]:
        return Focus(match["focus"] == b"I")
    return HostReply(match[0].decode("utf-8", "replace"))
