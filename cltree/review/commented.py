"""A reader that shows the open comments, and takes new ones."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from cltree.core.errors import CltreeError
from cltree.review.comments import Comment, add_comment, drop_comments, open_comments
from cltree.review.contents import Contents
from cltree.turns.disk import Disk
from cltree.viewer.documents import Document
from cltree.viewer.frame import ViewerFrame
from cltree.viewer.reader import Reader
from cltree.workspace.checkout import Checkout


class CommentedReader(Reader):
    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._checkout = Checkout(root)

    def open(self, path: str, make_document: Callable[[], Document]) -> None:
        super().open(path, lambda: self._with_comments(path, make_document()))

    def frame_with(self, question: str) -> tuple[ViewerFrame, object]:
        """With the answer of that method, which spares a round trip."""
        return self.frame(), getattr(self, question)() if question else None

    def chosen_place(self) -> tuple[str, tuple[int, int] | None]:
        return self._path, self.choice()

    def comments(self, path: str = "") -> list[Comment]:
        return open_comments(self._checkout, Contents(self._checkout), path)

    def begin_comment(self) -> tuple[str, str]:
        """Where it will go, and the text that is there already."""
        path = self._path
        lines = (at := self.cursor_lines()) and (at[0] + 1, at[1] + 1)
        is_selected = self._anchor is not None

        def is_here(comment: Comment) -> bool:
            if is_selected or not (lines and comment.lines):
                return comment.lines == lines
            return comment.lines[0] <= lines[1] <= comment.lines[1]

        old = next(filter(is_here, self.comments(path)), None)
        lines = old.lines if old else lines
        self._draft = path, lines, old, Disk(self._root).read(path)
        place = f":{lines[0]}" + f"-{lines[1]}" * (lines[1] > lines[0]) if lines else ""
        return path + place, old.text if old else ""

    def save_comment(self, text: str) -> str:
        """An empty one removes what was there."""
        path, lines, old, shown = self._draft
        if text.strip():
            add_comment(self._checkout, path, lines, text, shown)
        drop_comments(self._checkout, [old.id] if old else [])
        self.select(False)
        self.show_comments()
        return "" if text.strip() else "The comment is removed" * bool(old)

    def drop_comments(self, keys: list[int]) -> None:
        drop_comments(self._checkout, keys)

    def show_comments(self) -> None:
        self._with_comments(self._path, self._document)

    def _with_comments(self, path: str, document: Document) -> Document:
        remarks: dict[int, list[str]] = {}
        with suppress(CltreeError):  # The file can still be read.
            for comment in self.comments(path) if document.file else ():
                remarks.setdefault((comment.lines or (1, 1))[1] - 1, []).append(comment.text)
        document.annotate(document.headings, remarks)
        return document
