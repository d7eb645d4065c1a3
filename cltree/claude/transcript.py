"""Reads Claude Code's transcript a piece at a time. Its format is not documented."""

from __future__ import annotations

import json
import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LARGEST_PIECE = 16 << 20


class Message:
    """One row of the conversation. Raises for any other row."""

    def __init__(self, row: dict[str, Any]) -> None:
        from datetime import datetime

        self.id, self.parent = str(row["uuid"]), str(row["parentUuid"] or "")
        self.sent = round(datetime.fromisoformat(row["timestamp"]).timestamp() * 1000) * 10**6
        self.is_reply = row["type"] == "assistant"
        self.is_compaction = row.get("subtype") == "compact_boundary"
        self.prompt_id = str(row.get("promptId", ""))
        self.is_prompt = row["type"] == "user" and not (row.get("isMeta") or _is_result(row))
        self.forked_from = str(row.get("forkedFrom", {}).get("sessionId", ""))
        self.files: list[tuple[str, dict[str, object]]] = []
        """Each attached file, with a response such as Read gives."""
        self.memories: list[tuple[str, str]] = []
        match row.get("attachment"):
            case {"type": "file", "filename": str(path), "content": dict(response)}:
                self.files = [(path, response)]
            case {"type": "instructions", "files": list(files)}:
                self.memories = [(str(each["path"]), str(each["content"])) for each in files]
            case {"type": "nested_memory", "path": str(path), "content": {"content": str(text)}}:
                self.memories = [(path, text)]


def messages_after(path: str, offset: int) -> tuple[list[Message], int]:
    """Those that the model still has, and the offset for next time. Of a long piece, its end."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size == offset:
            return [], offset
        start = max(offset if offset < status.st_size else 0, status.st_size - LARGEST_PIECE)
        with open(path, "rb") as file:
            file.seek(start)
            data = file.read(LARGEST_PIECE)
    except (OSError, ValueError):
        return [], offset
    *lines, unfinished = data.split(b"\n")
    messages: list[Message] = []
    for line in (line for line in lines if b'"parentUuid"' in line):
        try:
            row = json.loads(line)
            if row.get("isSidechain"):
                continue
            message = Message(row)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            continue
        if message.is_compaction:
            messages.clear()
        else:
            messages.append(message)
    return messages, start + len(data) - len(unfinished)


def _is_result(row: dict[str, Any]) -> bool:
    content = row["message"]["content"]
    return isinstance(content, list) and any(each["type"] == "tool_result" for each in content)
