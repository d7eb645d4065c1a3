"""Turns keys into actions, and tells them from a sentence that was meant for Claude.

A letter alone does not say which it is; the keys around it do. So a key that acts waits for a
moment of quiet, and where that is not proof enough, it asks.
"""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable
from unicodedata import category

from cltree.app.feature import Feature, Services
from cltree.app.modes import Mode
from cltree.app.status_line import Segment
from cltree.settings.keymap import BY_NAME, Action, Effect
from cltree.terminal.host.input import Paste
from cltree.terminal.host.keys import Key
from cltree.terminal.host.mouse import Mouse
from cltree.terminal.host.router import PaneClicked
from cltree_widgets.file_tree import FileTree

READING_SECONDS = 0.5
"""An answer that comes sooner was typed before the question could be read."""
PAUSE_SECONDS = 3.0
"""After this long, a key is no longer taken for the next letter of a sentence."""
_SHORTEST_WAIT, _LONGEST_WAIT, _WAIT_WHEN_SURE = 1.0, 2.0, 0.3
_WAIT_IN_GAPS = 1.5  # A slow typist's next letter is given longer to come.
_LAST_CALL_SECONDS = 0.05
_STEPS = ("down", "up")
_JUMPS = ("next_hunk", "previous_hunk")
_SCROLLS = (*_STEPS, "page_down", "page_up", "top", "bottom")
# `_recent` holds the last letters typed, with this in the place of a key that moved the cursor.
_MOVE = "\0"
_NO_WORD = f"{_MOVE}uy"
_WORD = re.compile(r"[^\W\d]{3}\Z")


class Keyboard(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self.takes_paste: Callable[[str], bool] = lambda text: False
        self._recent = self._last_key = ""
        self._last_time = float("-inf")
        self._is_typing = self._was_typing = self._is_in_field = False
        self._repeats = 0
        self._is_latin, self._is_step_in_word = True, False
        self._ends_syllable = False
        self._unproven: list[str] = []
        """Acts that may yet turn out to be letters, which they can until `_proven_at`."""
        self._proven_at = 0.0
        self._waiting: asyncio.TimerHandle | None = None

    def follow(self) -> None:
        self._stop_waiting()
        self._is_typing |= self._is_in_field  # The field has closed; the rest is no command.

    def handle(self, event: object) -> None:
        match event:
            case Key():
                self.press(event.name, event.text, event.position)
            case Paste():
                if not self.takes_paste(text := event.data.decode("utf-8", "replace")):
                    self.press("", text)
            case PaneClicked():
                self.click()
                self.modes.focus_pane()
            case Mouse(is_press=True):
                self.click()
            case FileTree.RowClicked() | FileTree.BlankClicked():
                if self.modes.top and self.modes.top.is_question:  # As any other key does.
                    self.actions.run("no")

    def press(self, key: str, text: str = "", position: str = "") -> None:
        """Handle a key. A paste has text and no key."""
        mode, now = self.modes.top, self.modes.clock()
        keymap = self.services.settings.keymap
        name = keymap.action(mode.context if mode else "", key)
        if position and mode and not mode.on_text:
            name = name or keymap.action(mode.context, position)
        gap, self._is_latin = now - self._last_time, not position
        self._repeats = self._repeats + 1 if key == self._last_key else 0
        # Nobody writes "jj", but other scripts do double the letters on those keys.
        is_repeat = self._repeats >= (1 if self._is_latin else 2)
        self._ends_syllable = gap < PAUSE_SECONDS and _is_syllable(self._last_key, text)
        self._last_time, self._last_key = now, key
        self._is_in_field = bool(text and mode and mode.on_text)
        was_waiting = self._stop_waiting()
        if gap >= PAUSE_SECONDS and not was_waiting:
            self._is_typing = self._is_step_in_word = False
            self._recent = self._recent[-2:] if _MOVE in self._recent[-2:] else ""
        self._recent = self._recent[-2:] + (_as_letter(position) if position else text[-1:])
        was_waiting |= self._take_back_if_typed(name, now, is_text=bool(text) or key == "enter")

        if not mode or mode.on_text or name in ("focus", "quit"):
            self._start_afresh()
            if name:
                self.actions.run(name)
            elif text and mode and mode.on_text:
                mode.on_text(text)
                self.modes.changed()
        elif mode.is_question:
            self._answer(mode, name, text, gap, was_waiting)
        elif name in _STEPS and text and is_repeat and not was_waiting:
            self._start_afresh(_MOVE)
            self.actions.run(name)
        elif text or key == "enter":
            if was_waiting or self._is_typing or not name:
                self._ignore_text()
            else:
                self._command(mode, BY_NAME[name], gap, is_letter=bool(text))
        elif name and BY_NAME[name].effect and self._is_typing:
            self._ignore_text()
        elif name:
            self._start_afresh()
            self._command(mode, BY_NAME[name], gap, is_letter=False)

    def click(self) -> None:
        self._stop_waiting()
        self._last_time, self._last_key, self._unproven = self.modes.clock(), "", []
        self._start_afresh(_MOVE)

    def _take_back_if_typed(self, name: str | None, now: float, *, is_text: bool) -> bool:
        acts, self._unproven = self._unproven, []
        if not (acts and is_text and now < self._proven_at) or name == "take_back":
            return False
        if name in (acts[-1], *_STEPS, *_JUMPS):  # "aa" is no word, but "aj" may begin one.
            self._unproven, self._proven_at = acts, now + _LONGEST_WAIT
            return False
        for _ in acts:
            self.actions.run("take_back_key")
        return True

    def _start_afresh(self, recent: str = "") -> None:
        self._is_typing = self._was_typing = self._is_step_in_word = False
        self._recent = recent

    def _ignore_text(self) -> None:
        self._is_typing = self._was_typing = True
        way_back = self.services.keys.label("focus")
        advice = f"; press {way_back}" * bool(way_back)
        agent = self.conversation.agent
        self.status.notify(f"{agent} does not have the keyboard{advice}", warning=True)

    def _command(self, mode: Mode, action: Action, gap: float, *, is_letter: bool) -> None:
        if not action.effect:
            if action.name in (_STEPS if is_letter else _SCROLLS):
                self._note_move(is_letter=is_letter)
            self.actions.run(action.name)
        elif action.effect is Effect.ASKS:
            self.actions.run(action.name)
        elif action.effect is Effect.WRITES or (is_letter and self._is_in_doubt(action)):
            self._ask(action)
        elif is_letter and action.effect is Effect.CAN_BE_TAKEN_BACK:
            self._unproven.append(action.name)
            self._recent, self._proven_at = _MOVE, self.modes.clock() + _wait_after(gap)
            self.actions.run(action.name)
        elif is_letter:
            self._run_after_quiet(mode, action.name, _wait_after(gap))
        else:
            self.actions.run(action.name)

    def _note_move(self, *, is_letter: bool) -> None:
        self._is_step_in_word = is_letter and bool(_WORD.search(self._recent))  # As in "like".
        # English seldom has j and k. In other scripts those keys hold common letters.
        if self._is_latin or self._recent[-2:-1] in ("", _MOVE):
            self._recent = _MOVE

    def _is_in_doubt(self, action: Action) -> bool:
        if self._was_typing or self._ends_syllable or _WORD.search(self._recent):
            return True
        has_moved = self._recent[-2:-1] == _MOVE and self._is_latin and not self._is_step_in_word
        return action.effect is Effect.TAKES_OVER and not has_moved

    def _ask(self, action: Action) -> None:
        def agree() -> None:
            self.modes.leave(question)
            self.actions.run(action.name)

        question = Mode(
            "question",
            {"yes": agree, "no": lambda: self.modes.leave(question)},
            hints=(("yes", "yes"), ("no", "no")),
            prompt=lambda: action.question,
            in_tree=bool(self.modes.top and self.modes.top.in_tree),
        )
        self.status.notice = Segment()
        self.modes.enter(question)

    def _answer(
        self, question: Mode, name: str | None, text: str, gap: float, was_waiting: bool
    ) -> None:
        is_heeded = name in question.actions and not (was_waiting or self._is_typing)
        if is_heeded and name == "yes":
            if self.modes.clock() - question.entered_at < READING_SECONDS:
                self.status.notify("Too soon", warning=True)
            elif text:
                is_sure = self._recent == _NO_WORD and self._is_latin and not self._was_typing
                self._run_after_quiet(
                    question, name, _WAIT_WHEN_SURE if is_sure else _wait_after(gap)
                )
            else:
                self.actions.run(name)
        elif name and is_heeded and name != "no" and not text:
            self.actions.run(name)
        else:
            self.actions.run("no")
            if text and self.modes.top and not (is_heeded and name == "no"):
                self._ignore_text()

    def _run_after_quiet(self, mode: Mode, name: str, seconds: float) -> None:
        def run() -> None:
            self._stop_waiting()
            if self.modes.top is mode:
                self._start_afresh(_MOVE * (_MOVE in self._recent))
                self.actions.run(name)

        def last_call() -> None:
            # If the app was busy meanwhile, a key may still be on its way.
            self._waiting = self._call_later(_LAST_CALL_SECONDS, run)

        self._waiting = self._call_later(seconds, last_call)
        self.status.notice = Segment()
        self.status.show("key", "any key cancels…", warning=True)

    def _call_later(self, seconds: float, callback: Callable[[], None]) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(seconds, self.actions.attempt, callback)

    def _stop_waiting(self) -> bool:
        if not self._waiting:
            return False
        self._waiting.cancel()
        self._waiting = None
        self.status.show("key", "")
        return True


def _as_letter(position: str) -> str:
    """Other scripts have letters on the keys of punctuation too."""
    return position if position.isalpha() else "_"


def _is_syllable(first: str, second: str) -> bool:
    """A letter and its vowel sign. In Hindi, "ka" and "ja" by position are common words."""
    return len(first) == len(second) == 1 and first.isalpha() and category(second).startswith("M")


def _wait_after(gap: float) -> float:
    return min(max(gap * _WAIT_IN_GAPS, _SHORTEST_WAIT), _LONGEST_WAIT)
