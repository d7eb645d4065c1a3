"""What the child says that is not drawing: queries, and messages for the host terminal."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from cltree import __version__
from cltree.terminal.emulator import modes, style
from cltree.terminal.emulator.screen import Screen

LONGEST_LINK = 2100
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")
_COMMAND = re.compile(r"\x1b\]([^\x00-\x1f\x7f-\x9f]*)(\a|\x1b\\)")
_TMUX_START, _STRING_END = "\x1bPtmux;", "\x1b\\"
_TITLES = ("0", "1", "2")
_PASSED_ON = frozenset({*_TITLES, "7", "9", "52", "99", "777", "7501"})


class Reply(NamedTuple):
    text: str


class Question(NamedTuple):
    """A query that only the host can answer truthfully."""

    query: str
    answer_pattern: str
    """Matches the start of the host's answer."""
    fallback: str = ""
    """The reply when the host has none."""
    rewrite: Callable[[str], str] = str
    """Turns the host's answer into the reply."""


class ForHost(NamedTuple):
    text: str


Message = Reply | Question | ForHost


class Reports:
    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self.outbox: list[Message] = []
        self.program_state = ""
        """What the child last said of itself in the Program Status Protocol (OSC 7501)."""
        self.program_name = ""
        self.cell_pixels = (0, 0)

    def bell(self) -> None:
        self._pass_on("\a")

    def report_device_attributes(self, kind: int = 0) -> None:
        if kind == 0:
            self._reply("\x1b[?62;22c")

    def report_terminal_type(self, kind: int = 0) -> None:
        if kind == 0:
            self._reply("\x1b[>1;277;0c")  # From xterm 277 on, programs expect the SGR mouse.

    def report_version(self, kind: int = 0) -> None:
        own = f"\x1bP>|cltree {__version__}\x1b\\"
        self.outbox.append(Question("\x1b[>0q", r"\x1bP>\|", own))

    def report_device_status(self, kind: int = 0) -> None:
        if kind == 5:
            self._reply("\x1b[0n")
        elif kind == 6:
            self._reply(f"\x1b[{self._position()}R")

    def report_private_status(self, kind: int = 0) -> None:
        if kind == 6:
            self._reply(f"\x1b[?{self._position()}R")
        elif kind == 996:
            self.outbox.append(Question("\x1b[?996n", r"\x1b\[\?997;"))

    def report_mode(self, number: int = 0) -> None:
        self._reply(f"\x1b[{number};{self._mode_state(number, modes.KNOWN_ANSI)}$y")

    def report_private_mode(self, number: int = 0) -> None:
        mode, start = modes.private(number), f"\x1b[?{number};"
        state, unknown = self._mode_state(mode, modes.KNOWN_PRIVATE), f"{start}0$y"
        if mode == modes.THEME_EVENTS:

            def if_known(answer: str) -> str:
                return answer if answer == unknown else f"{start}{state}$y"

            self.outbox.append(Question(f"\x1b[?{number}$p", re.escape(start), unknown, if_known))
        elif mode == modes.GRAPHEME_CLUSTERS:  # The pane's widths are the host's, and stay so.

            def as_permanent(answer: str) -> str:
                return answer.replace(";1$", ";3$").replace(";2$", ";4$")

            query = f"\x1b[?{number}$p"
            self.outbox.append(Question(query, re.escape(start), unknown, as_permanent))
        elif mode == modes.MOUSE_PIXELS:  # It works, but only to the nearest cell.
            self._reply(f"{start}1$y" if state == 1 else unknown)
        else:
            self._reply(f"{start}{state}$y")

    def report_keyboard_flags(self) -> None:
        own = f"\x1b[?{self.screen.page.keyboard_flags[-1]}u"
        self.outbox.append(Question("\x1b[?u", r"\x1b\[\?\d*u", rewrite=lambda _: own))

    def report_key_modifiers(self, resource: int = 0) -> None:
        own = f"\x1b[>4;{self.screen.modify_other_keys}m"
        if resource == 4:
            self.outbox.append(Question("\x1b[?4m", r"\x1b\[>4[;m]", rewrite=lambda _: own))

    def report_window(self, kind: int = 0) -> None:
        lines, columns = self.screen.lines, self.screen.columns
        width, height = self.cell_pixels
        if kind in (18, 19):
            self._reply(f"\x1b[{kind - 10};{lines};{columns}t")
        elif kind == 14 and width:
            self._reply(f"\x1b[4;{lines * height};{columns * width}t")
        elif kind == 16:
            own = f"\x1b[6;{height};{width}t" if width else ""
            self.outbox.append(Question("\x1b[16t", r"\x1b\[6;\d+;\d+t", own))

    def operating_system_command(self, body: str, terminator: str) -> None:
        body = _CONTROLS.sub("", body)
        code, _, argument = body.partition(";")
        if code == "8":
            is_link = argument.partition(";")[2] and len(argument) <= LONGEST_LINK
            self.screen.pen = style.with_link(self.screen.pen, argument if is_link else "")
        elif code == "7501" and argument == "?":
            self._reply(f"\x1b]7501;?{terminator}")
        elif code == "4":
            for index in re.findall(r"(?:^|;)([0-9]{1,3});\?", argument)[:256]:
                self._ask_colour(f"4;{index}", terminator)
        elif code in ("10", "11", "12"):
            for number, value in zip(range(int(code), 13), argument.split(";"), strict=False):
                if value == "?":
                    self._ask_colour(str(number), terminator)
        elif _may_pass_on(body):
            if code == "7501":
                self._note_status(argument)
            elif code in _TITLES:
                self.screen.set_title(argument)
            self._pass_on(f"\x1b]{body}{terminator}")

    def device_control_string(self, body: str) -> None:
        if body.startswith("$q"):
            setting = self._setting(body[2:])
            self._reply(f"\x1bP1$r{setting}{body[2:]}\x1b\\" if setting else "\x1bP0$r\x1b\\")
        elif body.startswith("+q"):
            self._reply("\x1bP0+r\x1b\\")
        elif body.startswith("tmux;"):
            wrapped = f"\x1bP{body}{_STRING_END}"
            if (match := _COMMAND.fullmatch(_unwrapped(wrapped))) and _may_pass_on(match[1]):
                self._pass_on(wrapped)

    def _setting(self, name: str) -> str:
        screen = self.screen
        return {
            "m": f"0;{style.rendition(screen.pen)}".rstrip(";"),
            "r": f"{screen.top + 1};{screen.bottom + 1}",
            "s": f"{screen.left + 1};{screen.right + 1}",
            " q": str(screen.cursor_shape),
            '"q': "1" if style.protection(screen.pen) else "0",
        }.get(name, "")

    def _note_status(self, argument: str) -> None:
        fields = dict(pair.partition("=")[::2] for pair in re.split("[:;]", argument))
        state = fields.get("state", "")
        if not fields.get("id") and state.isascii() and state.isalpha():  # An id names a subtask.
            self.program_state = "" if state == "clear" else state[:16]
            self.program_name = fields.get("app", self.program_name)[:64] * (state != "clear")

    def _ask_colour(self, name: str, terminator: str) -> None:
        self.outbox.append(Question(f"\x1b]{name};?{terminator}", rf"\x1b\]{name};"))

    def _position(self) -> str:
        x, y = self.screen.origin()
        return f"{self.screen.cursor.y - y + 1};{self.screen.cursor.x - x + 1}"

    def _mode_state(self, mode: int, known: frozenset[int]) -> int:
        return 0 if mode not in known else 1 if mode in self.screen.mode else 2

    def _reply(self, text: str) -> None:
        self.outbox.append(Reply(text))

    def _pass_on(self, text: str) -> None:
        if self.outbox[-1:] != [ForHost(text)]:
            self.outbox.append(ForHost(text))


def _unwrapped(text: str) -> str:
    """For each tmux on the way to the terminal, a program wraps it and doubles each ESC."""
    while text.startswith(_TMUX_START) and text.endswith(_STRING_END):
        pieces = text[len(_TMUX_START) : -len(_STRING_END)].split("\x1b\x1b")
        if any("\x1b" in piece for piece in pieces):
            return ""
        text = "\x1b".join(pieces)
    return text


def _may_pass_on(body: str) -> bool:
    code, _, argument = body.partition(";")
    if code == "52":  # Writes only: reading the clipboard is refused.
        return bool(re.fullmatch("[a-z0-9]*;[A-Za-z0-9+/=]*", argument))
    return code in _PASSED_ON and (code, argument) != ("7501", "?")
