"""What fragments render to. Paths are relative to the project, and text has plain line ends."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Origin:
    fragment_id: str
    fragment_version: int
    template_version: int
    params: dict[str, str]
    capability: str

    @property
    def runs_code(self) -> bool:
        return self.capability in ("executable_hook", "skill", "slash_command")


@dataclass(frozen=True)
class Region:
    """Text between two markers, in a file that is otherwise the user's."""

    path: str
    id: str
    text: str
    origin: Origin


@dataclass(frozen=True)
class File:
    path: str
    data: bytes
    origin: Origin
    mode: int = 0o644


@dataclass(frozen=True)
class JsonEntry:
    """One item of a list in a JSON file that is otherwise the user's."""

    path: str
    location: tuple[str, ...]
    """The keys that lead to the list."""
    key: str
    """The hook script's path. An item that mentions it is this entry, even if edited."""
    value: dict[str, Any]
    origin: Origin
    skeleton: dict[str, Any] = field(default_factory=dict)
    """What a new file starts with."""


Output = Region | File | JsonEntry


@dataclass
class Rendering:
    outputs: list[Output] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What an agent cannot do natively, and what the user must do by hand."""
    versions: dict[str, int] = field(default_factory=dict)
    """Of every fragment rendered, requirements included."""
    placed: dict[tuple[str, str], Origin] = field(default_factory=dict)
    """By fragment and scope."""
    held: set[str] = field(default_factory=set)
    """Fragments pinned to a version that the library no longer has. Their files stay."""
