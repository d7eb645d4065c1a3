"""Which conversation a pane shows, and which checkout that one works in.

Claude's process and its hooks each name a folder, and each misses some moves. The newer counts.
"""

from __future__ import annotations

import asyncio
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from cltree.claude import job
from cltree.claude.launch import Launch
from cltree.claude.ledger.read_state import ReadState
from cltree.claude.process import claude_in, folder_of, process_of
from cltree.claude.supervisor import Supervised, background_conversations
from cltree.terminal.pane.pane import Pane
from cltree.workspace.checkout import Checkout
from cltree.workspace.worktrees import checkout_root, worktrees_around

if TYPE_CHECKING:
    from psutil import Process

_AGENTS_VIEW = re.compile(r"(.* )?claude agents")
_SPINNER = re.compile(r"\W ")


class Locator:
    def __init__(self, launch: Launch, project: Checkout, pane: Pane) -> None:
        self._launch, self._project, self._pane = launch, project, pane
        named = [word for before, word in pairwise(launch.argv) if before == "attach"]
        self.run = job.run_of(named[0]) if named and launch.is_claude else launch.run_id
        self.is_lost = False
        """The agents view has opened a conversation, and its title does not say which."""
        self.process: Process | None = None
        """Claude in the pane, which may only be showing a background conversation."""
        self.on_run: Callable[[], object] = lambda: None
        self.visited = {project.root: project}
        self._background: Supervised | None = None
        self._background_process: Process | None = None
        self._title, self._state = "", ""
        self._said: dict[str, object] = {"hook": project.path}
        """The last word of each source. A first hook may be heard after a quick ``/cd``."""
        self._started_ns = time.time_ns()

    @property
    def shows_agents_view(self) -> bool:
        return not self._pane.terminal.reports.program_state and bool(
            _AGENTS_VIEW.fullmatch(self._pane.terminal.screen.title)
        )

    def working_folders(self) -> set[Path]:
        folder = self._folder()
        return {folder} if folder else self._pane.child.working_folders()

    async def identify(self) -> None:
        terminal = self._pane.terminal
        title, state = terminal.screen.title, terminal.reports.program_state
        is_new_title = title not in (self._title, "") and not _SPINNER.match(title)
        # Looking through every process is too slow to do at each tick.
        if state != self._state or is_new_title or (self.process and not folder_of(self.process)):
            self._state = state
            self.process = await asyncio.to_thread(
                claude_in, self._pane.child, is_claude=self._launch.is_claude
            )
        if is_new_title and self._launch.is_claude:
            if _AGENTS_VIEW.fullmatch(title):
                self.is_lost = True
            else:
                await self._find_run(title)
        self._title = title

    async def _find_run(self, title: str) -> None:
        """Claude Code sets the title to the bare name of a conversation that it opens."""
        listed = await asyncio.to_thread(background_conversations, self._launch, self._project)
        named = [each for each in listed if each.name == title]
        shown = [each for each in named or listed if job.run_of(each.id) == self.run]
        if named or (shown and not self.is_lost):
            self._background = found = (shown or named)[-1]
            self._background_process = process_of(found.pid)
            self.run, self.is_lost = job.run_of(found.id), False
            self._said.pop("process", None)
        elif self.is_lost:  # The one that left this pane has no title until it is given a name.
            self.run, self._background = self._launch.run_id, None
        self.on_run()

    def _folder(self) -> Path | None:
        if self._background:
            return folder_of(self._background_process) or self._background.folder
        return folder_of(self.process)

    def checkout(self, current: Checkout, reads: ReadState) -> Checkout:
        folder = None
        if (now := self._folder()) and self._is_new("process", now):
            folder = now
        is_shown = reads.run == self.run or not job.is_job(self.run)
        if reads.folder and is_shown and self._is_new("hook", reads.folder):
            folder = reads.folder
        if folder and os.path.isdir(folder):
            return self.checkout_at(checkout_root(self._project.root, str(folder)))
        if current is self._project or os.path.isdir(current.root):
            return current
        return self._project

    def _is_new(self, source: str, word: object) -> bool:
        before, self._said[source] = self._said.get(source), word
        return word != before

    def checkout_at(self, root: str) -> Checkout:
        if root == self._project.root:
            return self._project
        if self._is_new(root, _identity(root)):  # A removed worktree's name may be used again.
            self.visited[root] = Checkout(root)
            # Claude may have changed files before the move was seen.
            self.visited[root].index.since_ns = max(self._started_ns, _made_ns(root))
        return self.visited[root]


def _identity(root: str) -> int:
    for worktree in worktrees_around(root)[:1]:
        with suppress(OSError):
            return os.stat(os.path.join(worktree.git_folder, "commondir")).st_mtime_ns
    return 0


def _made_ns(root: str) -> int:
    """When git had written a new worktree's files. Its index may have been written again since."""
    for worktree in worktrees_around(root)[:1]:
        for name in ("ORIG_HEAD", "index"):
            with suppress(OSError):
                return os.stat(os.path.join(worktree.git_folder, name)).st_mtime_ns
    return time.time_ns()
