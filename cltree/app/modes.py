"""Who has the keyboard."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from time import monotonic

from textual.widget import Widget

Handler = Callable[[], object]
Hints = Sequence[tuple[str, str]]
ALL_THE_WAY = 1 << 40
"""A step that passes the end of any list."""


def movement(move: Callable[[int], object], page: Callable[[], int]) -> dict[str, Handler]:
    """The actions that move through any list."""
    steps = {"down": 1, "up": -1, "bottom": ALL_THE_WAY, "top": -ALL_THE_WAY}
    pages = {"page_down": lambda: move(page()), "page_up": lambda: move(-page())}
    return {**{action: partial(move, step) for action, step in steps.items()}, **pages}


@dataclass(eq=False)
class Mode:
    """One owner of the keyboard, such as the tree, a search field or the help."""

    context: str
    """Selects the actions of ``cltree.settings.keymap`` that keys stand for."""
    actions: Mapping[str, Handler]
    hints: Sequence[tuple[str, str]] = ()
    """Actions for the status line, each with a word for it."""
    on_text: Callable[[str], object] | None = None
    """Takes what is typed or pasted and is not an action."""
    on_leave: Handler | None = None
    prompt: Callable[[], str] | None = None
    """Text that leads the status line while this mode is on top."""
    in_tree: bool = False
    cover: Widget | None = None
    """Shown in the pane's place while this mode lasts."""
    side: Widget | None = None
    """Likewise in the tree's."""
    cover_columns: int = 0
    """If the pane's place is narrower than this, the cover takes the tree's too."""
    goes_beside: bool = False
    """In a wide window, its cover leaves half of the pane's place to the pane."""
    row: Callable[[], tuple[str, Hints]] | None = None
    """What the marks under the cursor mean, and the hints that apply there."""
    entered_at: float = 0

    @property
    def is_question(self) -> bool:
        """It has the actions ``yes`` and ``no``, and any other key stands for ``no``."""
        return self.context == "question"


class ModeStack(list[Mode]):
    """A stack of modes over the pane. While it is empty, keys go to the child.

    Keys are handled synchronously, and the next is not routed until this one is done, so what is
    typed ahead always reaches whoever has the keyboard by then.
    """

    def __init__(self, attempt: Callable[[Handler], object]) -> None:
        self._attempt = attempt
        self.clock: Callable[[], float] = monotonic
        self.listeners: list[Handler] = []

    @property
    def top(self) -> Mode | None:
        return self[-1] if self else None

    def enter(self, mode: Mode) -> None:
        if mode not in self:
            mode.entered_at = self.clock()
            self.append(mode)
            self.changed()

    def leave(self, mode: Mode) -> None:
        """Leave a mode, and any entered since."""
        while mode in self:
            left = self.pop()
            if left.on_leave:
                self._attempt(left.on_leave)
        self.changed()

    def focus_pane(self) -> None:
        if self:
            self.leave(self[0])

    def changed(self) -> None:
        for listener in self.listeners:
            self._attempt(listener)
