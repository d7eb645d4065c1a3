"""Every action that a key can be bound to, and the spelling of keys."""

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
    description: str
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
    Action("focus", ("f2", "ctrl+\\"), (ANYWHERE,), "switch between pane and tree"),
    Action("help", ("f1",), (ANYWHERE,), "help"),
    Action("quit", ("ctrl+q",), (ANYWHERE,), "quit"),
    Action(
        "choose",
        ("enter",),
        (*_FILES, "review", "turns", *_CONVERSATIONS),
        "insert as @path; open or close the folder",
    ),
    Action("mention", ("@",), _TREE, "insert the selection, or this file or folder"),
    Action(
        "change_directory",
        ("c",),
        _TREE,
        "insert the command that moves to this folder",
        Effect.ACTS,
        "Insert the command that moves here?",
    ),
    Action("cancel_waiting", ("backspace",), _TREE, "cancel what waits to be inserted"),
    Action("back", ("escape", "tab"), _LISTS, "go back"),
    Action("down", ("j", "down"), _MOVES, "down"),
    Action("up", ("k", "up"), _MOVES, "up"),
    Action("page_down", ("pagedown",), _MOVES, "a page down"),
    Action("page_up", ("pageup",), _MOVES, "a page up"),
    Action("top", ("g", "home"), _MOVES, "to the top"),
    Action("bottom", ("G", "end"), _MOVES, "to the bottom"),
    Action(
        "open", ("l", "right"), (*_FILES, "review", "turns"), "open the folder, or a turn's steps"
    ),
    Action(
        "close",
        ("h", "left"),
        (*_FILES, "review", "turns"),
        "close the folder, or go to its parent",
    ),
    Action("toggle", ("space",), _TREE, "select the file; open or close the folder"),
    Action("search", ("/",), (*_FILES, "review", "scrollback"), "search"),
    Action("find_text", ("F",), _TREE, "search the contents of files"),
    Action("show_hidden", (".",), _TREE, "show hidden files"),
    Action("show_ignored", ("i",), _TREE, "show ignored files"),
    Action("changed_only", ("m",), _TREE, "show only marked files"),
    Action("changes", ("s",), _TREE, "switch between the changed files and the tree"),
    Action("hide_changes", ("H",), _TREE, "turn the list of changed files off, or on"),
    Action("refresh", ("r",), _TREE, "read the project again"),
    Action(
        "clear_marks",
        ("x",),
        _TREE,
        "clear the selection, or else the marks",
        Effect.ACTS,
        "Clear the selection or the marks?",
    ),
    Action("follow", ("f",), _TREE, "follow the file that Claude is working on"),
    Action("preview", ("p",), _FILES, "preview the file"),
    Action("diff", ("d",), (*_FILES, "turns"), "show what changed in the file, turn or step"),
    Action("review", ("R",), (*_FILES, "review"), "review what Claude changed"),
    Action("next_change", ("n",), (*_FILES, "review"), "the next file to review"),
    Action("previous_change", ("N",), (*_FILES, "review"), "the previous file to review"),
    Action("check_output", ("!",), ("tree", "turns"), "show a check's output; again, the next's"),
    Action("bisect", ("b",), ("turns",), "find the step that broke the check", Effect.ASKS),
    Action("turns", ("t",), ("tree", "turns"), "list the turns"),
    Action(
        "restore",
        ("u",),
        (*_FILES, "turns"),
        "restore the file, or in that list the turn or step",
        Effect.ASKS,
    ),
    Action("go_back", ("U",), ("turns",), "undo the turn or step, and all since", Effect.ASKS),
    Action("conversations", ("T",), ("tree", *_CONVERSATIONS), "list the conversations"),
    Action("new_conversation", ("+",), _CONVERSATIONS, "start one in a new worktree"),
    Action("land", ("L",), _CONVERSATIONS, "check its branch, and merge it", Effect.ASKS),
    Action("alarm", ("A",), _TREE, "see your lost work; bring it back, or dismiss", Effect.ASKS),
    Action("sync_hub", ("S",), _TREE, "sync the hub", Effect.WRITES, "Sync the hub?"),
    Action(
        "check_hub", ("C",), _TREE, "run your check in the hub", Effect.WRITES, "Check in the hub?"
    ),
    Action("edit", ("e",), _FILES, "open in your editor", Effect.TAKES_OVER, "Open your editor?"),
    Action("copy_path", ("y",), _TREE, "copy the path", Effect.ACTS, "Copy the path?"),
    Action("narrower", ("<",), _TREE, "make the tree narrower"),
    Action("wider", (">",), _TREE, "make the tree wider"),
    Action("hide_tree", ("z",), _TREE, "hide the tree until it next has the keyboard"),
    Action("scrollback", ("[",), _TREE, "read the pane's scrollback"),
    Action("open_path", ("o",), _TREE, "number the paths in the pane; a number opens one"),
    Action("select_lines", ("v", "space"), _DIFFS, "select lines, for Enter to insert"),
    Action("next_hunk", ("}",), _DIFFS, "the next hunk"),
    Action("previous_hunk", ("{",), _DIFFS, "the previous hunk"),
    Action("wrap", ("w",), _DIFFS, "wrap long lines, or cut them"),
    Action("side_by_side", ("|",), _DIFFS, "show a diff in two columns, or in one"),
    Action("more_context", ("+", "="), _DIFFS, "more lines around each hunk; unfold"),
    Action("less_context", ("-",), _DIFFS, "fewer lines around each hunk"),
    Action("baseline", ("b",), _DIFFS, "compare with something else: a turn, the run, HEAD"),
    Action("next_row", ("J",), ("viewer",), "show the tree's next row"),
    Action("previous_row", ("K",), ("viewer",), "show the tree's previous row"),
    Action("to_tree", ("t",), ("viewer",), "move in the tree, with the viewer open"),
    Action("blame", ("B",), ("viewer",), "show which turn and step wrote each line"),
    Action("go_to_line", (":",), ("viewer",), "go to a line"),
    Action("render", ("m",), ("viewer",), "read Markdown rendered, or as its source"),
    Action("comment", ("c",), _DIFFS, "comment on the line or the selected lines"),
    Action("send_comments", ("@",), _DIFFS, "insert all open comments"),
    Action(
        "accept_hunk", ("a",), _REVIEW, "accept the hunk", Effect.CAN_BE_TAKEN_BACK, "Accept it?"
    ),
    Action(
        "accept_file", ("A",), _REVIEW, "accept the file", Effect.CAN_BE_TAKEN_BACK, "Accept it?"
    ),
    Action("reject", ("u",), _REVIEW, "reject the hunk or the selected lines", Effect.ASKS),
    Action("reject_file", ("U",), _REVIEW, "reject the file", Effect.ASKS),
    Action("take_back", ("z",), _REVIEW, "take back the last accept, reject or stage", Effect.ASKS),
    Action(
        "stage", ("s",), _REVIEW, "stage or unstage the hunk", Effect.CAN_BE_TAKEN_BACK, "Stage it?"
    ),
    Action("commit", ("C",), _REVIEW, "commit what is accepted or staged", Effect.ASKS),
    Action("name_base", ("B",), _REVIEW, "compare with a ref that you type"),
    Action("older_match", ("n",), ("scrollback",), "the match before this one"),
    Action("newer_match", ("N",), ("scrollback",), "the match after this one"),
    Action("dismiss", ("q",), ("scrollback", "help", *_DIFFS, "turns", *_CONVERSATIONS), "close"),
    Action("tree_help", ("?",), _LISTS, "help"),
    Action("accept", ("enter",), _FIELD, "take the match"),
    Action("cancel", ("escape", "ctrl+c"), _FIELD, "go back to where you were"),
    Action("next_match", ("down", "ctrl+n"), _FIELD, "next match"),
    Action("previous_match", ("up", "ctrl+p"), _FIELD, "previous match"),
    Action("go_to_match", ("tab",), _FIELD, "go to the match without inserting it"),
    Action("pick_match", ("ctrl+t",), _FIELD, "pick the hit, to insert several"),
    Action("use_regex", ("ctrl+r",), _FIELD, "a regular expression, or plain text"),
    Action("limit_files", ("ctrl+g",), _FIELD, "type a glob, or the query again"),
    Action("erase", ("backspace", "ctrl+h"), _FIELD, "erase a character"),
    Action("erase_word", ("ctrl+w", "alt+backspace"), _FIELD, "erase a word"),
    Action("erase_all", ("ctrl+u",), _FIELD, "erase everything"),
    Action("break_line", ("alt+enter", "shift+enter", "ctrl+j"), _FIELD, "a new line in a comment"),
    Action("cursor_left", ("left",), _FIELD, "left"),
    Action("cursor_right", ("right",), _FIELD, "right"),
    Action("line_start", ("home", "ctrl+a"), _FIELD, "to the start of the line"),
    Action("line_end", ("end", "ctrl+e"), _FIELD, "to the end of the line"),
    Action("yes", ("y", "Y"), ("question",), "yes"),
    Action("no", ("n", "N", "escape", "ctrl+c"), ("question",), "no"),
    Action(
        "other_way",
        ("tab",),
        ("question",),
        "also restore the unsure files; give a reason; dismiss",
    ),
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
