"""What Claude Code's transcript says of a call that fired no closing hook."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress

_TAIL_BYTES = 16 << 20


def has_run(transcript: str, call: str) -> bool | None:
    """False for a call that was refused, true for one that was cancelled, or else None."""
    answer = None
    for entry in _entries(transcript, call):
        match entry:
            case {"type": "call-started"}:
                return True
            case {"type": "user", "message": {"content": [*blocks]}}:
                for block in blocks:
                    if isinstance(block, dict) and block.get("tool_use_id") == call:
                        was_stopped = "stopped while running" in str(block.get("content"))
                        answer = was_stopped or not block.get("is_error")
    return answer


def began_at(transcript: str, call: str) -> int:
    """When it was let run, or else zero."""
    from datetime import datetime

    for entry in _entries(transcript, call):
        match entry:
            case {"type": "call-started", "timestamp": str(moment)}:
                with suppress(ValueError):
                    return int(datetime.fromisoformat(moment).timestamp() * 10**9)
    return 0


def _entries(transcript: str, call: str) -> Iterator[object]:
    try:
        with open(os.open(transcript, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - _TAIL_BYTES, 0))
            lines = file.read(_TAIL_BYTES).split(b"\n")
    except (OSError, ValueError):
        return
    for line in (line for line in lines if f'"{call}"'.encode() in line):
        with suppress(ValueError, RecursionError):
            yield json.loads(line)
