"""The help, built from the live bindings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from cltree.app.desk import ALL_THE_WAY, Desk, Mode
from cltree.settings.keymap import ACTIONS, ANYWHERE, key_label
from cltree_widgets.help_sheet import Entry, HelpSheet, Section

_TITLES = {
    ANYWHERE: "Anywhere",
    "tree": "In the tree",
    "viewer": "In the viewer",
    "scrollback": "In scrollback",
    "field": "While searching",
}
_MOUSE = (
    Entry("click", "insert the file; open or close the folder"),
    Entry("right click", "preview the file"),
    Entry("wheel", "scroll the tree or the pane"),
    Entry("drag", "select in the pane and copy; so do double and triple clicks"),
    Entry("drag edge", "size the tree by its left border"),
)
_CLOSERS = ("back", "dismiss", "help", "tree_help")


class HelpController:
    def __init__(self, desk: Desk, legend: Mapping[str, Iterable[tuple[str, str, str]]]) -> None:
        self._desk = desk
        keys = self._key_sections()
        marks = [
            Section(title, [Entry(mark, meaning, style) for mark, style, meaning in entries])
            for title, entries in legend.items()
        ]
        self.widget = sheet = HelpSheet([*keys[:2], *marks, Section("Mouse", _MOUSE), *keys[2:]])
        self._mode: Mode = Mode(
            "help",
            {
                **dict.fromkeys(_CLOSERS, lambda: desk.leave(self._mode)),
                "down": lambda: sheet.move(1),
                "up": lambda: sheet.move(-1),
                "page_down": lambda: sheet.move(sheet.page),
                "page_up": lambda: sheet.move(-sheet.page),
                "top": lambda: sheet.move(-ALL_THE_WAY),
                "bottom": lambda: sheet.move(ALL_THE_WAY),
            },
            hints=(("back", "close"), ("down", "down"), ("up", "up")),
            prompt=lambda: "Help",
            cover=sheet,
        )
        desk.actions.update(dict.fromkeys(("help", "tree_help"), lambda: desk.enter(self._mode)))

    def _key_sections(self) -> list[Section]:
        keymap = self._desk.keymap
        return [
            Section(
                title,
                [
                    Entry(" ".join(map(key_label, keymap.keys(action.name))), action.description)
                    for action in ACTIONS
                    if action.contexts[0] == context and keymap.keys(action.name)
                ],
            )
            for context, title in _TITLES.items()
        ]
