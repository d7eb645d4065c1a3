"""When Claude's tools ran, by which a change is told to be its own or from outside."""

import os
import time

from cltree.core.database import Database

SHELL_TOOLS = ("Bash", "PowerShell")
_HOOK_DELAY = 2 * 10**9
"""The most that may pass between a tool's end and its hook reading the clock."""
_CLOCK_TICK = 10**7
"""File times come from a coarser clock, which runs up to this much behind."""


class ToolRuns:
    def __init__(self, ledger: Database, conversation: str, agent: str) -> None:
        self._ledger, self._conversation, self._agent = ledger, conversation, agent

    def start(self, call: str, name: str, path: bytes | None, was_fresh: bool | None) -> None:
        try:
            file_changed = os.stat(path).st_ctime_ns if path else None
        except OSError:
            file_changed = None
        self._ledger.run(
            "INSERT OR REPLACE INTO tools VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ?)",
            *(self._conversation, call, self._agent, name, path),
            *(time.time_ns() - _CLOCK_TICK, was_fresh, file_changed),
        )

    def correct_start(self, call: str, name: str, path: bytes | None, duration: int | None) -> None:
        """A tool is announced before its permission dialog, and that wait is not its own."""
        start = time.time_ns() - (duration or 0) - _HOOK_DELAY
        self._ledger.run(
            "INSERT INTO tools VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, NULL)"
            " ON CONFLICT (conversation, id) DO UPDATE SET started = max(started, ?), ended = NULL",
            *(self._conversation, call, self._agent, name, path, start),
            0 if duration is None else start,
        )

    def end(self, call: str) -> None:
        statement = "UPDATE tools SET ended = ? WHERE conversation = ? AND id = ?"
        self._ledger.run(statement, time.time_ns(), self._conversation, call)

    def drop_unfinished(self, *, of_subagents: bool = False) -> None:
        """A tool that was refused or cut off never reports its end. A late report revives it."""
        self._ledger.run(
            "UPDATE tools SET ended = started"
            " WHERE conversation = ? AND (agent = ? OR ?) AND ended IS NULL",
            *(self._conversation, self._agent, of_subagents),
        )

    def was_fresh(self, call: str) -> bool | None:
        statement = "SELECT was_fresh FROM tools WHERE conversation = ? AND id = ?"
        (value,) = self._ledger.run(statement, self._conversation, call).fetchone() or (None,)
        return None if value is None else bool(value)

    def shell_running_since(self) -> int | None:
        """For any agent of the conversation."""
        since: int | None = self._ledger.run(
            "SELECT min(started) FROM tools"
            " WHERE conversation = ? AND ended IS NULL AND name IN (?, ?)",
            *(self._conversation, *SHELL_TOOLS),
        ).fetchone()[0]
        return since
