"""Documents made from the record of turns."""

from __future__ import annotations

from cltree.core.errors import CltreeError
from cltree.core.text import TextFile
from cltree.turns.blame import Origin, blame
from cltree.turns.history import History
from cltree.turns.records import open_records
from cltree.viewer.diff import diff_document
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


def change_document(root: str, path: str, number: int, step: int | None) -> Document:
    checkout = Checkout(root)
    (change,) = (each for each in History(checkout).changes(number, step) if each.path == path)
    if reason := change.old.why_unsaved or change.new.why_unsaved:
        raise CltreeError(f"It was {change.kind}, and not saved: {reason}")
    store = checkout.repository.store
    old, new = (next(store.read([side.blob])) if side.blob else None for side in change[1:3])
    subject = f"step {step} of " * bool(step) + f"turn {number}"
    document = diff_document(path, subject, old, new, modes=(change.old.mode, change.new.mode))
    document.file = Document().file  # Its lines may be elsewhere by now, so none is mentioned.
    return document
