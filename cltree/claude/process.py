"""Claude Code's own process. Its folder shows a `/cd`, for which no hook fires."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cltree.claude.launch import CLAUDE
from cltree.terminal.pane.child import Child

if TYPE_CHECKING:
    from psutil import Process

_CLOCK_SLACK_SECONDS = 5


def claude_in(child: Child, *, is_claude: bool) -> Process | None:
    """A wrapper around it stays where it was started, and so do its own servers."""
    import psutil

    job = child.foreground_job()
    for process in job:
        with suppress(OSError, psutil.Error):
            if os.path.basename("".join(process.cmdline()[:1])).startswith(CLAUDE):
                return process
    return job[0] if job and is_claude else None


def process_of(pid: int) -> Process | None:
    import psutil

    with suppress(OSError, psutil.Error):
        return psutil.Process(pid) if pid > 0 else None
    return None


def folder_of(process: Process | None) -> Path | None:
    if process:
        import psutil

        with suppress(OSError, psutil.Error):
            return Path(folder) if (folder := process.cwd()) else None
    return None


def has_run_since(pid: int, moment_ns: int) -> bool:
    """A process that began later has only been given the same id."""
    import psutil

    with suppress(OSError, psutil.Error):
        process = psutil.Process(pid)
        is_old_enough = process.create_time() < moment_ns / 1e9 + _CLOCK_SLACK_SECONDS
        return is_old_enough and process.status() != psutil.STATUS_ZOMBIE
    return False
