"""Reads a hook's payload in bounded memory, however large or damaged it is."""

import json
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import BufferedReader

LARGEST_PARSED = 64 << 20
_CHUNK = 4 << 20
_OVERLAP = 128 << 10  # More than the longest field that is looked for.
_PATH_KEYS = ("file_path", "notebook_path")
_KEYS = ("hook_event_name", "session_id", "agent_id", "cwd", "tool_name", "tool_use_id")
# A quote inside a JSON string has a backslash before it, so a file's text cannot pass for a key.
_FIELD = (
    rf'"(?:({"|".join(_KEYS + _PATH_KEYS)})"\s*+:\s*+("(?:[^"\\]|\\.){{0,32768}}+")|tool_input")'
)


class Payload:
    """What cannot be parsed whole is scanned for the short fields that say what it is about."""

    def __init__(self) -> None:
        self.is_whole = False
        self._parsed: dict[str, object] = {}
        self._scanned: dict[str, str | None] = {}

    def read(self, source: "BufferedReader") -> None:
        """Raises ValueError for a damaged event. `fields` then holds what could be made out."""
        data = bytearray()
        try:
            while len(data) <= LARGEST_PARSED and (chunk := source.read1(_CHUNK)):
                data += chunk
            if len(data) <= LARGEST_PARSED:
                self._parsed = _parse(data)
                self.is_whole = True
                return
        finally:
            if not self.is_whole:
                self._scan(data)
        while chunk := source.read(_CHUNK):
            data = data[-_OVERLAP:] + chunk
            self._scan(data)
        if not data.rstrip().endswith(b"}"):
            raise ValueError("the event is cut short")

    @property
    def fields(self) -> dict[str, object]:
        if self.is_whole:
            return self._parsed
        fields: dict[str, object] = {key: self._scanned.get(key) for key in _KEYS}
        if self._scanned.keys() & {"tool_input", *_PATH_KEYS}:
            fields["tool_input"] = {key: self._scanned.get(key) for key in _PATH_KEYS}
        return fields

    def _scan(self, data: bytearray) -> None:
        for found in re.finditer(_FIELD.encode(), data):
            key = (found[1] or b"tool_input").decode()
            try:
                value = json.loads(found[2] or b"null")
            except ValueError:
                value = None
            if self._scanned.setdefault(key, value) != value:
                self._scanned[key] = None  # One of them is nested, and which is not known.


def _parse(data: bytearray) -> dict[str, object]:
    try:
        parsed = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the event is not valid JSON: {error}") from None
    if not isinstance(parsed, dict):
        raise ValueError("the event is not a JSON object")
    return parsed
