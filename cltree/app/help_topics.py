"""What the help says of each view's actions, the most used first. Two columns fit 80x24."""

from __future__ import annotations

from typing import NamedTuple


class Topic(NamedTuple):
    title: str
    meanings: dict[str, str]
    """By action, or by a pair of them that share a line."""


_STEP = {"down up": "down, up"}
_FAR = {"page_down page_up": "a page down, up", "top bottom": "top, bottom"}
_READING = {
    "search": "search",
    "more_context less_context": "more, less context",
    "side_by_side": "side by side",
    "wrap": "wrap long lines",
    "close open": "slide left, right",
}
_COMMENTING = {
    "select_lines": "select lines",
    "choose": "insert as @path",
    "comment": "comment",
    "send_comments": "insert all comments",
}
_CLOSE = {"back dismiss": "close"}

ANYWHERE = Topic(
    "Anywhere", {"focus": "switch between pane and tree", "help": "help", "quit": "quit"}
)
TOPICS = {
    "tree": Topic(
        "In the tree",
        {
            **_STEP,
            "choose": "insert as @path; open",
            "open close": "open, close the folder",
            "search find_text": "search names, contents",
            "preview diff": "preview, diff",
            "review": "review the changes",
            "next_change previous_change": "next, previous change",
            "turns": "turns and their steps",
            "restore": "restore the file",
            "conversations": "conversations",
            "edit": "open in your editor",
            "toggle mention": "select; insert selection",
            "back": "back to the pane",
            "check_output": "a check's output",
            "open_path": "open a path in the pane",
            "scrollback": "the pane's scrollback",
            "copy_path": "copy the path",
            "follow": "follow the agent",
            "changes hide_changes": "changed files: go, hide",
            "changed_only": "only marked files",
            "show_hidden show_ignored": "hidden, ignored files",
            "clear_marks": "clear selection or marks",
            "change_directory": "insert a cd to here",
            "alarm": "see your lost work",
            "cancel_waiting": "cancel a waiting insert",
            **_FAR,
            "narrower wider": "narrower, wider",
            "hide_tree": "hide the tree",
            "refresh": "read the project again",
            "sync_hub check_hub": "sync, check the hub",
        },
    ),
    "viewer": Topic(
        "In the viewer",
        {
            **_STEP,
            **_CLOSE,
            "next_hunk previous_hunk": "next, previous hunk",
            "next_change previous_change": "next, previous change",
            **_COMMENTING,
            "preview diff": "the file, its diff",
            "edit": "edit at this line",
            "go_to_line": "go to a line",
            "restore": "restore the file",
            "review": "review the changes",
            "baseline": "compare with another base",
            "blame": "which turn wrote a line",
            **_READING,
            "render": "Markdown or its source",
            "next_row previous_row": "the tree's next, previous",
            "to_tree": "move in the tree",
            **_FAR,
        },
    ),
    "review": Topic(
        "In a review",
        {
            "accept_hunk accept_file": "accept the hunk, the file",
            "reject reject_file": "reject the hunk, the file",
            "take_back": "take that back",
            **_STEP,
            "next_hunk previous_hunk": "next, previous hunk",
            "next_change previous_change": "next, previous file",
            **_COMMENTING,
            "stage": "stage or unstage the hunk",
            "commit": "commit",
            "back dismiss review": "close",
            "baseline": "compare with another base",
            "name_base": "compare with a ref",
            **_READING,
            **_FAR,
        },
    ),
    "turns": Topic(
        "In turns, steps and output",
        {
            **_STEP,
            "open": "its steps; a step's diff",
            "close": "back out",
            "diff": "what it changed",
            "restore": "undo it",
            "go_back": "undo it, and all since",
            "choose": "show it; insert output",
            "back dismiss turns": "close",
            "check_output": "a check's output; next",
            "bisect": "find the breaking step",
            **_FAR,
        },
    ),
    "conversations": Topic(
        "In the list of conversations",
        {
            **_STEP,
            "choose": "open it",
            "new_conversation": "start one in a worktree",
            "land": "check and merge it",
            "back dismiss conversations": "close",
            **_FAR,
        },
    ),
    "scrollback": Topic(
        "In scrollback",
        {
            **_STEP,
            **_FAR,
            "search": "search",
            "older_match newer_match": "older, newer match",
            **_CLOSE,
        },
    ),
    "field": Topic(
        "While typing",
        {
            "accept": "take it",
            "cancel": "cancel",
            "next_match previous_match": "next, previous match",
            "go_to_match": "go to the match",
            "pick_match": "pick several hits",
            "use_regex": "regular expression",
            "limit_files": "limit files by a glob",
            "break_line": "a new line",
            "erase": "erase a character",
            "erase_word erase_all": "erase a word, all",
            "cursor_left cursor_right": "left, right",
            "line_start line_end": "line's start, end",
        },
    ),
}
