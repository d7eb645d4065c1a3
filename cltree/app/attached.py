"""Finds out which background conversation the pane shows."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from cltree.claude import job
from cltree.claude.launch import Launch
from cltree.claude.supervisor import background_conversations

_SPINNER_AND_AGENT_VIEW = r"\W |(.* )?claude agents$"


class AttachedConversation:
    def __init__(self, launch: Launch, root: Path, title: Callable[[], str]) -> None:
        self._launch, self._root, self._read_title = launch, root, title
        self._title = ""
        named = [word for before, word in pairwise(launch.argv) if before == "attach"]
        self.run = job.run_of(named[0]) if named and launch.is_claude else launch.run_id
        """The conversation's own run, or else the app's."""

    async def look(self) -> None:
        """Claude Code sets the title to the bare name of a conversation that it opens."""
        before, self._title = self._title, (title := self._read_title())
        if title in (before, "") or re.match(_SPINNER_AND_AGENT_VIEW, title):
            return
        listed = await asyncio.to_thread(background_conversations, self._launch, self._root)
        runs = [job.run_of(each.id) for each in listed if each.name == title]
        if runs and self.run not in runs:
            self.run = runs[-1]
