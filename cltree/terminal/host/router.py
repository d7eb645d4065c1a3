"""Decides where input goes: to the child as raw bytes, to the viewport, or to the app."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from cltree.settings.keymap import Keymap
from cltree.terminal.emulator import modes
from cltree.terminal.host import mouse
from cltree.terminal.host.input import Focus, HostReply, Input, Paste
from cltree.terminal.host.keys import Key, decode_key
from cltree.terminal.host.mouse import Mouse, encode_mouse
from cltree.terminal.pane.pane import Pane

WHEEL_LINES = 3
_DOUBLE_CLICK_SECONDS = 0.4


class PaneClicked(NamedTuple):
    """Like a key, a paste or a click, it holds up further input until ``resume``."""


class ClickOffered(NamedTuple):
    """A Ctrl+click in the pane. It goes its usual way, unless the app takes it first."""

    x: int
    y: int


class Selected(NamedTuple):
    text: str


Routed = Key | Paste | Mouse | PaneClicked | ClickOffered | Selected


class Router:
    pane: Pane

    def __init__(self, keymap: Keymap, to_app: Callable[[Routed], None]) -> None:
        self._own_keys = keymap.keys_taken_from_pane()
        self._bound_keys = keymap.bound_keys()
        self._to_app = to_app
        self._queue: deque[Key | Paste | Mouse | Focus] = deque()
        self._is_waiting = False
        self._has_host_focus = True
        self._drag: Callable[[Mouse], None] | None = None
        self._offered: Mouse | None = None
        self._last_sent = Mouse(mouse.LEFT, 0, 0)
        self._is_cut = False
        self._cut_from: Pane | None = None
        """Which pane had the keyboard when a switch came in the middle of a key or a paste."""
        self._last_click = (0.0, (0, 0), 0)
        self.has_keyboard = True
        self.is_pane_visible = True
        self._for_child = bytearray()
        self.has_moved_view = False

    def route(self, tokens: Iterable[Key | Paste | Mouse | Focus] = ()) -> None:
        self._queue.extend(tokens)
        while self._queue and not self._is_waiting:
            token = self._queue.popleft()
            if isinstance(token, Key):
                self._route_key(token)
            elif isinstance(token, Mouse):
                self._route_mouse(token)
            elif isinstance(token, Focus):
                self._has_host_focus = token.is_gained
                if self.has_keyboard:
                    self._report_focus(token.is_gained)
            elif self.has_keyboard:
                self._type(self.pane.as_paste(token.data))
            else:
                self._hand_over(token)

    def resume(self) -> None:
        """The app has dealt with what it was handed, so it is known who gets the next key."""
        self._is_waiting = False
        self.route()

    def take_click(self) -> None:
        """Drop the click that was offered, up to its release."""
        self._queue.popleft()
        self._drag = lambda _: None

    def give_keyboard(self, to_pane: bool) -> None:
        if to_pane != self.has_keyboard and self._has_host_focus:
            self._report_focus(to_pane)
        self.has_keyboard = to_pane

    def switch_to(self, pane: Pane, *, is_mid_token: bool) -> None:
        had_keyboard = self.has_keyboard
        # What follows the key that asked for the switch is for the new pane.
        if is_mid_token and not (self._is_waiting or self._is_cut):
            self._is_cut, self._cut_from = True, self.pane if had_keyboard else None
        if self._drag == self._send_mouse:
            code = self._last_sent.code & ~mouse.MOTION
            self._send_mouse(self._last_sent._replace(code=code, is_release=True))
        if self._drag and self._drag != self._click_in_app:
            self._drag = lambda _: None
        self.give_keyboard(False)
        self.flush()
        self.pane, self.has_moved_view = pane, True
        self.give_keyboard(had_keyboard)

    def finish_cut(self, tokens: list[Input], count: int) -> list[Input]:
        """The first few end what a switch cut in two, and stay out of the new pane.

        Returns those that are left to route.
        """
        if not (self._is_cut and tokens):
            return tokens
        self._is_cut, pane, left = False, self._cut_from, list[Input]()
        for token in tokens[:count]:
            is_own = isinstance(token, Key) and token.name in self._own_keys
            if is_own or isinstance(token, Focus | HostReply) or not (pane or self.has_keyboard):
                left.append(token)
            elif pane and not isinstance(token, Mouse):
                pane.write(token.raw if isinstance(token, Key) else pane.as_paste(token.data))
        return left + tokens[count:]

    def flush(self) -> bool:
        """Write what is for the child in one piece, and say if there was any."""
        data, self._for_child = bytes(self._for_child), bytearray()
        self.pane.write(data)
        return bool(data)

    def _type(self, data: bytes) -> None:
        self._for_child += data
        self.has_moved_view |= self.pane.viewport.follow()

    def _hand_over(self, event: Key | Paste | Mouse | PaneClicked | ClickOffered) -> None:
        self._is_waiting = True
        self._to_app(event)

    def _report_focus(self, is_gained: bool) -> None:
        if modes.FOCUS_EVENTS in self.pane.terminal.screen.mode:
            self._for_child += b"\x1b[I" if is_gained else b"\x1b[O"

    def _route_key(self, key: Key) -> None:
        self._has_host_focus = True  # Its return goes unreported while the child does not ask.
        if self.has_keyboard and key.name not in self._own_keys:
            if key.is_release or key.is_modifier:  # Shift, held to select, must not move the view.
                self._for_child += key.raw
            else:
                self._type(key.raw)
        elif key.name not in self._bound_keys and _is_escape_and_key(key):
            self._queue.extendleft(map(decode_key, (key.raw[1:], key.raw[:1])))
        elif key.name and not key.is_release:
            self._hand_over(key)

    def _route_mouse(self, event: Mouse) -> None:
        screen = self.pane.terminal.screen
        is_inside = self.is_pane_visible and event.x < screen.columns and event.y < screen.lines
        is_ctrl_click = event.is_press and event.code == mouse.CTRL | mouse.LEFT
        if is_inside and is_ctrl_click and event is not self._offered:
            self._offered = event
            self._queue.appendleft(event)
            self._hand_over(ClickOffered(event.x, event.y))
            return
        # Shift is the usual way to select in a program that has taken the mouse.
        is_childs = not (screen.mode.isdisjoint(modes.MOUSE_TRACKING) or event.code & mouse.SHIFT)
        if event.is_press:
            self._drag = self._press_in_pane(is_childs) if is_inside else self._click_in_app
        elif event.is_motion and event.button == mouse.NO_BUTTON:
            self._drag = None
        if event.is_wheel:
            if event.is_release:
                return
            if not is_inside:
                self._to_app(event)
            elif is_childs:
                self._send_mouse(event)
            else:
                self._scroll(event)
        elif self._drag:
            self._drag(event)
            if event.is_release:
                self._drag = None
        elif is_inside:
            self._send_mouse(event)

    def _click_in_app(self, event: Mouse) -> None:
        (self._to_app if event.is_motion else self._hand_over)(event)

    def _press_in_pane(self, is_childs: bool) -> Callable[[Mouse], None]:
        if not self.has_keyboard:
            self._hand_over(PaneClicked())
            if is_childs:  # A click that only asks for the keyboard must not answer a dialog.
                return lambda _: None
        return self._send_mouse if is_childs else self._select

    def _send_mouse(self, event: Mouse) -> None:
        screen = self.pane.terminal.screen
        event = event._replace(x=min(event.x, screen.columns - 1), y=min(event.y, screen.lines - 1))
        if not event.is_wheel:
            self._last_sent = event
        self._for_child += encode_mouse(event, screen.mode, self.pane.terminal.reports.cell_pixels)

    def _scroll(self, event: Mouse) -> None:
        screen, is_up = self.pane.terminal.screen, event.button == mouse.WHEEL_UP
        if event.button not in (mouse.WHEEL_UP, mouse.WHEEL_DOWN):
            return
        if screen.is_alternate and modes.ALTERNATE_SCROLL in screen.mode:
            start = b"\x1bO" if modes.APPLICATION_CURSOR in screen.mode else b"\x1b["
            self._for_child += (start + (b"A" if is_up else b"B")) * WHEEL_LINES
        else:
            self.pane.viewport.scroll(-WHEEL_LINES if is_up else WHEEL_LINES)
            self.has_moved_view = True

    def _select(self, event: Mouse) -> None:
        if event.button != mouse.LEFT:
            return
        self.has_moved_view = True
        if event.is_press:
            now, place = time.monotonic(), (event.x, event.y)
            then, last_place, clicks = self._last_click
            is_repeat = place == last_place and now - then < _DOUBLE_CLICK_SECONDS
            self._last_click = (now, place, clicks % 3 + 1 if is_repeat else 1)
            self.pane.viewport.start_selection(*place, self._last_click[2])
        elif event.is_motion:
            self.pane.viewport.extend_selection(event.x, event.y)
        elif (text := self.pane.viewport.finish_selection()).strip():
            self._to_app(Selected(text))


def _is_escape_and_key(key: Key) -> bool:
    """Over a slow link, Esc and the next key come in one read, and look like Alt with that key."""
    return key.name.startswith("alt+") and len(key.raw.decode("utf-8", "ignore")) == 2
