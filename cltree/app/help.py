"""The help, built from the live bindings."""

from __future__ import annotations

from cltree.app.feature import Feature, Services
from cltree.app.modes import Mode, movement
from cltree.app.tree.rows import LEGEND
from cltree.settings.keymap import ACTIONS, ANYWHERE, key_label
from cltree_widgets.help_overlay import HelpEntry, HelpOverlay, Section

_TITLES = {
    ANYWHERE: "Anywhere",
    "tree": "In the tree",
    "viewer": "In the viewer",
    "review": "In a review",
    "turns": "In the list of turns",
    "conversations": "In the list of conversations",
    "scrollback": "In scrollback",
    "field": "While typing",
}
_MOUSE = (
    HelpEntry("click", "insert the file; open or close the folder"),
    HelpEntry("right click", "preview the file"),
    HelpEntry("wheel", "scroll the tree or the pane"),
    HelpEntry("drag", "select in the pane and copy; so do double and triple clicks"),
    HelpEntry("drag edge", "size the tree by its left border"),
)
_CLOSERS = ("back", "dismiss", "help", "tree_help")


class HelpController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        keys = self._key_sections()
        marks = [
            Section(title, [HelpEntry(mark, meaning, style) for mark, style, meaning in entries])
            for title, entries in LEGEND.items()
        ]
        overlay = HelpOverlay([*keys[:2], *marks, Section("Mouse", _MOUSE), *keys[2:]])
        self.widgets = [overlay]
        self._mode: Mode = Mode(
            "help",
            {
                **dict.fromkeys(_CLOSERS, lambda: self.modes.leave(self._mode)),
                **movement(overlay.move, lambda: overlay.page),
            },
            hints=(("back", "close"), ("down", "down"), ("up", "up")),
            prompt=lambda: "Help",
            cover=overlay,
        )
        self.actions.update(
            dict.fromkeys(("help", "tree_help"), lambda: self.modes.enter(self._mode))
        )

    def _key_sections(self) -> list[Section]:
        keymap = self.services.settings.keymap
        return [
            Section(
                title,
                [
                    HelpEntry(
                        " ".join(map(key_label, keymap.keys(action.name))), action.description
                    )
                    for action in ACTIONS
                    if action.contexts[0] == context and keymap.keys(action.name)
                ],
            )
            for context, title in _TITLES.items()
        ]
