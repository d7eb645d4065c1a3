"""Nothing passes from one pane to another, whatever the order of output, input and switches."""

import os
import re
from random import Random

import pytest

from cltree.terminal.emulator import modes
from cltree.terminal.emulator.terminal import Terminal
from cltree.terminal.host.input import InputDecoder
from cltree.terminal.host.keys import Key
from cltree.terminal.pane.child import Size
from tests.e2e.recorder import READY, Recorder
from tests.terminal.host.window import SIZE, Window

CURSOR_KEYS, CURSOR, MOVES, FOCUS, ALTERNATE, PASTE = 1, 25, 1003, 1004, 1049, 2004
MIRRORED = (CURSOR_KEYS, 5, CURSOR, 66, MOVES, FOCUS, 2031)
KEYS = ["é", "한", "\x1b[1;5A", "\x1b[97;5u", "\x1b[27;2;13~", "\x1bOA", "\x03"]
PRESS, DRAG, RELEASE = "\x1b[<0;2;2M", "\x1b[<32;4;2M", "\x1b[<0;4;2m"
BEGIN_FRAME = "\x1b[?2026h"


class Program:
    """A real child, and what it ought to have: worked out here, not asked of its pane."""

    def __init__(self, window, name):
        (folder := window.folder / name).mkdir()
        self.name, self.recorder, self.owed = name, Recorder(folder), ""
        self.pane = window.open("", f"exec {self.recorder.command}")
        window.wait(lambda: window.text(self.pane) == READY)
        self.modes, self.flags, self.other_keys, self.shape = {CURSOR, PASTE}, 0, 0, 0
        self.title, self.screens = None, [([READY], 0)]

    def change(self, random):
        """Ends with two queries: one for the host, and one that the pane answers itself."""
        numbers = (*MIRRORED, ALTERNATE, PASTE)
        self.modes = {number for number in numbers if random.random() < 0.5}
        self.flags, self.other_keys = random.choice([0, 1, 5, 31]), random.randrange(3)
        self.shape = random.randrange(7)
        text = "\x18\x1b[?2026l\x1b[?1006h"
        text += "".join(f"\x1b[?{n}{'h' if n in self.modes else 'l'}" for n in numbers)
        text += f"\x1b[={self.flags};1u\x1b[>4;{self.other_keys}m\x1b[{self.shape} q"
        if random.random() < 0.3:
            self.title = f"{self.name}{random.randrange(100)}"
            text += f"\x1b]2;{self.title}\a"
        self.screens = []
        text += self._draw(random)
        if random.random() < 0.3:  # Left open, so either screen may be on show.
            text += BEGIN_FRAME + self._draw(random)
        column = random.randint(1, 9)
        self.owed += f"\x1b[?{self.flags}u\x1b[1;{column}R"
        unfinished = random.choice(["", "\x1b", "\x1b[3", "\x1b[?100", "\x1bP$"])
        self.recorder.print(f"{text}\x1b[?u\x1b[1;{column}H\x1b[6n{unfinished}")

    def _draw(self, random):
        lines = [self.name * random.randint(1, 20) for _ in range(random.randint(1, 4))]
        self.screens.append((lines, colour := random.randint(31, 36)))
        return f"\x1b[m\x1b[H\x1b[J\x1b[{colour}m" + "\r\n".join(lines)

    def owe(self, text, if_mode=None):
        self.owed += text * (if_mode is None or if_mode in self.modes)

    def as_paste(self, text):
        return f"\x1b[200~{text}\x1b[201~" if PASTE in self.modes else text


class User:
    def __init__(self, window, seed):
        self.window, self.random, self.size = window, Random(seed), SIZE
        self.programs = [Program(window, name) for name in "abc"]
        self.shown = self.programs[0]
        window.host.show(self.shown.pane)
        self.check()

    def send(self, data):
        os.write(self.window.master, data.encode() if isinstance(data, str) else data)

    def switch(self):
        """At times twice, with no pause."""
        for _ in range(self.random.choice([1, 1, 2])):
            self.shown.owe("\x1b[O", FOCUS)
            self.shown = self.random.choice([p for p in self.programs if p is not self.shown])
            self.shown.owe("\x1b[I", FOCUS)
            self.window.host.show(self.shown.pane)
        self.shown.pane.frame()  # Returns once the switch is made.

    def resize(self):
        self.size = Size(self.random.randint(25, 70), self.random.randint(5, 12))
        self.window.outer.resize(*self.size[:2])
        self.window.host.arrange(self.size, visible_columns=self.size.columns, has_keyboard=True)

    def print(self):
        for program in self.random.sample(self.programs, self.random.randint(1, 3)):
            program.change(self.random)

    def type(self):
        key, text = self.random.choice(KEYS), f"to {self.shown.name}\r"
        self.send(f"{key}\x1b[200~{text}\x1b[201~\x1b[O\x1b[I{PRESS}{RELEASE}")
        self.shown.owe(key + self.shown.as_paste(text))
        self.shown.owe("\x1b[O\x1b[I", FOCUS)
        self.shown.owe(PRESS + RELEASE, MOVES)

    def switch_within(self, text, cut):
        """The dot before it shows that the first part has been read."""
        first = self.shown
        self.send(b"." + text.encode()[:cut])
        first.owe(".")
        self.check()
        self.switch()
        self.send(text.encode()[cut:] + b"!")
        return first

    def switch_within_a_key(self):
        key = self.random.choice(KEYS[:-1])
        self.switch_within(key, self.random.randrange(1, len(key.encode()))).owe(key)
        self.shown.owe("!")

    def switch_within_a_paste(self):
        paste = "\x1b[200~rm -r\r\x1b[201~"
        first = self.switch_within(paste, self.random.randrange(1, len(paste)))
        first.owe(first.as_paste("rm -r\r"))
        self.shown.owe("!")

    def switch_within_a_mouse_report(self):
        self.switch_within(wheel := "\x1b[<64;2;2M", self.random.randrange(1, len(wheel)))
        self.shown.owe("!")

    def switch_within_a_drag(self):
        self.send(f"{PRESS}.")
        self.shown.owe(PRESS, MOVES)
        self.shown.owe(".")
        self.check()
        self.shown.owe(PRESS.replace("M", "m"), MOVES)
        self.switch()
        self.send(f"{DRAG}{RELEASE}!")
        self.shown.owe("!")

    def check(self):
        try:
            self.window.wait(lambda: self._found() == self._expected())
        except AssertionError:
            assert self._found() == self._expected()

    def _expected(self):
        shown = self.shown
        return {
            "input": [program.owed.encode() for program in self.programs],
            "size": self.size[:2],
            "modes": shown.modes.intersection(MIRRORED),
            "keyboard and cursor": (shown.flags, shown.other_keys, shown.shape),
            "title": shown.title,
            "screen": "its own",
            "cltree's own modes": (True, True, True, False),
        }

    def _found(self):
        screen = self.window.outer.screen
        lines = "\n".join(row.text().rstrip() for row in screen.rows).rstrip().split("\n")
        style = screen.rows[0].styles[-1], screen.rows[0].styles[0]
        is_own = any((lines, style) == (own, styles(code)) for own, code in self.shown.screens)
        own_modes = modes.BRACKETED_PASTE, modes.MOUSE_SGR, modes.SYNCHRONISED
        return {
            "input": [program.recorder.received() for program in self.programs],
            "size": self.shown.recorder.sizes()[-1],
            "modes": {number for number in MIRRORED if modes.private(number) in screen.mode},
            "keyboard and cursor": (
                screen.page.keyboard_flags[-1],
                screen.modify_other_keys,
                screen.cursor_shape,
            ),
            "title": title_after(self.window.raw),
            "screen": "its own" if is_own else lines,
            "cltree's own modes": (screen.is_alternate, *(m in screen.mode for m in own_modes)),
        }


def styles(colour):
    """Of a blank, and of a letter in that colour."""
    (terminal := Terminal(4, 1)).feed(b"\x1b[%dmx" % colour)
    return terminal.screen.rows[0].styles[-1], terminal.screen.rows[0].styles[0]


def title_after(output):
    title, saved = None, []
    for stack, text in re.findall(rb"\x1b\[(22|23);0t|\x1b\]2;(\w*)\a", output):
        if stack == b"22":
            saved.append(title)
        else:
            title = saved.pop() if stack else text.decode()
    return title


@pytest.fixture
def window(tmp_path, monkeypatch):
    # On a busy machine, the rest of a key could come after the decoder has given up on it.
    monkeypatch.setattr(InputDecoder, "timeout", None)
    window = Window(tmp_path)
    yield window
    window.close()


@pytest.mark.parametrize("seed", range(4))
def test_nothing_leaks_under_random_switches_and_resizes(window, seed):
    user = User(window, seed)
    cuts = [getattr(user, name) for name in vars(User) if name.startswith("switch_within_")]
    steps = [*[user.print, user.switch] * 3, *[user.type, user.resize] * 2, *cuts] * 6
    user.random.shuffle(steps)
    for step in steps:
        step()
        user.check()


def test_paste_typed_ahead_of_a_switch_that_a_key_asked_for_goes_to_the_new_pane(window):
    user = User(window, 0)
    user.send("\x1bOQ\x1b[200~for the ")
    window.wait(lambda: any(isinstance(event, Key) for event in window.events))
    user.shown = user.programs[1]
    window.host.show(user.shown.pane)
    window.host.resume_input()
    user.send("second\x1b[201~")
    user.shown.owe(user.shown.as_paste("for the second"))
    user.check()


def test_paste_begun_in_the_app_reaches_no_pane_that_comes_up_meanwhile(window):
    user = User(window, 0)
    window.host.arrange(SIZE, visible_columns=SIZE.columns, has_keyboard=False)
    user.shown.pane.frame()
    user.send("x\x1b[200~for the ")
    window.wait(lambda: any(isinstance(event, Key) for event in window.events))
    window.host.resume_input()
    user.switch()
    window.host.arrange(SIZE, visible_columns=SIZE.columns, has_keyboard=True)
    user.shown.pane.frame()
    user.send("list\x1b[201~!")
    user.shown.owe("!")
    user.check()
