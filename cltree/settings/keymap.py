"""Every action that a key can be bound to, and the spelling of keys.

What each one does is worded in ``app/help_topics.py``.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

ANYWHERE = "anywhere"
MODIFIERS = ("ctrl", "alt", "shift", "super")
NAMED_KEYS = frozenset(
    {"enter", "tab", "escape", "space", "backspace", "delete", "insert"}
    | {"up", "down", "left", "right", "home", "end", "pageup", "pagedown"}
    | {f"f{number}" for number in range(1, 13)}
)
ALIASES = {
    "esc": "escape",
    "return": "enter",
    "pgup": "pageup",
    "pgdn": "pagedown",
    "del": "delete",
    "backslash": "\\",
}
LABELS = {
    "escape": "Esc",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}


class Effect(Enum):
    """What a key does beyond looking. None of these happens in the middle of typed text."""

    ACTS = auto()
    """Waits for a moment of quiet, and asks if it may be the end of a word."""
    TAKES_OVER = auto()
    """The same, and asks unless the cursor has just been moved."""
    WRITES = auto()
    """Always asks."""
    CAN_BE_TAKEN_BACK = auto()
    """Happens at once, and is taken back if the next key shows that it began a word."""
    ASKS = auto()
    """Writes, after a question that its handler words and opens."""


class Action(NamedTuple):
    name: str
    keys: tuple[str, ...]
    contexts: tuple[str, ...]
    effect: Effect | None = None
    question: str = ""


_TREE = ("tree",)
_FILES = ("tree", "viewer")
_DIFFS = ("viewer", "review")
_REVIEW = ("review",)
_CONVERSATIONS = ("conversations",)
_LISTS = ("tree", "help", "scrollback", *_DIFFS, "turns", *_CONVERSATIONS)
_MOVES = (*_LISTS, "question")
_FIELD = ("field",)

ACTIONS = (
    Action("focus", ("f2", "ctrl+\\"), (ANYWHERE,)),
    Action("help", ("f1",), (ANYWHERE,)),
    Action("quit", ("ctrl+q",), (ANYWHERE,)),
    Action("choose", ("enter",), (*_FILES, "review", "turns", *_CONVERSATIONS)),
    Action("mention", ("@",), _TREE),
    Action("change_directory", ("c",), _TREE, Effect.ACTS, "Insert the command that moves here?"),
    Action("cancel_waiting", ("backspace",), _TREE),
    Action("back", ("escape", "tab"), _LISTS),
    Action("down", ("j", "down"), _MOVES),
    Action("up", ("k", "up"), _MOVES),
    Action("page_down", ("pagedown",), _MOVES),
    Action("page_up", ("pageup",), _MOVES),
    Action("top", ("g", "home"), _MOVES),
    Action("bottom", ("G", "end"), _MOVES),
    Action("open", ("l", "right"), (*_FILES, "review", "turns")),
    Action("close", ("h", "left"), (*_FILES, "review", "turns")),
    Action("toggle", ("space",), _TREE),
    Action("search", ("/",), (*_FILES, "review", "scrollback")),
    Action("find_text", ("F",), _TREE),
    Action("show_hidden", (".",), _TREE),
    Action("show_ignored", ("i",), _TREE),
    Action("changed_only", ("m",), _TREE),
    Action("changes", ("s",), _TREE),
    Action("hide_changes", ("H",), _TREE),
    Action("refresh", ("r",), _TREE),
    Action("clear_marks", ("x",), _TREE, Effect.ACTS, "Clear the selection or the marks?"),
    Action("follow", ("f",), _TREE),
    Action("preview", ("p",), _FILES),
    Action("diff", ("d",), (*_FILES, "turns")),
    Action("review", ("R",), (*_FILES, "review")),
    Action("next_change", ("n",), (*_FILES, "review")),
    Action("previous_change", ("N",), (*_FILES, "review")),
    Action("check_output", ("!",), ("tree", "turns")),
    Action("bisect", ("b",), ("turns",), Effect.ASKS),
    Action("turns", ("t",), ("tree", "turns")),
    Action("restore", ("u",), (*_FILES, "turns"), Effect.ASKS),
    Action("go_back", ("U",), ("turns",), Effect.ASKS),
    Action("conversations", ("T",), ("tree", *_CONVERSATIONS)),
    Action("new_conversation", ("+",), _CONVERSATIONS),
    Action("land", ("L",), _CONVERSATIONS, Effect.ASKS),
    Action("alarm", ("A",), _TREE, Effect.ASKS),
    Action("sync_hub", ("S",), _TREE, Effect.WRITES, "Sync the hub?"),
    Action("check_hub", ("C",), _TREE, Effect.WRITES, "Check in the hub?"),
    Action("edit", ("e",), _FILES, Effect.TAKES_OVER, "Open your editor?"),
    Action("copy_path", ("y",), _TREE, Effect.ACTS, "Copy the path?"),
    Action("narrower", ("<",), _TREE),
    Action("wider", (">",), _TREE),
    Action("hide_tree", ("z",), _TREE),
    Action("scrollback", ("[",), _TREE),
    Action("open_path", ("o",), _TREE),
    Action("select_lines", ("v", "space"), _DIFFS),
    Action("next_hunk", ("}",), _DIFFS),
    Action("previous_hunk", ("{",), _DIFFS),
    Action("wrap", ("w",), _DIFFS),
    Action("side_by_side", ("|",), _DIFFS),
    Action("more_context", ("+", "="), _DIFFS),
    Action("less_context", ("-",), _DIFFS),
    Action("baseline", ("b",), _DIFFS),
    Action("next_row", ("J",), ("viewer",)),
    Action("previous_row", ("K",), ("viewer",)),
    Action("to_tree", ("t",), ("viewer",)),
    Action("blame", ("B",), ("viewer",)),
    Action("go_to_line", (":",), ("viewer",)),
    Action("render", ("m",), ("viewer",)),
    Action("comment", ("c",), _DIFFS),
    Action("send_comments", ("@",), _DIFFS),
    Action("accept_hunk", ("a",), _REVIEW, Effect.CAN_BE_TAKEN_BACK, "Accept it?"),
    Action("accept_file", ("A",), _REVIEW, Effect.CAN_BE_TAKEN_BACK, "Accept it?"),
    Action("reject", ("u",), _REVIEW, Effect.ASKS),
    Action("reject_file", ("U",), _REVIEW, Effect.ASKS),
    Action("take_back", ("z",), _REVIEW, Effect.ASKS),
    Action("stage", ("s",), _REVIEW, Effect.CAN_BE_TAKEN_BACK, "Stage it?"),
    Action("commit", ("C",), _REVIEW, Effect.ASKS),
    Action("name_base", ("B",), _REVIEW),
    Action("older_match", ("n",), ("scrollback",)),
    Action("newer_match", ("N",), ("scrollback",)),
    Action("dismiss", ("q",), ("scrollback", "help", *_DIFFS, "turns", *_CONVERSATIONS)),
    Action("tree_help", ("?",), _LISTS),
    Action("tree_quit", ("Q",), _LISTS, Effect.ASKS),
    Action("accept", ("enter",), _FIELD),
    Action("cancel", ("escape", "ctrl+c"), _FIELD),
    Action("next_match", ("down", "ctrl+n"), _FIELD),
    Action("previous_match", ("up", "ctrl+p"), _FIELD),
    Action("go_to_match", ("tab",), _FIELD),
    Action("pick_match", ("ctrl+t",), _FIELD),
    Action("use_regex", ("ctrl+r",), _FIELD),
    Action("limit_files", ("ctrl+g",), _FIELD),
    Action("erase", ("backspace", "ctrl+h"), _FIELD),
    Action("erase_word", ("ctrl+w", "alt+backspace"), _FIELD),
    Action("erase_all", ("ctrl+u",), _FIELD),
    Action("break_line", ("alt+enter", "shift+enter", "ctrl+j"), _FIELD),
    Action("cursor_left", ("left",), _FIELD),
    Action("cursor_right", ("right",), _FIELD),
    Action("line_start", ("home", "ctrl+a"), _FIELD),
    Action("line_end", ("end", "ctrl+e"), _FIELD),
    Action("yes", ("y", "Y"), ("question",)),
    Action("no", ("n", "N", "escape", "ctrl+c"), ("question",)),
    Action("other_way", ("tab",), ("question",)),
)
BY_NAME = {action.name: action for action in ACTIONS}


def normalise_key(spelling: str) -> str:
    """Return the one spelling of a key, such as ``ctrl+q``, ``f2`` or ``G``."""
    text = spelling.strip()
    prefix, plus, key = text[:-1].rpartition("+")
    key = (key + text[-1:]).strip()
    modifiers = {part.strip().lower() for part in prefix.split("+")} if plus else set()
    if len(key) > 1:
        key = ALIASES.get(key.lower(), key.lower())
    is_character = len(key) == 1 and key.isprintable()
    if not modifiers.issubset(MODIFIERS) or not (is_character or key in NAMED_KEYS):
        raise ValueError(f"{spelling!r} is not a key; write it like f2, ctrl+q or G")
    if "ctrl" in modifiers:
        key = key.lower()
    elif "shift" in modifiers and is_character:
        if key.upper() == key.lower() or len(key.upper()) > 1:
            raise ValueError(f"{spelling!r} depends on the keyboard; write the character it types")
        modifiers.remove("shift")
        key = key.upper()
    return "+".join([*(name for name in MODIFIERS if name in modifiers), key])


def key_label(key: str) -> str:
    """Spell a key for the screen: ``^Q``, ``F2``, ``Alt+Enter``."""
    if key.startswith("ctrl+") and len(key) == len("ctrl+q"):
        return "^" + key[-1].upper()
    return "+".join(
        LABELS.get(part, part.capitalize() if len(part) > 1 else part) for part in key.split("+")
    )


class Keymap:
    """The live bindings. A key that the user gave to an action leaves its default one."""

    def __init__(self, chosen: Mapping[str, tuple[str, ...]] | None = None) -> None:
        chosen = chosen or {}
        self._actions: dict[tuple[str, str], str] = {}
        self._keys: dict[str, tuple[str, ...]] = {}
        for action in ACTIONS:
            taken = {
                key: other.name
                for other in ACTIONS
                if other.name in chosen and other is not action and _can_clash(action, other)
                for key in chosen[other.name]
            }
            for key in chosen.get(action.name, ()):
                if key in taken:
                    raise ValueError(f"{key} is given to both {action.name} and {taken[key]}")
            keys = tuple(key for key in chosen.get(action.name, action.keys) if key not in taken)
            self._keys[action.name] = keys
            for context in action.contexts:
                self._actions.update({(context, key): action.name for key in keys})

    def action(self, context: str, key: str) -> str | None:
        return self._actions.get((ANYWHERE, key)) or self._actions.get((context, key))

    def keys(self, action: str) -> tuple[str, ...]:
        return self._keys[action]

    def label(self, action: str) -> str:
        """The action's first key as shown on screen, or nothing if it has none."""
        return next(map(key_label, self._keys[action]), "")

    def bound_keys(self) -> frozenset[str]:
        return frozenset(key for _, key in self._actions)

    def keys_taken_from_pane(self) -> frozenset[str]:
        return frozenset(key for context, key in self._actions if context == ANYWHERE)


def _can_clash(first: Action, second: Action) -> bool:
    contexts = first.contexts + second.contexts
    return ANYWHERE in contexts or len(set(contexts)) < len(contexts)
