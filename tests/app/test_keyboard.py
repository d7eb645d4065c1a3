"""Typed text and deliberate keys, at any speed: time passes only when a test says so."""

import asyncio
import functools
import random

import pytest

from cltree.app.keyboard import Keyboard
from cltree.app.modes import Mode
from cltree.settings.keymap import ACTIONS, ANYWHERE, Effect, Keymap
from cltree.terminal.host.keys import decode_key
from tests.app.services import services_for
from tests.sentences import IN_OTHER_SCRIPTS, OPENINGS, sentence

VIEWS = sorted({c for action in ACTIONS for c in action.contexts} - {ANYWHERE, "field", "question"})
SEQUENCES = {"↓": "\x1b[B", "⎋": "\x1b"}


class Typist(asyncio.SelectorEventLoop):
    """A view in which every action with an effect is recorded."""

    now = 0.0

    def __init__(self, view="tree", keys=None):
        super().__init__()
        self.done, self.services = [], services_for(".", keymap=Keymap(keys))
        self.services.modes.clock = self.time
        self.keyboard = Keyboard(self.services)
        for action in ACTIONS:
            if action.effect:
                handler = self.ask if action.effect is Effect.ASKS else self.done.append
                self.services.actions[action.name] = functools.partial(handler, action.name)
        self.services.actions["take_back_key"] = self.done.pop
        self.services.modes.enter(Mode(view, {}))

    def time(self):
        return self.now

    def ask(self, name):
        def leave():
            self.services.modes.leave(question)

        question = Mode("question", {"yes": lambda: (leave(), self.done.append(name)), "no": leave})
        self.services.modes.enter(question)

    def wait(self, seconds):
        end = self.now + seconds
        while self.now < end:
            self.now = min(self.now + 0.1, end)
            self.call_soon(self.stop)
            self.run_forever()

    def press(self, key, text="", position=""):
        self.call_soon(self.keyboard.press, key, text, position)
        self.call_soon(self.stop)
        self.run_forever()

    def type(self, *steps, gap=0.0):
        """Strings are typed, and numbers are pauses."""
        for step in steps:
            if isinstance(step, str):
                for each in step:
                    key = decode_key(SEQUENCES.get(each, each).encode())
                    self.press(key.name, key.text, key.position)
                    self.wait(gap)
            else:
                self.wait(step)
        return self.done


@pytest.fixture
def typist():
    typist = Typist()
    yield typist
    typist.close()


@pytest.mark.parametrize("view", VIEWS)
def test_no_sentence_acts_whatever_its_speed_and_pauses(view):
    chance = random.Random(14)
    for _ in range(150):
        typist, text = Typist(view), sentence(chance) + chance.choice(["", "\r"])
        typist.type(chance.choice(["", "jjj", "↓"]), chance.choice([1.5, 10]))
        gap = chance.choice([0, 0.1, 0.3, 0.6, 1.2])
        for word in text.split(" "):
            typist.type(word + " " * (not word.endswith("\r")), gap=gap)
            typist.wait(chance.choice([0, 0, 2, 5]))
        assert typist.type(3) == [], (text, gap)
        typist.close()


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("gap", [0, 0.3, 0.9])
def test_no_sentence_in_another_script_acts_wherever_it_starts_or_stops(view, gap):
    for text in IN_OTHER_SCRIPTS:
        for part in {text, *(word for word in text.split() if len(word) > 2)}:
            typist = Typist(view)
            assert typist.type("↓", 4, part, 3, gap=gap) == [], part
            typist.close()


@pytest.mark.parametrize("letter", "ㅓоξחت่まマﾏｊ")
def test_the_j_key_moves_down_but_types_its_letter_in_a_field(typist, letter):
    typist.services.actions["down"] = lambda: typist.done.append("down")
    typist.type(letter)
    typist.services.modes.enter(Mode("field", {}, on_text=typist.done.append))
    assert typist.type(letter, "\u3000") == ["down", letter, "\u3000"]


@pytest.mark.parametrize(
    ("steps", "accepted"), [(["को"], 0), (["↓\u094b"], 1), (["क", 4, "\u094b" * 2], 2)]
)
def test_a_vowel_sign_is_a_key_unless_it_follows_a_letter(steps, accepted):
    typist = Typist("review")
    assert typist.type(*steps, 3) == ["accept_hunk"] * accepted
    typist.close()


def test_a_letter_that_the_user_has_bound_comes_before_its_position():
    typist = Typist(keys={"clear_marks": ("н",)})
    assert typist.type("н", 2.2) == ["clear_marks"]
    typist.close()


@pytest.mark.parametrize("opening", [each for each in OPENINGS if each != "eye"])
def test_the_editor_stays_shut_however_slow_the_typist(typist, opening):
    if not opening.startswith(("j", "k")):  # Those two move the cursor, so only time can tell.
        typist.type(opening, gap=4)
    else:
        typist.type(opening, gap=1.9)
    assert "edit" not in typist.done


@pytest.mark.parametrize(
    ("steps", "action"),
    [
        (["jjje", 1.2], "edit"),
        (["↓", 20, "e", 2.2], "edit"),
        (["e", 1, "y", 2], "edit"),
        (["tju", 2, "y", 0.5], "restore"),
        (["nu", 2, "y", 2.2], "restore"),
        (["S", 1, "y", 2], "sync_hub"),
        (["x", 2.2], "clear_marks"),
        (["oops", "jj", "y", 1.2], "copy_path"),
        (["oops", "↓", "c", 1.2], "change_directory"),
        (["ㅕ", 2, "ㅛ", 2.2], "restore"),
        (["ㅓㅓㄷ", 1, "ㅛ", 2.2], "edit"),
        (["оч", 2.2], "clear_marks"),
        (["привет", "ооон", 1.2], "copy_path"),
        (["Q", 1, "y", 2], "tree_quit"),
        (["update your", 4, "u", 1, "y", 2], "restore"),
    ],
)
def test_a_key_that_is_meant_acts(typist, steps, action):
    assert typist.type(*steps) == [action]


@pytest.mark.parametrize(
    "steps",
    [
        ["uy"],
        ["juy"],
        ["u", 2, "jy"],
        ["u", 2, "y\r"],
        ["u", 2, "y⎋"],
        ["fix"],
        ["S"],
        ["like"],
        ["Qy"],
    ],
)
def test_an_early_or_interrupted_answer_is_none(typist, steps):
    assert typist.type(*steps, 5) == []


def test_the_key_that_cancels_a_question_is_no_command(typist):
    typist.type("u", 2, "x", 5)
    assert (typist.done, typist.services.modes.top.context) == ([], "tree")
    assert "Claude does not have the keyboard" in typist.services.status.notice.text


def test_a_paste_is_text_and_cancels_a_question(typist):
    typist.type("u", 2)
    typist.press("", "y")
    assert typist.type("e", 5) == [] and typist.services.modes.top.context == "tree"


def test_a_key_that_is_no_letter_acts_at_once_but_not_in_text():
    typist = Typist(keys={"edit": ("ctrl+e",)})
    typist.press("ctrl+e")
    typist.type("saw")
    typist.press("ctrl+e")
    assert typist.done == ["edit"]
    typist.close()
