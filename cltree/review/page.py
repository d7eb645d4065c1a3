"""One changed file as the review's screen shows it."""

from __future__ import annotations

from cltree.core.wording import format_size
from cltree.review.contents import git_mode, is_same
from cltree.review.files import ChangedFile
from cltree.review.review import HunkFacts, Review
from cltree.viewer.diff import diff_document
from cltree.viewer.documents import Document
from cltree.viewer.frame import LARGEST_DIFF_BYTES, Piece


class Page:
    def __init__(self, review: Review, file: ChangedFile) -> None:
        self.sides = sides = review.base.sides(file)
        subject = review.base.title
        if reason := sides.old.why_unsaved or sides.new.why_unsaved:
            self.document = Document(f"It was {file.kind}, and is not compared: {reason}", subject)
        elif max(map(len, sides.data)) > LARGEST_DIFF_BYTES:
            limit = format_size(LARGEST_DIFF_BYTES)
            self.document = Document(f"Not compared: it is over {limit}", subject)
        else:
            before, after = (
                data if v.blob else None
                for data, v in zip(sides.data, (sides.old, sides.new), strict=True)
            )
            modes = git_mode(sides.old), git_mode(sides.new)
            self.document = diff_document(
                file.path, subject, before, after, modes=modes, old_path=file.old_path
            )
        if not is_same(sides.new, sides.on_disk):
            self.document.subject += " · changed since"
            self.document.file = Document().file  # Its lines may be elsewhere by now.
        self.describe(review)

    def describe(self, review: Review) -> None:
        self.facts = review.facts(self.sides)
        self.document.annotate(dict(enumerate(map(_heading, self.facts))), self.document.remarks)

    def next_open(self, start: int) -> int | None:
        """The first hunk from there on that is still to be judged."""
        later = list(enumerate(self.facts))[start:]
        return next((index for index, facts in later if "accepted" not in facts.marks), None)


def _heading(facts: HunkFacts) -> list[Piece]:
    parts = [(f" {flag} ", "flag") for flag in facts.flags]
    parts += [(f"✓ {mark}", "done") for mark in facts.marks]
    parts += [(f"turn {facts.turn}: {facts.prompt}", "comment")] * bool(facts.turn)
    return [piece for part in parts for piece in ((" ", ""), part)][1:]
