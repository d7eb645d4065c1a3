"""The help: the live keys of the view that it was opened from."""

from __future__ import annotations

from collections.abc import Callable

from cltree.app.feature import Feature, Services
from cltree.app.help_topics import ANYWHERE, TOPICS, Topic
from cltree.app.modes import Mode, movement
from cltree.app.tree.rows import LEGEND
from cltree.settings.keymap import key_label
from cltree.terminal.host.shortcuts import IN_VIEWS
from cltree_widgets.help_overlay import WIDTH_OF_TWO_COLUMNS, HelpEntry, HelpOverlay, Section

_MOUSE = Section(
    "Mouse",
    (
        HelpEntry("click", "insert; open a folder"),
        HelpEntry("right click", "preview the file"),
        HelpEntry("wheel", "scroll"),
        HelpEntry("drag", "copy from the pane"),
        HelpEntry("Ctrl+click", "open a path in the pane"),
        HelpEntry("drag edge", "size the tree"),
    ),
)
_MARKS = [
    Section(title, [HelpEntry(mark, meaning, style) for mark, style, meaning in entries])
    for title, entries in LEGEND.items()
]
_BELOW_THE_KEYS = {"tree": (*_MARKS, _MOUSE), "review": _MARKS}
_CLOSERS = ("back", "dismiss", "help", "tree_help")
_WIDEST_KEYS = 9


class HelpController(Feature):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._overlay = overlay = HelpOverlay()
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
            cover_columns=WIDTH_OF_TWO_COLUMNS,
        )
        self.actions.update(dict.fromkeys(("help", "tree_help"), self._open))

    def _open(self) -> None:
        mode = self.modes.top
        context = mode.context if mode and mode.context in TOPICS else "tree"

        def applies(action: str) -> bool:
            return not mode or action in mode.actions or action in self.actions

        here = self._section(TOPICS[context], applies)
        anywhere = self._section(ANYWHERE, bool, has_plain_keys=bool(mode and not mode.on_text))
        sections = [here, anywhere] if mode else [anywhere, here]
        self._overlay.show([*sections, *_BELOW_THE_KEYS.get(context, ())])
        self.modes.enter(self._mode)

    def _section(
        self, topic: Topic, applies: Callable[[str], bool], *, has_plain_keys: bool = False
    ) -> Section:
        entries = []
        for names, meaning in topic.meanings.items():
            actions = list(filter(applies, names.split()))
            if has_plain_keys and names in IN_VIEWS:
                actions.append(IN_VIEWS[names])
            if keys := self._keys(actions):
                entries.append(HelpEntry(keys, meaning))
        return Section(topic.title, entries)

    def _keys(self, actions: list[str]) -> str:
        """Every key where there is room, and else each action's first."""
        bound = [list(map(key_label, self.services.settings.keymap.keys(each))) for each in actions]
        firsts = [key for keys in bound for key in keys[:1]]
        every = " ".join(firsts + [key for keys in bound for key in keys[1:]])
        if len(actions) == 1 and actions[0] in IN_VIEWS:
            return self.services.keys.label(actions[0], in_pane=True)
        return every if len(every) <= _WIDEST_KEYS else " ".join(firsts)
