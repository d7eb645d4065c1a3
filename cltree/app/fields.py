"""Modes in which the user types text."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from unicodedata import category

from textual.widget import Widget

from cltree.app.feature import Feature, Services
from cltree.app.modes import Handler, Mode, ModeStack
from cltree.core.errors import CltreeError
from cltree_widgets.text_box import TextBox

LONGEST_LINE, LONGEST_TEXT = 256, 10_000
_JOINERS = "\u200c\u200d\ufe0e\ufe0f"


class Field:
    """Text that is being typed, with a cursor in it. A paste stays text, whatever it holds."""

    def __init__(self, on_change: Callable[[str], object], *, has_lines: bool = False) -> None:
        self.text, self.cursor = "", 0
        self._on_change, self._has_lines = on_change, has_lines
        self.erasing: dict[str, Handler] = {
            "erase": lambda: self._erase(max(self.cursor - 1, 0)),
            "erase_word": self._erase_word,
            "erase_all": lambda: self._erase(0),
        }
        self.moving: dict[str, Handler] = {
            "cursor_left": lambda: self._set(self.text, self.cursor - 1),
            "cursor_right": lambda: self._set(self.text, self.cursor + 1),
            "line_start": lambda: self._set(self.text, self.text.rfind("\n", 0, self.cursor) + 1),
            "line_end": lambda: self._set(self.text, f"{self.text}\n".index("\n", self.cursor)),
        }

    def type(self, text: str) -> None:
        kept = "\n\t" + _JOINERS if self._has_lines else ""
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        text = "".join(
            each for each in text if each.isprintable() or each in kept or category(each) == "Zs"
        )
        room = (LONGEST_TEXT if self._has_lines else LONGEST_LINE) - len(self.text)
        if self._has_lines and len(text) > room:
            raise CltreeError(
                f"That would pass {LONGEST_TEXT:,} characters, so none of it is taken"
            )
        before = self.text[: self.cursor] + text[:room]
        self._set(before + self.text[self.cursor :], len(before))

    def _erase(self, start: int) -> None:
        self._set(self.text[:start] + self.text[self.cursor :], start)

    def _erase_word(self) -> None:
        kept = self.text[: self.cursor].rstrip(" /\n")
        self._erase(max(map(kept.rfind, " /\n")) + 1)

    def _set(self, text: str, cursor: int) -> None:
        self.text, self.cursor = text, max(min(cursor, len(text)), 0)
        self._on_change(text)


class TextInput(Feature):
    """A box for a text of several lines, at the foot of a view."""

    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._box, self._title = TextBox(), ""
        self.widgets = [self._box]
        self._field = Field(lambda text: None)

    def ask(self, title: str, over: Widget, take: Callable[[str], object], verb: str) -> None:
        def finish() -> None:
            self.modes.leave(mode)
            take(field.text)

        def draw(_: object = None) -> None:
            if mode in self.modes:
                self._box.show(self._title, field.text, field.cursor, over.region)

        self._title, self._draw = title, draw
        self._field = field = Field(draw, has_lines=True)
        actions = {"accept": finish, "cancel": lambda: self.modes.leave(mode)}
        mode: Mode = Mode(
            "field",
            {**field.erasing, **field.moving, **actions, "break_line": lambda: field.type("\n")},
            (("accept", verb), ("break_line", "new line"), ("cancel", "cancel")),
            on_text=lambda text: self.actions.attempt(lambda: field.type(text)),
            on_leave=self._box.hide,
            prompt=lambda: "Text",
        )
        self.modes.enter(mode)
        draw()

    def offer(self, title: str, text: str) -> None:
        """What has become known since it opened. The text goes before any that was typed."""
        self._title, field = title, self._field
        field.text, field.cursor = text + field.text, len(text) + field.cursor
        self._draw()


def field_mode(
    on_change: Callable[[str], object],
    actions: Mapping[str, Handler],
    *,
    hints: Sequence[tuple[str, str]] = (),
    on_leave: Handler | None = None,
    prompt: Callable[[str], str] | None = None,
    in_tree: bool = False,
) -> Mode:
    """A mode that edits one line of text, and reports each new value."""
    field = Field(on_change)
    return Mode(
        "field",
        {**field.erasing, **actions},
        hints,
        on_text=field.type,
        on_leave=on_leave,
        prompt=(lambda: prompt(field.text)) if prompt else None,
        in_tree=in_tree,
    )


def ask_for_search(
    modes: ModeStack,
    search: Callable[[str], object],
    actions: Mapping[str, Handler],
    *,
    on_leave: Handler | None = None,
) -> None:
    """Search as the user types in the status line. Cancelling searches for nothing."""

    def cancel() -> None:
        search("")
        modes.leave(field)

    field = field_mode(
        search,
        {"accept": lambda: modes.leave(field), "cancel": cancel, **actions},
        hints=(("accept", "keep"), ("cancel", "cancel")),
        on_leave=on_leave,
        prompt=lambda query: f"/{query}▏",
    )
    modes.enter(field)
