"""Desktop notifications that say which conversation they are from."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Mapping

from cltree.core.wording import printable

_LONGEST_NAME = 60
# OSC 9 with a number first is no notification. In kitty's OSC 99, only a title takes the name.
_TEXT_START = re.compile(
    r"\x1b\](?:9;(?!\d+(?:;|\a|\x1b))|777;notify;"
    r"|99;(?P<keys>(?:(?!p=(?!title))[^;:]*:?)*+);(?=[^\a\x1b]))"
)
_ALERT = re.compile(r"\a\Z|(?:\x1b+Ptmux;)*\x1b+\](?:9;(?!\d+(?:;|\a|\x1b))|777;notify;|99;)")
_WANTS_REPLY = re.compile(r"\]99;(?:[^;]*:)?(?:p=\?|p=alive|c=1|a=[^;:]*(?<!-)report)")


def is_alert(sequence: str) -> bool:
    """A bell or a notification. Neither draws, so another program may have the terminal."""
    return bool(_ALERT.match(sequence))


def wants_reply(sequence: str) -> bool:
    return bool(_WANTS_REPLY.search(sequence))


def named(sequence: str, name: str) -> str:
    """Anything but a notification stays as it is."""
    if not (name and (found := _TEXT_START.search(sequence))):
        return sequence
    lead = f"{_as_text(name)}: "
    if "e=1" in (found["keys"] or "").split(":"):
        data = lead.encode()  # Whole groups of three bytes need no padding before the rest.
        lead = b64encode(data + b" " * (-len(data) % 3)).decode()
    return sequence[: found.end()] + lead + sequence[found.end() :]


def notification(name: str, text: str, environment: Mapping[str, str]) -> str:
    """For a conversation that has no pane to send its own."""
    name = _as_text(name)
    if "KITTY_WINDOW_ID" in environment or environment.get("TERM") == "xterm-kitty":
        sequence = f"\x1b]99;;{name}: {text}\a"
    elif environment.get("TERM", "").startswith(("foot", "rxvt")) or "VTE_VERSION" in environment:
        sequence = f"\x1b]777;notify;{name};{text}\a"
    else:
        sequence = f"\x1b]9;{name}: {text}\a"
    return f"\x1bPtmux;\x1b{sequence}\x1b\\" if environment.get("TMUX") else sequence


def _as_text(name: str) -> str:
    return printable(name[:_LONGEST_NAME]).replace(";", ",")
