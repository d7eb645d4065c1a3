"""The line that says, on exit, which conversations go on."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from cltree.claude.supervisor import BackgroundConversation
from cltree.core.wording import printable

_MOST_NAMED = 5
_NAME_CHARACTERS = 40


def farewell(conversations: Sequence[BackgroundConversation], root: Path) -> str:
    if not conversations:
        return ""
    if len(conversations) == 1:
        job, news = conversations[0].id, f"{_name(conversations[0])} goes on"
    else:
        names = [f"{_name(each)} ({each.id})" for each in conversations[-_MOST_NAMED:]]
        if more := len(conversations) - len(names):
            names.append(f"and {more:,} more")
        job, news = "ID", f"{', '.join(names)} go on"
    is_here = os.path.realpath(root) == _current_folder()
    way = "" if is_here else f"cd {shlex.quote(str(root))} && "
    return printable(f"cltree: {news}; return with: {way}cltree -- attach {job}") + "\n"


def _name(conversation: BackgroundConversation) -> str:
    name = conversation.name
    return f'"{name[:_NAME_CHARACTERS]}{"…" * (len(name) > _NAME_CHARACTERS)}"'


def _current_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It was removed.
        return ""
