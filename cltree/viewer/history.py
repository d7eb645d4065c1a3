"""A file with the turn and step that wrote each line."""

from __future__ import annotations

from cltree.core.text import TextFile
from cltree.turns.blame import Origin, blame
from cltree.turns.records import open_records
from cltree.viewer.documents import Document, TextDocument
from cltree.workspace.checkout import Checkout


class BlameDocument(TextDocument):
    def __init__(self, path: str, lines: list[tuple[bytes, Origin]]) -> None:
        super().__init__(path, TextFile(b"".join(line for line, _ in lines)))
        self._origins = [origin for _, origin in lines]
        self._width = max((len(origin.label) for origin in set(self._origins)), default=0)
        self.subject = "by turn and step" if self._width else "no turn wrote any of it"

    def numbers(self, row: int) -> str:
        return f"{self._origins[row].label:{self._width}} {super().numbers(row)}"

    def position(self, row: int) -> str:
        origin = self._origins[row]
        return f"{origin.label}: {origin.prompt}" if origin.turn else super().position(row)


def blame_document(root: str, path: str) -> Document:
    with open_records(Checkout(root)) as records:
        return BlameDocument(path, blame(records, path))
