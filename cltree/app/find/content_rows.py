"""How the hits of a content search look: each file, and its lines below it."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence

from cltree.app.tree.rows import DrawnRow
from cltree.workspace.content.model import LineHit

_MARGINS = 12


class HitRows:
    """A row's key is the place of its hit. A file's row stands for its first."""

    def __init__(
        self, hits: Sequence[LineHit], picked: Container[tuple[str, int]], width: Callable[[], int]
    ) -> None:
        self._hits, self._picked, self._width = hits, picked, width
        self._rows: list[tuple[int, bool]] = []
        self.row_of: list[int] = []
        for place, hit in enumerate(hits):
            if not place or hits[place - 1].path != hit.path:
                self._rows.append((place, True))
            self.row_of.append(len(self._rows))
            self._rows.append((place, False))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, row: int) -> DrawnRow:
        place, is_file = self._rows[row]
        path, line, text, matched = self._hits[place]
        if is_file:
            return DrawnRow(str(place), "", path, "bold", ())
        room = self._width() - _MARGINS
        cut = matched.start - max(room - len(matched), 0) // 2
        if matched.stop > room and cut > 1:  # Else the match would be out of sight.
            text, matched = "…" + text[cut:], range(matched.start - cut + 1, matched.stop - cut + 1)
        marks = [("✓", "green")] * ((path, line) in self._picked)
        return DrawnRow(str(place), f"{line:>4}", text, "", marks, matched=matched, is_text=True)
