"""One conversation: its pane, its checkout, what it has read, and what waits to go into it."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from cltree.claude import job
from cltree.claude.launch import SHELLS, Launch
from cltree.claude.ledger.read_state import ReadState, ReadStateReader, bash_folder
from cltree.claude.mentions import change_directory, joined, mention
from cltree.claude.supervisor import background_conversations
from cltree.core.errors import CltreeError
from cltree.terminal.pane.pane import Pane
from cltree.workspace.checkout import Checkout

LineRange = tuple[int, int] | None
STARTING_SECONDS = 3.0
"""How long Claude may take to report a state before it is taken to be one that reports none."""
_SPINNER_AND_AGENT_VIEW = r"\W |(.* )?claude agents$"


class Conversation:
    def __init__(self, launch: Launch, checkout: Checkout, pane: Pane) -> None:
        self.launch, self.checkout, self.pane = launch, checkout, pane
        named = [word for before, word in pairwise(launch.argv) if before == "attach"]
        self.run = job.run_of(named[0]) if named and launch.is_claude else launch.run_id
        """That of the background conversation in the pane, or else the launch's."""
        self.read_state = ReadState()
        self.expects_hooks = launch.has_hooks
        """Also once a hook has come from a plugin that the user installed."""
        self.held_paths: dict[tuple[Path, LineRange], None] = {}
        self.held_command = ""
        self.starting_until = time.monotonic() + STARTING_SECONDS * launch.is_claude
        self.on_move: Callable[[], object] = lambda: None
        self._reader, self._title = ReadStateReader(), ""

    @property
    def state(self) -> str:
        """As the program reports it, such as ``working`` or ``blocked``; empty if it does not."""
        return self.pane.terminal.reports.program_state

    def move_to(self, checkout: Checkout) -> None:
        self.checkout, self.read_state = checkout, ReadState()
        self.on_move()

    async def read_ledger(self) -> None:
        runs, is_working = (self.launch.run_id, self.run), self.state in ("working", "")
        self.read_state = await asyncio.to_thread(
            self._reader.read, self.checkout, runs, is_working=is_working
        )

    async def find_run(self) -> None:
        """Claude Code sets the title to the bare name of a conversation that it opens."""
        title = self.pane.terminal.screen.title
        if title not in (self._title, "") and not re.match(_SPINNER_AND_AGENT_VIEW, title):
            listed = await asyncio.to_thread(background_conversations, self.launch, self.checkout)
            runs = [job.run_of(each.id) for each in listed if each.name == title]
            if runs and self.run not in runs:
                self.run = runs[-1]
        self._title = title

    @property
    def can_insert(self) -> bool:
        # Text sent too soon would disable a dialog's options, and the next Enter would answer it.
        is_starting = not self.state and time.monotonic() < self.starting_until
        return self.state != "blocked" and not is_starting

    def hold_mention(self, path: Path, lines: LineRange, folder: Path | None) -> None:
        self._mention(path, lines, folder)
        self.held_paths[path, lines], self.held_command = None, ""

    def hold_change_of_directory(self, folder: Path) -> None:
        if self.held_paths:  # The two would arrive as one line.
            raise CltreeError("A mention is waiting; answer Claude first")
        is_claude = self.launch.is_claude or bool(self.state)
        self.held_command = change_directory(folder, is_claude=is_claude)

    def insert_held(self) -> None:
        """Raises if Claude has moved meanwhile, and a full path will not do."""
        paths, command, folder = self.held_paths, self.held_command, self.mention_folder()
        self.held_paths, self.held_command = {}, ""
        mentions = [self._mention(*each, folder) for each in paths]
        self.pane.paste(joined(mentions) if mentions else command)

    def mention_folder(self) -> Path | None:
        """The root, if Claude is there now. Only hooks see a Bash `cd`, and they miss a `/cd`."""
        root, runs = self.checkout.path, (self.launch.run_id, self.run)
        try:
            if self.expects_hooks and bash_folder(self.checkout, runs) not in (None, root):
                return None
        except CltreeError:
            return None
        return root if self.pane.child.working_folders() == {root} else None

    def _mention(self, path: Path, lines: LineRange, folder: Path | None) -> str:
        is_shell = self.launch.name in SHELLS or bool(self.launch.banner)
        # An unknown program, such as ssh, may hold a shell that expands "!" from its history.
        may_be_shell = is_shell or (not self.launch.is_claude and "!" in str(path))
        for_shell = may_be_shell and not self.state
        return mention(path, self.checkout.path, folder, lines=lines, for_shell=for_shell)
