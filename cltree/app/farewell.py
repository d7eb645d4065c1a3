"""The line that says, on exit, which conversations go on."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence

from cltree.app.feature import Feature
from cltree.claude.supervisor import Supervised, background_conversations
from cltree.core.wording import printable

_MOST_NAMED = 5
_NAME_CHARACTERS = 40


class Farewell(Feature):
    def last_words(self) -> str:
        launches = {
            each.project: each.launch
            for each in self.services.conversations
            if each.launch.is_claude
        }
        return "".join(
            _line(background_conversations(launch, checkout), checkout.root)
            for checkout, launch in launches.items()
        )


def _line(conversations: Sequence[Supervised], root: str) -> str:
    if not conversations:
        return ""
    if len(conversations) == 1:
        job, who = conversations[0].id, f"{_name(conversations[0])} goes on"
    else:
        names = [f"{_name(each)} ({each.id})" for each in conversations[-_MOST_NAMED:]]
        if more := len(conversations) - len(names):
            names.append(f"and {more:,} more")
        job, who = "ID", f"{', '.join(names)} go on"
    is_here = root == _current_folder()
    way = "" if is_here else f"cd {shlex.quote(root)} && "
    return printable(f"cltree: {who}; return with: {way}cltree -- attach {job}") + "\n"


def _name(conversation: Supervised) -> str:
    name = conversation.name
    return f'"{name[:_NAME_CHARACTERS]}{"…" * (len(name) > _NAME_CHARACTERS)}"'


def _current_folder() -> str:
    try:
        return os.getcwd()
    except OSError:  # It was removed.
        return ""
