"""How a changed file looks in a list."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cltree.app.tree.rows import DrawnRow

if TYPE_CHECKING:
    from cltree.review.files import ChangedFile

_NAMES = {"created": "green", "deleted": "strike", "": "dim"}


def counts(added: int, removed: int) -> list[tuple[str, str]]:
    return [(f"+{added:,}", "green")] * bool(added) + [(f"−{removed:,}", "magenta")] * bool(removed)


class ChangedRows:
    """Only those on screen are styled, so there may be any number."""

    def __init__(self, files: Sequence[ChangedFile]) -> None:
        self._files = files

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, place: int) -> DrawnRow:
        file = self._files[place]
        added, removed, hunks, accepted, flags = file.summary
        icon = "✓" if not hunks else "⚑" if flags else "◐" if accepted else " "
        marks = [("→", "dim")] * bool(file.old_path) + counts(added, removed)
        return DrawnRow(
            file.path, icon, file.path, _NAMES.get(file.kind, "") if hunks else "dim", marks
        )
