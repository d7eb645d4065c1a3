"""A bisect of one of Claude's checks, as the app asks a worker for it."""

from __future__ import annotations

from multiprocessing.connection import Connection
from pathlib import Path

from cltree.claude.shell.checks import checks_of
from cltree.core.errors import CltreeError
from cltree.core.secrets import MASK
from cltree.hub.bisect.finding import Finding
from cltree.hub.bisect.trials import bisect
from cltree.turns.recording.calls import SUMMARY_CHARACTERS
from cltree.workspace.checkout import Checkout


def bisect_check(connection: Connection, root: str, line: str, folder: Path) -> Finding:
    """Sends its progress as text. The folder is the check's own, after any `cd` in the line."""
    checkout, advice = Checkout(root), "use cltree turns bisect"
    if MASK in line or len(line) >= SUMMARY_CHARACTERS:
        raise CltreeError(f"That command was not stored whole; {advice}")
    if not folder.is_relative_to(root):
        raise CltreeError("That check ran outside the project")
    starts = (each for each in (folder, *folder.parents) if each.is_relative_to(root))
    start = next((each for each in starts if _leads_to(line, each, folder)), Path(root))
    command = ["bash", "-o", "pipefail", "-c", line]
    return bisect(checkout, command, start.relative_to(root), None, connection.send)


def _leads_to(line: str, start: Path, folder: Path) -> bool:
    """Where the line began is not stored."""
    folders = [Path(check.folder) for check in checks_of(line, str(start))]
    return folder in folders if folders else "cd" not in line.split()
