"""The keys that a terminal keeps for itself, as it comes, and the ways round them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from cltree.settings.keymap import Keymap, key_label

IN_VIEWS = {"help": "tree_help", "quit": "tree_quit"}
"""These do the same by a plain key, which cltree can only have while the pane does not."""
# xfce4-terminal and MATE's set no variable of their own. These, also built on VTE, leave F1 alone.
_OTHER_VTE_TERMINALS = ("GNOME_TERMINAL_SCREEN", "PTYXIS_VERSION")


class Shortcuts(NamedTuple):
    owner: str
    keys: tuple[str, ...]
    fix: str


def host_shortcuts(environment: Mapping[str, str]) -> Iterator[Shortcuts]:
    # tmux puts its own name in TERM_PROGRAM.
    in_tmux_in_code = "TMUX" in environment and "VSCODE_GIT_IPC_HANDLE" in environment
    if environment.get("TERM_PROGRAM") == "vscode" or in_tmux_in_code:
        fix = (
            'add "-workbench.action.showCommands" and "-workbench.action.quickOpenView"'
            " to terminal.integrated.commandsToSkipShell"
        )
        yield Shortcuts("VS Code", ("f1", "ctrl+q"), fix)
    elif "VTE_VERSION" in environment and not any(map(environment.get, _OTHER_VTE_TERMINALS)):
        fix = "turn off the help shortcut in the terminal's preferences"
        yield Shortcuts("a terminal like xfce4-terminal", ("f1",), fix)
    if "ZELLIJ" in environment:
        yield Shortcuts("Zellij", ("ctrl+q",), "lock Zellij with Ctrl+G")
    if "BYOBU_BACKEND" in environment:
        yield Shortcuts("Byobu", ("f1", "f2"), "turn off Byobu's keys with Shift+F12")


class WorkingKeys:
    """Names, for an action, a key that reaches cltree."""

    def __init__(self, keymap: Keymap, environment: Mapping[str, str]) -> None:
        self._keymap = keymap
        self._lost = {key for each in host_shortcuts(environment) for key in each.keys}

    def label(self, action: str, *, in_pane: bool = False) -> str:
        """From the pane it may be two keys, such as ``F2 ?``."""
        if direct := self._first(action):
            return direct
        if self._keymap.keys(action) and action in IN_VIEWS:
            way = [self._first("focus")] * in_pane + [self._first(IN_VIEWS[action])]
            if all(way):
                return " ".join(way)
        return self._keymap.label(action)

    def _first(self, action: str) -> str:
        keys = (key for key in self._keymap.keys(action) if key not in self._lost)
        return key_label(next(keys, ""))
