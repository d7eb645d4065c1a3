"""One conversation: its pane, its checkout, what it has read, and what waits to go into it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

from cltree.claude import job, prompt
from cltree.claude.agent import agent_name
from cltree.claude.comments import plain
from cltree.claude.launch import SHELLS, Launch
from cltree.claude.ledger.read_state import ReadState, ReadStateReader, bash_folder
from cltree.claude.locator import Locator
from cltree.claude.mentions import change_directory, joined, mention
from cltree.core.errors import CltreeError
from cltree.terminal.pane.pane import Pane
from cltree.workspace.checkout import Checkout

LineRange = tuple[int, int] | None
STARTING_SECONDS = 3.0
"""How long Claude may take to report a state before it is taken to be one that reports none."""


class Conversation:
    def __init__(self, launch: Launch, checkout: Checkout, pane: Pane) -> None:
        self.launch, self.checkout, self.pane = launch, checkout, pane
        self.project = checkout
        """The checkout that it was started in."""
        self.locator = Locator(launch, checkout, pane)
        self.read_state = ReadState()
        self.expects_hooks = launch.has_hooks
        """Also once a hook has come from a plugin that the user installed."""
        self.has_worked = False
        self.held_paths: dict[tuple[Path, LineRange], None] = {}
        self.held_command = ""
        self.held_texts: dict[str, Callable[[Path | None], str]] = {}
        """By name. Each is worded as it goes in, for the folder that mentions start from then."""
        self.is_held_by_dialogs = False
        self.starting_until = time.monotonic() + STARTING_SECONDS * launch.is_claude
        self.on_move: Callable[[], object] = lambda: None
        self._reader = ReadStateReader()
        self._has_shown_prompt = False

    @property
    def state(self) -> str:
        """As the program reports it, such as ``working`` or ``blocked``; empty if it does not."""
        return self.pane.terminal.reports.program_state

    @property
    def agent(self) -> str:
        """What messages call the program, such as ``Claude`` or ``Codex``."""
        return agent_name(self.launch.argv, self.pane.terminal.reports.program_name)

    @property
    def run(self) -> str:
        """That of the background conversation in the pane, or else the launch's."""
        return self.locator.run

    def move_to(self, checkout: Checkout) -> None:
        self.checkout, self.read_state = checkout, ReadState()
        self.on_move()

    async def read_ledger(self) -> None:
        checkout, runs = self.checkout, (self.launch.run_id, self.run)
        if checkout is not self.project:  # After a /cd, no hook has yet tied it to its repository.
            await asyncio.to_thread(checkout.register)
        self.read_state = await asyncio.to_thread(self._reader.read, checkout, runs)

    async def locate(self) -> None:
        """Move to the checkout that Claude has gone to, if it has."""
        await self.locator.identify()
        if (checkout := self.locator.checkout(self.checkout, self.read_state)) is not self.checkout:
            self.move_to(checkout)
        if self.state and self._is_claude and not self._has_shown_prompt:
            self._has_shown_prompt = prompt.is_at_prompt(self.pane.frame())

    @property
    def is_holding(self) -> bool:
        return bool(self.held_paths or self.held_command or self.held_texts)

    @property
    def can_insert(self) -> bool:
        # Text sent too soon would disable a dialog's options, and the next Enter would answer it.
        is_starting = not self.state and time.monotonic() < self.starting_until
        if self.state == "blocked" or is_starting:
            return False
        if not self._is_claude:
            return True
        # The prompt shows between two dialogs too. Only the turn's end says that none will follow.
        if (self.is_held_by_dialogs and self.state == "working") or self.locator.shows_agents_view:
            return False
        if prompt.is_at_prompt(frame := self.pane.frame()):
            return True
        # A prompt that was never recognised may look different, and must not be waited for.
        return not (self._has_shown_prompt or prompt.shows_a_menu(frame))

    @property
    def _is_claude(self) -> bool:
        """Also when a shell or a wrapper has started it."""
        return self.launch.is_claude or bool(self.locator.process)

    def hold_mention(self, path: Path, lines: LineRange, folder: Path | None) -> None:
        self._mention(path, lines, folder)
        self.held_paths[path, lines], self.held_command = None, ""

    def hold_change_of_directory(self, folder: Path) -> None:
        if self.held_paths or self.held_texts:  # The two would arrive as one line.
            raise CltreeError(f"A mention is waiting; answer {self.agent} first")
        is_claude = self.launch.is_claude or bool(self.state)
        self.held_command = change_directory(folder, is_claude=is_claude)

    def drop_held(self) -> None:
        self.held_paths, self.held_command, self.is_held_by_dialogs = {}, "", False
        self.held_texts = {}

    def insert_held(self) -> None:
        """Raises if Claude has moved meanwhile, and a full path will not do."""
        paths, command, folder = self.held_paths, self.held_command, self.mention_folder()
        texts = self.held_texts.values()
        self.drop_held()
        mentions = [self._mention(*each, folder) for each in paths]
        text = joined(mentions) * bool(mentions) + "".join(
            f" {plain(word(folder))} " for word in texts
        )
        self.pane.paste(text or command)

    def mention_folder(self) -> Path | None:
        """The root, if Claude is there now. Only hooks see a Bash `cd`, and they miss a `/cd`."""
        root = self.checkout.path
        try:
            said = bash_folder(self.checkout, self.run) if self.expects_hooks else None
        except CltreeError:
            return None
        if self.locator.is_lost or said not in (None, root):
            return None
        if not said and self._is_claude:
            # The first hook may still be on its way, but then no command has run either.
            is_fresh = not (self.has_worked or job.is_job(self.run) or self.launch.notice)
            if not (self.expects_hooks and is_fresh):
                return None
        return root if self.locator.working_folders() == {root} else None

    def _mention(self, path: Path, lines: LineRange, folder: Path | None) -> str:
        is_shell = self.launch.name in SHELLS or bool(self.launch.banner)
        # An unknown program, such as ssh, may hold a shell that expands "!" from its history.
        may_be_shell = is_shell or (not self.launch.is_claude and "!" in str(path))
        for_shell = may_be_shell and not self.state
        return mention(path, self.checkout.path, folder, lines=lines, for_shell=for_shell)
