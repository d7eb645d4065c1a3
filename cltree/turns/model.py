"""What a snapshot knows of a file, and what a turn did to it."""

from __future__ import annotations

from typing import NamedTuple

from cltree.files import spell_size
from cltree.secrets import looks_secret

LARGEST_FILE = 10_000_000
IGNORED = "it was ignored"


class Version(NamedTuple):
    """A file's content and its whole ``st_mode``, or the reason why they were not saved."""

    mode: int = 0
    blob: str = ""
    why_unsaved: str = ""


ABSENT = Version()


class Change(NamedTuple):
    path: str
    old: Version
    new: Version
    is_outside: bool = False

    @property
    def kind(self) -> str:
        return "created" if self.old == ABSENT else "deleted" if self.new == ABSENT else "modified"

    @property
    def is_saved(self) -> bool:
        return not (self.old.why_unsaved or self.new.why_unsaved)


def why_not_to_save(path: str, size: int) -> str:
    if looks_secret(path):
        return "it is a secrets file"
    return f"it is over {spell_size(LARGEST_FILE)}" if size > LARGEST_FILE else ""


def folders_of(path: str) -> list[str]:
    """Those between the root and the path, outermost first."""
    return [path[:place] for place, character in enumerate(path) if character == "/"]
