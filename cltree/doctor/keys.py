"""Which of cltree's keys reach it, and ``--keys``: the bytes that Claude would get for each."""

from __future__ import annotations

import contextlib
import os
import select
from collections.abc import Iterator

from cltree.core.errors import CltreeError
from cltree.core.wording import printable
from cltree.doctor.check import Check
from cltree.doctor.probe import ask_abilities, has_terminal, raw_terminal, send
from cltree.settings.keymap import ANYWHERE, Keymap, key_label
from cltree.terminal.host.input import InputDecoder
from cltree.terminal.host.keys import Key
from cltree.terminal.host.mirror import HostModes, switch_modes
from cltree.terminal.host.shortcuts import IN_VIEWS, WorkingKeys, host_shortcuts

# Claude Code asks for these modes if the terminal has kitty's keys, or is one that it knows.
_EXTENDED = HostModes(keyboard_flags=5, modify_other_keys=2)
_KNOWN_TERMINALS = ("iTerm.app", "ghostty", "tmux")
_PURPOSES = {"focus": "for the tree", "help": "for help", "quit": "to quit"}


def check_keys(keymap: Keymap) -> Check:
    working, own = WorkingKeys(keymap, os.environ), keymap.keys_taken_from_pane()
    ways = ", ".join(
        f"{key.replace(' ', ' then ')} {purpose}"
        for action, purpose in _PURPOSES.items()
        if (key := working.label(action, in_pane=True))
    )
    takers = [each for each in host_shortcuts(os.environ) if own.intersection(each.keys)]
    if not takers:
        spares = " and ".join(filter(None, map(keymap.label, IN_VIEWS.values())))
        return Check("keys", "ok", ways + f"; in the tree also {spares}" * bool(spares))
    detail = "; ".join(
        f"{owner} takes {' and '.join(key_label(key) for key in keys if key in own)}"
        for owner, keys, _ in takers
    )
    fix = f"use {ways}; or {', and '.join(each.fix for each in takers)}"
    return Check("keys", "warning", detail, fix)


def show_keys(keymap: Keymap) -> None:
    if not has_terminal():
        raise CltreeError("--keys needs a terminal")
    with raw_terminal():
        is_known = os.environ.get("TERM_PROGRAM") in _KNOWN_TERMINALS
        modes = _EXTENDED if ask_abilities().kitty_keys or is_known else HostModes()
        try:
            send(switch_modes(HostModes(), modes))
            send("Press keys to see what Claude would get. Ctrl+C twice ends this.\r\n")
            previous = ""
            for key in _pressed_keys():
                send(f"{_describe(key, keymap)}\r\n")
                if previous == key.name == "ctrl+c" or keymap.action(ANYWHERE, key.name) == "quit":
                    break
                previous = key.name
        finally:
            with contextlib.suppress(OSError):
                send(switch_modes(modes, HostModes()))


def _pressed_keys() -> Iterator[Key]:
    decoder = InputDecoder()
    while True:
        if select.select([0], [], [], decoder.timeout)[0]:
            try:
                data = os.read(0, 4096)
            except OSError:  # The window was closed.
                return
            if not data:
                return
            tokens = decoder.feed(data)
        else:
            tokens = decoder.flush()
        yield from (token for token in tokens if isinstance(token, Key))


def _describe(key: Key, keymap: Keymap) -> str:
    label = printable(key_label(key.name) if len(key.name) > 1 else key.name) or "unknown"
    if action := keymap.action(ANYWHERE, key.name):
        return f"{label:<16} nothing: cltree keeps it for {action}"
    return f"{label:<16} {repr(key.raw)[2:-1]}"
