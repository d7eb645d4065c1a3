"""Runs one of cltree's own commands beside the app."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path


def start_command(root: Path, *words: str) -> subprocess.Popen[bytes]:
    """Its JSON comes on the pipe. It can reach neither the terminal nor the project's modules."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "cltree", *words, "--json", "-p", str(root)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
