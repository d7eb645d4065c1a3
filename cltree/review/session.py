"""A review in progress: the list, the file and hunk under the cursor, and what can be taken back.

It runs in the viewer's process. Methods that return text return a notice for the user.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

from cltree.core.errors import CltreeError
from cltree.core.wording import counted
from cltree.review.baselines import Summary
from cltree.review.bases import PENDING
from cltree.review.commented import CommentedReader
from cltree.review.commit import Commit, to_commit
from cltree.review.files import ChangedFile
from cltree.review.page import Page
from cltree.review.review import Review
from cltree.review.staging import stage
from cltree.review.verdicts import Choice, Undo, accept, reject
from cltree.turns.history import History
from cltree.viewer import source
from cltree.viewer.documents import Document

_PAGES_KEPT = 8
_READING_SECONDS = 1.0
"""A file that changed on screen sooner than this before a key has not been read."""


class Progress(NamedTuple):
    base: str
    title: str
    cursor: int
    files: Sequence[ChangedFile] | None
    """None if they are as they were."""


class _Act(NamedTuple):
    undo: Undo
    path: str = ""
    hunk: int = 0
    name: str = ""


class Session(CommentedReader):
    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._acts: list[_Act] = []

    def close(self) -> None:
        super().close()
        self._page: Page | None = None

    def begin_review(self, base: str, run: str, path: str = "", direction: int = 0) -> None:
        """At `path` if it is listed, or else at the first file, or going backwards the last."""
        review = Review(self._checkout, base, run)
        self._files, self._review, self._is_listed = review.files(), review, False
        self._pages: dict[str, tuple[tuple[int, ...], Page]] = {}
        self._changed_at = 0.0
        waiting = [index for index, file in enumerate(self._files) if file.summary.hunks] or [0]
        places = (index for index, file in enumerate(self._files) if file.path == path)
        self.close()
        self.go_to_file(next(places, waiting[-(direction < 0)]))

    def progress(self) -> Progress:
        was_listed, self._is_listed = self._is_listed, True
        base = self._review.base
        return Progress(base.name, base.title, self._at, None if was_listed else self._files)

    def go_to_file(self, index: int) -> None:
        self._at = max(min(index, len(self._files) - 1), 0)
        if self._files:
            self.open(self._files[self._at].path, self._document_now)
        else:
            self.open("", lambda: Document("There is nothing to review", self._review.base.title))

    def step_file(self, direction: int) -> None:
        self.go_to_file((self._at + direction) % max(len(self._files), 1))

    def step_on(self, direction: int) -> None:
        """To the next hunk, in the next file if need be."""
        if self.step_hunk(direction) and len(self._files) > 1:
            self.step_file(direction)
            self.go_to_hunk(0 if direction > 0 else len(self._document.hunks))

    def prepare(self, distance: int) -> None:
        """A neighbour, so that it shows at once."""
        if self._files and self._page:
            file = self._files[(self._at + distance) % len(self._files)]
            if file.kind and file.path not in self._pages:
                self.first_frame(file.path, self._page_of(file).document)

    def follow(self) -> bool:
        if has_changed := super().follow():
            self._changed_at = time.monotonic()
        return has_changed

    def refresh(self) -> None:
        """Files keep their places, so that the list holds still under the cursor."""
        found = {file.path: file for file in self._review.files()}
        was_empty, files = not self._files, []
        for file in self._files:
            files.append(found.pop(file.path, file._replace(summary=Summary(), kind="")))
        before, self._files, self._is_listed = self._files, [*files, *found.values()], False
        ids = self._page and self._page.sides.ids
        self._pages.clear()
        self.go_to_file(0 if was_empty else self._at)
        if before and self._page and not set(ids or ()).issuperset(self._page.sides.ids):
            self._changed_at = time.monotonic()

    def accept(self, is_whole: bool) -> str:
        self._acts.append(_Act(lambda: None))  # Taking back a key that failed must undo no other.
        choice = self._choice(is_whole)
        undo = accept(self._review.base, [choice])
        self._acts[-1] = _Act(undo, self._path, self.hunk(), "acceptance")
        return self._go_on(is_whole)

    def stage(self) -> str:
        self._acts.append(_Act(lambda: None))
        choice = self._choice(is_whole=False)
        is_staged = self._page is not None and "staged" in self._page.facts[self._hunk()].marks
        undo = stage(self._review.base, [choice], is_staged=not is_staged)
        self._acts[-1] = _Act(
            undo, self._path, self.hunk(), "unstaging" if is_staged else "staging"
        )
        self._describe_again()
        return ""

    def begin_rejection(self, is_whole: bool) -> str:
        """The question. What it is about is settled here, whatever then happens to the file."""
        lines = None if is_whole else self.selection()
        if lines and not any(lines):
            raise CltreeError("None of the selected lines is changed")
        self._rejected = choice = self._choice(is_whole)._replace(lines=lines)
        name = choice.sides.path.rpartition("/")[2]
        if choice.is_whole:
            return f"Delete {name}?" if not choice.sides.old.mode else f"Reject all of {name}?"
        return f"Reject {counted(sum(map(len, lines)), 'line') if lines else 'this hunk'}?"

    def reject(self, reason: str) -> str:
        number, history = (
            reject(self._review.base, [self._rejected], reason),
            History(self._checkout),
        )

        def undo() -> None:
            plan = history.plan_restore(number, merge=True)
            for path, why in plan.refusals:
                raise CltreeError(f"cannot take the rejection back in {path}: {why}")
            history.restore(plan)

        self._acts.append(_Act(undo, self._path, self.hunk(), "rejection"))
        self.select(False)
        return self._go_on(self._rejected.is_whole, is_gone=True)

    def last_act(self) -> str:
        return next((act.name for act in reversed(self._acts) if act.name), "")

    def take_back(self, is_key: bool = False) -> str:
        """The last act, or with `is_key` what the last key did, if anything."""
        while self._acts and not (is_key or self._acts[-1].name):
            self._acts.pop()
        if not self._acts:
            return "There is nothing to take back"
        if (act := self._acts[-1]).name:
            act.undo()
            self._update()
            paths = [file.path for file in self._files]
            self.go_to_file(paths.index(act.path) if act.path in paths else self._at)
            self.go_to_hunk(act.hunk)
        self._acts.pop()
        return "" if is_key else f"The {act.name} is taken back"

    def to_commit(self) -> list[tuple[str, str]]:
        return to_commit(self._checkout)

    def begin_commit(self) -> list[str]:
        self._commit = Commit(self._checkout)
        return self._commit.command

    def finish_commit(self, status: int, complaint: str) -> str:
        try:
            self._commit.finish(status, complaint)
        finally:
            self._update()
        self._acts.clear()
        return "Committed"

    def _document_now(self) -> Document:
        self._page = None
        if not (file := self._files[self._at]).kind:
            return Document("Nothing is left of this change", self._review.base.title)
        self._page = self._page_of(file)
        return self._page.document

    def _page_of(self, file: ChangedFile) -> Page:
        stamp = source.settled_stamp(self._root, file.path)
        if self._pages.get(file.path, (None,))[0] != stamp:
            self._pages[file.path] = stamp, Page(self._review, file)
            while len(self._pages) > _PAGES_KEPT:
                del self._pages[next(iter(self._pages))]
        return self._pages[file.path][1]

    def _hunk(self) -> int:
        return min(self.hunk(), len(self._page.facts) - 1) if self._page else 0

    def _choice(self, is_whole: bool) -> Choice:
        if not (self._page and self._page.facts):
            raise CltreeError("There is no change here")
        if time.monotonic() < self._changed_at + _READING_SECONDS:
            raise CltreeError(f"{self._path} has just changed; look again")
        sides = self._page.sides
        # With no hunk in view, as in a folded or binary file, a key means all of it.
        is_whole = is_whole or bool(self._document.folded_as) or not self._document.hunks
        return Choice(sides, None if is_whole else [sides.hunks[self._hunk()]])

    def _update(self) -> None:
        self.refresh()
        self._changed_at = 0.0

    def _describe_again(self) -> None:
        self._review.look_at_index()
        if self._page:
            self._page.describe(self._review)

    def _go_on(self, is_whole: bool, *, is_gone: bool = False) -> str:
        """To the next hunk that is still to be judged."""
        hunk = self._hunk()
        if is_gone or self._review.base.name == PENDING:
            self._update()
        else:  # Git would only give the same list again.
            self._files[self._at] = self._review.with_progress(self._files[self._at])
            self._is_listed = False
            self._describe_again()
        if self._review.base.until and is_gone:
            hunk += 1  # A turn's diff goes on showing it.
        if self._page and not is_whole and (index := self._page.next_open(hunk)) is not None:
            self.go_to_hunk(index)
            return ""
        count = len(self._files)
        for at in (each % count for each in range(self._at + 1, self._at + count + 1)):
            if self._files[at].summary.hunks:
                self.go_to_file(at)
                self.go_to_hunk((self._page and self._page.next_open(0)) or 0)
                return ""
        return "All is reviewed"
